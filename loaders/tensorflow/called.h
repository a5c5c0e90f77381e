// Keras saves the functions of every layer, and those for training, beside the few that a
// signature runs. Parsed, they take ten times their bytes, so only those that are called are.

#ifndef FRIEZE_LOADERS_TENSORFLOW_CALLED_H_
#define FRIEZE_LOADERS_TENSORFLOW_CALLED_H_

#include <string_view>
#include <vector>

#include "core/status.h"
#include "frieze/tensorflow.pb.h"

namespace frieze {
class File;
}

namespace frieze::tensorflow {

// What may be a function's name: the node's op type, and the functions in its attributes.
std::vector<std::string_view> NamesUsed(const NodeDef& node);

// Parses each of the library's `unparsed_function`s that the nodes can reach, and drops the rest.
absl::Status ParseCalledFunctions(const File& file, GraphDef& graph);

}  // namespace frieze::tensorflow

#endif  // FRIEZE_LOADERS_TENSORFLOW_CALLED_H_
