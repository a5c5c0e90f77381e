// A lookup table is made empty by one node and filled by another, which runs once beforehand.

#ifndef FRIEZE_LOADERS_TENSORFLOW_TABLES_H_
#define FRIEZE_LOADERS_TENSORFLOW_TABLES_H_

#include <string_view>

#include "loaders/directory.h"

namespace frieze::tensorflow {

class GraphDef;

// Gives each HashTable the keys and values of its initialiser as inputs, and makes the initialiser
// a NoOp. The graph's calls have been inlined. A vocabulary file is looked for by the last part of
// its path, in assets/ and in `directory` itself, so that a model can read nothing else.
void FillTables(GraphDef& graph, const Directory& directory);

// The attribute in which a table is left the reason why its file could not be read.
inline constexpr std::string_view kTableFault = "_table_fault";

}  // namespace frieze::tensorflow

#endif  // FRIEZE_LOADERS_TENSORFLOW_TABLES_H_
