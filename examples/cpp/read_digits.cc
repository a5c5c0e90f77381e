// Reads the digits on a strip of dots, which a text file draws with '#'.

#include <frieze/frieze.h>

#include <fstream>
#include <iostream>

namespace {

frieze::Tensor ReadStrip(const char* path) {
  std::ifstream file(path);
  std::vector<std::string> rows;
  int64_t width = 0;
  for (std::string row; std::getline(file, row);) {
    width = std::max(width, std::ssize(row));
    rows.push_back(row);
  }

  frieze::Tensor strip(frieze::DType::kUInt8, {std::ssize(rows), width});
  const std::span<uint8_t> dots = strip.mutable_values<uint8_t>();
  for (size_t y = 0; y < rows.size(); ++y) {
    for (size_t x = 0; x < rows[y].size(); ++x) dots[y * width + x] = rows[y][x] == '#';
  }
  return strip;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: read_digits digits.onnx strip.txt\n";
    return 2;
  }
  try {
    const frieze::Model model = frieze::Model::Load(argv[1]);
    for (const frieze::ValueInfo& input : model.inputs()) {
      std::cout << input.name << ": " << frieze::TypeText(input) << "\n";
    }

    const frieze::Session session(model, {.threads = 2});
    const frieze::Outputs outputs = session.Run({{"strip", ReadStrip(argv[2])}});
    for (const int64_t digit : outputs["digits"].values<int64_t>()) std::cout << digit;
    std::cout << "\n";
  } catch (const frieze::Error& error) {
    std::cerr << "error: " << error.what() << "\n";
    return 1;
  }
}
