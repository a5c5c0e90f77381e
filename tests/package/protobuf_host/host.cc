// Edits a model with a protobuf of its own, and hands it to Frieze.

#include <frieze/frieze.h>

#include <fstream>
#include <iostream>

#include "onnx.pb.h"

int main(int /*argc*/, char** argv) {
  std::ifstream file(argv[1], std::ios::binary);
  onnx::ModelProto proto;
  if (!proto.ParseFromIstream(&file)) return 1;
  proto.set_producer_name("a host");

  const frieze::Model model = frieze::Model::FromBytes(proto.SerializeAsString());
  std::cout << model.metadata().at("producer_name") << " with " << model.inputs().size()
            << " input\n";
}
