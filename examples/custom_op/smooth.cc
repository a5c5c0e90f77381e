// Gives Frieze an op that it lacks, and runs an ONNX or a TensorFlow model that uses it.

#include <frieze/frieze.h>

#include <iostream>
#include <numeric>
#include <stdexcept>

namespace {

frieze::TensorTypes MovingAverageShapes(const frieze::ShapeCall& call) {
  const frieze::TensorType x = call.input(0, /*rank=*/1);
  const int64_t window = call.attributes().Int("window");
  if (window < 1) throw std::invalid_argument("the window must be at least 1");
  call.RequireAtLeast(x.dim(0), window, "a signal as long as its window");
  return {x.WithDim(0, x.dim(0) - window + 1)};
}

void MovingAverage(const frieze::KernelCall& call) {
  const int64_t window = call.attributes().Int("window");
  const float* first = call.input(0).values<float>().data();
  for (float& mean : call.output<float>(0)) {
    mean = std::accumulate(first, first + window, 0.F) / static_cast<float>(window);
    ++first;
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: smooth onnx.pbtxt\n       smooth tensorflow.pbtxt\n";
    return 2;
  }
  try {
    const frieze::Model model =
        frieze::Model::Load(argv[1]).WithOps({{.name = "MovingAverage",
                                               .domain = "com.example",
                                               .shapes = MovingAverageShapes,
                                               .kernel = MovingAverage}});
    const frieze::Report report = model.Check();
    std::cout << "gives " << frieze::TypeText(report.outputs.at(0)) << "\n";
    for (const frieze::Constraint& constraint : report.contract) {
      std::cout << "requires " << constraint.condition << "\n";
    }

    const frieze::Session session(model);
    const frieze::Outputs outputs =
        session.Run({{"signal", frieze::Tensor::Copy<float>({3, -6, 0, 9, -3}, {5})}});
    for (const float mean : outputs["smooth"].values<float>()) std::cout << mean << " ";
    std::cout << "\n";
  } catch (const frieze::Error& error) {
    std::cerr << "error: " << error.what() << "\n";
    return 1;
  }
}
