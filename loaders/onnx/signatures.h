// What each op has taken in any opset that Frieze knows. A node that has more may mean something
// else, and an entry would pass over it in silence. A newer opset is judged by this alone.

#ifndef FRIEZE_LOADERS_ONNX_SIGNATURES_H_
#define FRIEZE_LOADERS_ONNX_SIGNATURES_H_

#include <cstdint>
#include <string_view>

#include "core/status.h"

namespace frieze::onnx {

class NodeProto;

// Whether a node may be newer than its entry. ONNX Runtime's own ops change within one opset.
bool MayBeNewer(std::string_view domain, int64_t opset);

// Fails as unsupported, naming each attribute that the op has never had; and, if the node may be
// newer, each such input. Fails as invalid for an attribute that stands twice; and for one that
// the opset has dropped, if to pass over it would change the answer. An op that is not listed
// passes.
absl::Status CheckSignature(const NodeProto& node, std::string_view domain, int64_t opset);

}  // namespace frieze::onnx

#endif  // FRIEZE_LOADERS_ONNX_SIGNATURES_H_
