#include "api/batching.h"

#include <algorithm>

#include "api/model_state.h"
#include "api/session_state.h"
#include "core/dtypes.h"
#include "core/presence.h"
#include "core/tensors.h"
#include "passes/rows.h"

namespace frieze::tooling {

RowProof::RowProof(const Model& model) {
  absl::StatusOr<Guard> guard = ProveRowsApart(ModelAccess::state(model).graph());
  obstacle_ = MessageOf(guard.status());
  if (guard.ok()) guard_ = std::make_shared<Guard>(*std::move(guard));
}

bool RowProof::Covers(const std::vector<Shape>& shapes) const {
  std::vector<const Shape*> pointers;
  for (const Shape& shape : shapes) {
    if (std::count(shape.begin(), shape.end(), 0) > 0) return false;
    pointers.push_back(&shape);
  }
  return guard_ && guard_->Holds(pointers);
}

std::vector<NamedValue> Admitted(const Session& session, const std::vector<NamedValue>& inputs) {
  const Session::State& state = SessionAccess::state(session);
  const Session::State::Feeds values = OrThrow(state.Arrange(inputs));
  OrThrow(state.program().Choose(values));
  std::vector<NamedValue> needed;
  needed.reserve(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    needed.push_back({state.program().inputs()[i].name, *values[i]});
  }
  return needed;
}

Outputs RunAlone(const Session& session, const std::vector<NamedValue>& inputs,
                 const RunOptions& options) {
  const Solitude solitude;
  return session.Run(inputs, options);
}

Tensor JoinRows(const std::vector<Tensor>& parts) {
  Shape shape = parts[0].shape();
  for (size_t i = 1; i < parts.size(); ++i) shape[0] += parts[i].shape()[0];
  Tensor whole = OrThrow(AllocateTensor(parts[0].dtype(), shape));
  char* end = MutableData<char>(whole);
  for (const Tensor& part : parts) {
    CopyElements(part.dtype(), part.data(), part.size(), end);
    end += part.size() * ElementBytes(part.dtype());
  }
  return whole;
}

Tensor SomeRows(const Tensor& whole, int64_t first, int64_t count) {
  Shape shape = whole.shape();
  const int64_t row_bytes = whole.size() / shape[0] * ElementBytes(whole.dtype());
  shape[0] = count;
  Tensor part;
  TensorAccess::Describe(part, whole.dtype(), shape);
  TensorAccess::Point(part, Data<char>(whole) + first * row_bytes, TensorAccess::owner(whole));
  return part;
}

}  // namespace frieze::tooling
