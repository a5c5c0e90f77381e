#ifndef FRIEZE_LOADERS_ONNX_MODEL_H_
#define FRIEZE_LOADERS_ONNX_MODEL_H_

#include <memory>

#include "loaders/file.h"
#include "loaders/model_file.h"
#include "loaders/proto_file.h"

namespace frieze::onnx {

absl::StatusOr<std::shared_ptr<const ModelFile>> OpenModelProto(
    const std::shared_ptr<const File>& file, Encoding encoding, const CustomEntries& custom);

}  // namespace frieze::onnx

#endif  // FRIEZE_LOADERS_ONNX_MODEL_H_
