// The tensors of a checkpoint: PREFIX.index says where each lies in PREFIX.data-00000-of-00002 and
// its fellow shards.

#ifndef FRIEZE_LOADERS_TENSORFLOW_CHECKPOINT_H_
#define FRIEZE_LOADERS_TENSORFLOW_CHECKPOINT_H_

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/status.h"
#include "core/weight.h"
#include "loaders/directory.h"

namespace frieze::tensorflow {

// A tensor in a checkpoint, as a RestoreV2 node asks for it.
struct SavedTensor {
  std::string key;
  // For one part of a partitioned variable: "10 4 0,5:-" is the first 5 rows of a [10, 4].
  std::string shape_and_slice = {};
};

class Checkpoint {
 public:
  static absl::StatusOr<Checkpoint> Open(const Directory& directory, const std::string& prefix);

  // The weight's checksum is verified whenever it is read.
  absl::StatusOr<Weight> Find(const SavedTensor& tensor) const;

 private:
  std::string index_name_;
  std::map<std::string, std::string> entries_;
  std::vector<std::shared_ptr<const File>> shards_;
};

}  // namespace frieze::tensorflow

#endif  // FRIEZE_LOADERS_TENSORFLOW_CHECKPOINT_H_
