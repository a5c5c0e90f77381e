#include "loaders/custom.h"

#include <algorithm>
#include <utility>

#include "loaders/node_reader.h"

namespace frieze {

absl::Status CustomEntry::Load(NodeReaderBase& node, CustomAttributes attributes,
                               int usual_outputs) const {
  const int64_t count = outputs.empty() ? usual_outputs : std::ssize(outputs);
  if (node.output_count() > count) {
    return node.Invalid("has ", Count(node.output_count(), "output"), ", but its custom op has ",
                        count, "; name them all in CustomOp::outputs");
  }
  return node.Emit(make(std::move(attributes)), node.inputs(), count);
}

const CustomEntry* FindCustom(const CustomEntries& entries, std::string_view op_type,
                              std::optional<std::string_view> domain) {
  const auto found = std::find_if(entries.rbegin(), entries.rend(), [&](const CustomEntry& entry) {
    return entry.op_type == op_type && (!domain || entry.domain == *domain);
  });
  return found == entries.rend() ? nullptr : &*found;
}

}  // namespace frieze
