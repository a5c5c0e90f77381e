#include "loaders/tensorflow/tables.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "loaders/file.h"
#include "loaders/tensorflow/node_map.h"

namespace frieze::tensorflow {
namespace {

namespace fs = std::filesystem;

bool ReadsFile(const NodeDef& node) { return node.op().starts_with("InitializeTableFromTextFile"); }

bool IsInitializer(const NodeDef& node) {
  if (ReadsFile(node)) return node.input_size() >= 2;
  return node.input_size() >= 3 && IsOneOf(node, {"InitializeTable", "InitializeTableV2",
                                                  "LookupTableImport", "LookupTableImportV2"});
}

absl::StatusOr<fs::path> FileName(const GraphDef& graph, const NodeMap& map,
                                  const std::string& edge) {
  fs::path name;
  for (const int index : map.Behind({edge}, /*follow_controls=*/false)) {
    const NodeDef& node = graph.node(index);
    const TensorProto& value = AttributeOf(node, "value").tensor();
    if (value.string_val_size() == 1 && name.empty()) {
      name = fs::path(value.string_val(0)).filename();
    } else if (!IsOneOf(node, {"Identity", "ReadVariableOp", "PlaceholderWithDefault"})) {
      return InvalidModel("is filled from a file whose name is not a constant");
    }
  }
  return name;
}

// Keys or values, on their way from a text file to a Const.
class Column {
 public:
  // `index` is that of a field in each line, or one of the two below.
  Column(int64_t index, DataType dtype, uint64_t offset) : index_(index), offset_(offset) {
    tensor_.set_dtype(dtype);
  }

  bool Append(const std::string& line, const std::vector<std::string>& fields, int64_t number) {
    if (index_ == kWholeLine) return Append(line);
    if (index_ == kLineNumber) return Append(Cat(static_cast<int64_t>(offset_ + number)));
    return index_ >= 0 && index_ < std::ssize(fields) && Append(fields[index_]);
  }

  void AddTo(GraphDef& graph, const std::string& name, int64_t size) {
    NodeDef& node = *graph.add_node();
    node.set_name(name);
    node.set_op("Const");
    tensor_.mutable_tensor_shape()->add_dim()->set_size(size);
    *SetAttribute(node, "value").mutable_tensor() = std::move(tensor_);
  }

 private:
  static constexpr int64_t kWholeLine = -2, kLineNumber = -1;

  bool Append(const std::string& text) {
    switch (tensor_.dtype()) {
      case DT_STRING:
        tensor_.add_string_val(text);
        return true;
      case DT_INT32: {
        // TensorFlow adds the offset to line numbers and to int32 fields, but to no other fields.
        int32_t value = 0;
        if (!absl::SimpleAtoi(text, &value)) return false;
        tensor_.add_int_val(index_ == kLineNumber ? value : static_cast<int32_t>(offset_ + value));
        return true;
      }
      case DT_INT64:
        return absl::SimpleAtoi(text, tensor_.mutable_int64_val()->Add());
      case DT_FLOAT:
        return absl::SimpleAtof(text, tensor_.mutable_float_val()->Add());
      case DT_DOUBLE:
        return absl::SimpleAtod(text, tensor_.mutable_double_val()->Add());
      default:
        return false;
    }
  }

  int64_t index_;
  uint64_t offset_;
  TensorProto tensor_;
};

// Adds Consts for the keys and the values in a file, and returns their names.
absl::StatusOr<std::vector<std::string>> ReadVocabulary(const File& file,
                                                        const NodeDef& initializer,
                                                        const NodeDef& table, GraphDef& graph) {
  FRIEZE_ASSIGN(std::string text, file.Read(0, file.size()));
  std::erase(text, '\r');
  if (text.ends_with('\n')) text.pop_back();
  const AttrValue* delimiter = FindAttribute(initializer, "delimiter");
  const char separator = delimiter ? delimiter->s().c_str()[0] : '\t';
  const int64_t wanted = AttributeOf(initializer, "vocab_size").i();  // All, unless positive.
  const auto offset = static_cast<uint64_t>(AttributeOf(initializer, "offset").i());

  Column keys(AttributeOf(initializer, "key_index").i(), AttributeOf(table, "key_dtype").type(),
              offset);
  Column values(AttributeOf(initializer, "value_index").i(),
                AttributeOf(table, "value_dtype").type(), offset);
  int64_t count = 0;
  for (const auto piece : absl::StrSplit(text, '\n')) {
    const std::string line(piece);
    const std::vector<std::string> fields = absl::StrSplit(line, separator);
    const int64_t number = count++;
    if (line.empty() || !keys.Append(line, fields, number) ||
        !values.Append(line, fields, number)) {
      return InvalidModel("line ", count, " of ", file.name(), ", ", Quoted{line},
                          ", does not hold a key and a value");
    }
    if (count == wanted) break;
  }
  if (count < wanted) {
    return InvalidModel("needs ", Count(wanted, "line"), ", but ", file.name(), " has ", count);
  }
  std::vector<std::string> names = {table.name() + "/_keys", table.name() + "/_values"};
  keys.AddTo(graph, names[0], count);
  values.AddTo(graph, names[1], count);
  return names;
}

}  // namespace

void FillTables(GraphDef& graph, const Directory& directory) {
  if (std::none_of(graph.node().begin(), graph.node().end(), IsInitializer)) return;
  MergeShared(graph, {"HashTable", "HashTableV2"});
  const NodeMap map(graph);
  const auto contents = [&](const NodeDef& initializer,
                            const NodeDef& table) -> absl::StatusOr<std::vector<std::string>> {
    if (!ReadsFile(initializer)) return std::vector{initializer.input(1), initializer.input(2)};
    FRIEZE_ASSIGN(const fs::path name, FileName(graph, map, initializer.input(1)));
    const fs::path asset = "assets" / name;
    FRIEZE_ASSIGN(const std::shared_ptr<const File> file,
                  directory.Open(!directory.Has(asset) && directory.Has(name) ? name : asset));
    return ReadVocabulary(*file, initializer, table, graph);
  };

  for (int i = 0; i < graph.node_size(); ++i) {
    NodeDef& initializer = *graph.mutable_node(i);
    const int maker =
        IsInitializer(initializer) ? map.Maker(map.Original(initializer.input(0))) : -1;
    if (maker < 0 || !IsOneOf(graph.node(maker), {"HashTable", "HashTableV2"})) continue;
    // A table is filled only once.
    if (NodeDef& table = *graph.mutable_node(maker);
        table.input().empty() || table.input(0).starts_with('^')) {
      const absl::StatusOr<std::vector<std::string>> edges = contents(initializer, table);
      if (edges.ok()) {
        Detach(graph, map, *edges);
        Remake(table, table.op(), *edges);
      } else {
        SetAttribute(table, kTableFault).set_s(Cat(MessageOf(edges.status())));
      }
    }
    Remake(initializer, "NoOp");
  }
}

}  // namespace frieze::tensorflow
