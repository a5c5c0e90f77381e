#ifndef FRIEZE_LOADERS_TENSORFLOW_SAVED_MODEL_H_
#define FRIEZE_LOADERS_TENSORFLOW_SAVED_MODEL_H_

#include <memory>

#include "loaders/file.h"
#include "loaders/model_file.h"
#include "loaders/proto_file.h"

namespace frieze::tensorflow {

// `file` is a saved_model.pb or .pbtxt. Its variables and assets are in folders beside it.
absl::StatusOr<std::shared_ptr<const ModelFile>> OpenSavedModel(
    const std::shared_ptr<const File>& file, Encoding encoding, const CustomEntries& custom);

}  // namespace frieze::tensorflow

#endif  // FRIEZE_LOADERS_TENSORFLOW_SAVED_MODEL_H_
