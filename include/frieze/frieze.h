// All of Frieze's C++ API.
//
//   frieze::Model model = frieze::Model::Load("encoder.onnx");
//   frieze::Session session(model, {.threads = 2});
//   auto outputs = session.Run({{"input_ids", frieze::Tensor::View(ids, {1, 128})}});
//   std::span<const float> hidden = outputs["last_hidden_state"].values<float>();
//
// Failures throw frieze::Error.
//
// Later releases keep all that these headers offer, but for what is Frieze's own: the namespaces
// named `internal`, the types that are only declared, such as each `State`, and whatever has one of
// those in its type. Enums may gain enumerators, and structs may gain fields at the end.

#ifndef FRIEZE_FRIEZE_H_
#define FRIEZE_FRIEZE_H_

#include "frieze/custom_op.h"
#include "frieze/dtype.h"
#include "frieze/error.h"
#include "frieze/graph.h"
#include "frieze/model.h"
#include "frieze/report.h"
#include "frieze/session.h"
#include "frieze/tensor.h"
#include "frieze/typed.h"
#include "frieze/value.h"

#endif  // FRIEZE_FRIEZE_H_
