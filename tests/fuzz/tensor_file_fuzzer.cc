// .npy, .npz, ONNX tensors, JPEG and PNG, all of which are told by their content.

#include "api/tooling.h"
#include "tests/fuzz/harness.h"

namespace frieze::fuzz {

void Try(std::string_view input) {
  const std::filesystem::path path = Scratch("tensor", input);
  const tooling::MemoryScope scope(16 << 20);
  if (tooling::IsPicture(path)) {
    const ValueInfo image = {.dtype = DType::kFloat32, .shape = std::vector<Size>{1, 3, 5, "W"}};
    tooling::ReadPicture(path, image, {});
    return;
  }
  Succeeds([&] { tooling::ReadNpz(path); });
  tooling::WriteNpy(path.parent_path() / "copy", tooling::ReadTensor(path));
}

}  // namespace frieze::fuzz
