// What is typed on the command line: tensors, shapes, amounts, and conditions on sizes.

#include "api/front_end.h"
#include "api/tooling.h"
#include "cli/failure.h"
#include "cli/pictures.h"
#include "cli/spelling.h"
#include "tests/fuzz/harness.h"

namespace frieze::fuzz {
namespace {

void Typed(const std::function<void()>& step) {
  try {
    Succeeds(step);
  } catch (const cli::WrongCall&) {
  }
}

}  // namespace

void Try(std::string_view input) {
  static const Model kModel = Model::Load("examples/digits.onnx");
  const std::string text(input.substr(0, input.find('\0')));
  Typed([&] { cli::ParseLiteral(text, std::nullopt); });
  for (int dtype = 0; dtype <= static_cast<int>(DType::kUInt2); ++dtype) {
    Typed([&] { cli::ParseLiteral(text, static_cast<DType>(dtype)); });
  }
  Typed([&] {
    kModel.WithShapes({{"strip", cli::ParseShape(cli::SplitName(text).value)}}).Check();
  });
  Typed([&] { tooling::Accepts(kModel, {text}); });
  Typed([&] { cli::ParseChannelNumbers("--mean", text); });
  tooling::PictureOptions picture;
  Typed([&] { cli::ParseResize(text, picture); });
  tooling::ParseBytes(text);
}

}  // namespace frieze::fuzz
