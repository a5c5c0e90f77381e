#include "ops/table.h"

#include "loaders/tensorflow/entries.h"
#include "loaders/tensorflow/tables.h"

namespace frieze::tensorflow {
namespace {

// Its inputs are those that FillTables gave it.
absl::Status LoadHashTable(NodeReader& node) {
  if (node.Has(kTableFault)) return node.Invalid(node.String(kTableFault));
  return node.has_input(0) ? node.Emit(MakeTable{}) : node.Lacks("no initialiser in the graph");
}

absl::Status LoadTableFind(NodeReader& node) { return node.Emit(FindInTable{}); }

absl::Status LoadTableSize(NodeReader& node) { return node.Emit(TableSize{}); }

}  // namespace

Entries TableEntries() {
  return {
      {"HashTable", LoadHashTable},       {"HashTableV2", LoadHashTable},
      {"LookupTableFind", LoadTableFind}, {"LookupTableFindV2", LoadTableFind},
      {"LookupTableSize", LoadTableSize}, {"LookupTableSizeV2", LoadTableSize},
  };
}

}  // namespace frieze::tensorflow
