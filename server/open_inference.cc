#include "server/open_inference.h"

#include <algorithm>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "api/elements.h"
#include "server/binary_tensors.h"
#include "server/datatypes.h"
#include "server/json_reader.h"
#include "server/json_writer.h"

namespace frieze::server::open_inference {
namespace {

using tooling::OneLine;
using Type = Parsed::value_t;

// No body holds this many elements, and their bytes cannot overflow.
constexpr double kMostElements = 0x1p53;

const Parsed* Parameter(const Parsed& object, const char* key, Type type,
                        const std::string& owner) {
  const Parsed* parameters = OptionalMember(object, "parameters", Type::object, owner);
  return parameters ? OptionalMember(*parameters, key, type, owner) : nullptr;
}

// To pass over one of these would give another answer than the client expects.
void RefuseExtensions(const Parsed& object, const std::string& owner) {
  const Parsed* parameters = OptionalMember(object, "parameters", Type::object, owner);
  for (const char* key : {"classification", "shared_memory_region", "sequence_id"}) {
    if (!parameters || !parameters->contains(key) || (*parameters)[key] == 0) continue;
    throw Refusal(kBadRequest, owner, " has the parameter ", Quote(key),
                  ", which is not supported");
  }
}

DType ReadDatatype(const std::string& name, const std::string& owner) {
  std::vector<std::string> names;
  for (const Datatype& datatype : kDatatypes) {
    if (name == datatype.open_inference) return datatype.dtype;
    names.emplace_back(datatype.open_inference);
  }
  throw Refusal(kBadRequest, owner, " has datatype ", Quote(name), ", which is none of ",
                absl::StrJoin(names, ", "));
}

// Takes its binary data, if it has any, off the front of `binary`.
Tensor ReadInput(const Parsed& input, const std::string& owner, std::string_view& binary) {
  RefuseExtensions(input, owner);
  const DType dtype = ReadDatatype(Member(input, "datatype", Type::string, owner), owner);
  Shape shape;
  double bound = 1;
  int64_t count = 1;
  for (const Parsed& size : Member(input, "shape", Type::array, owner)) {
    if (!size.is_number_unsigned()) {
      throw Refusal(kBadRequest, "the shape of ", owner, " must list whole numbers from 0 up");
    }
    bound *= std::max(size.get<double>(), 1.0);
    if (bound > kMostElements) throw Refusal(kBadRequest, "the shape of ", owner, " is too large");
    count *= shape.emplace_back(size.get<int64_t>());
  }

  const Parsed* data = OptionalMember(input, "data", Type::array, owner);
  const Parsed* length = Parameter(input, "binary_data_size", Type::number_unsigned, owner);
  if ((data == nullptr) == (length == nullptr)) {
    throw Refusal(kBadRequest, owner, R"( must have either "data" or a "binary_data_size")");
  }
  if (length) {
    const size_t size = *length;
    if (size > binary.size()) {
      throw Refusal(kBadRequest, owner, " has a binary_data_size of ", size, ", but only ",
                    binary.size(), " bytes are left of those after ", kJsonLengthHeader);
    }
    const std::string_view bytes = binary.substr(0, size);
    binary.remove_prefix(size);
    return ReadBinary(bytes, dtype, shape, count, owner);
  }
  Nest nest = Flatten(*data, owner);
  if (std::ssize(nest.leaves) != count || (nest.shape.size() > 1 && count && nest.shape != shape)) {
    throw Refusal(kBadRequest, owner, " has shape [", absl::StrJoin(shape, ", "), "], which holds ",
                  count, " elements, but its data has ", absl::StrJoin(nest.shape, " x "));
  }
  nest.shape = shape;
  return ToTensor(nest, dtype, owner);
}

// What a request asks for.
struct Order {
  Call call;
  std::vector<bool> binary = {};  // For each output.
  std::optional<std::string> id = {};
};

void ReadOutputs(const Parsed& request, Order& order) {
  const Endpoint& endpoint = *order.call.endpoint;
  std::vector<std::string>& names = order.call.outputs;
  const Parsed* all = Parameter(request, "binary_data_output", Type::boolean, "the request");
  const bool binary_by_default = all && all->get<bool>();
  const Parsed* listed = OptionalMember(request, "outputs", Type::array, "the request");
  if (!listed || listed->empty()) {
    for (const ValueInfo& output : endpoint.outputs()) names.push_back(output.name);
    order.binary.assign(names.size(), binary_by_default);
    return;
  }
  for (const Parsed& output : *listed) {
    const std::string name = Member(output, "name", Type::string, "an output");
    const std::string owner = "output " + Quote(name);
    RefuseExtensions(output, owner);
    endpoint.FindOutput(name);
    if (std::count(names.begin(), names.end(), name) > 0) {
      throw Refusal(kBadRequest, owner, " is asked for twice");
    }
    names.push_back(name);
    const Parsed* binary = Parameter(output, "binary_data", Type::boolean, owner);
    order.binary.push_back(binary ? binary->get<bool>() : binary_by_default);
  }
}

Order ReadOrder(const Endpoint& endpoint, const Request& http, const Settings& settings) {
  const std::string bytes = http.body();
  const std::string_view body = bytes;
  const std::string& json_length = http.json_length;
  size_t length = body.size();
  if (!json_length.empty() && (!absl::SimpleAtoi(json_length, &length) || length > body.size())) {
    throw Refusal(kBadRequest, kJsonLengthHeader, " is ", Quote(json_length), ", but the body has ",
                  body.size(), " bytes");
  }
  const Parsed request = ParseObject(body.substr(0, length), http, settings);
  RefuseExtensions(request, "the request");

  std::string_view binary = body.substr(length);
  std::vector<NamedValue> inputs;
  for (const Parsed& input : Member(request, "inputs", Type::array, "the request")) {
    const std::string name = Member(input, "name", Type::string, "an input");
    endpoint.FindInput(name);
    inputs.push_back({name, ReadInput(input, "input " + Quote(name), binary)});
  }
  if (!binary.empty()) {
    throw Refusal(kBadRequest, "the body has ", binary.size(), " bytes more than its inputs take");
  }
  Order order = {{&endpoint, endpoint.Admit(inputs)}};
  ReadOutputs(request, order);
  if (const Parsed* id = OptionalMember(request, "id", Type::string, "the request")) order.id = *id;
  return order;
}

}  // namespace

Reply Infer(HostedModel& model, const Version& version, const Request& request,
            const Settings& settings) {
  const Order order = ReadOrder(version.Signature(kDefaultSignature), request, settings);
  const std::vector<Tensor> outputs = model.queue().Run(order.call);

  Reply reply;
  std::string& out = reply.body;
  absl::StrAppend(&out, R"({"model_name":)", OneLine(model.name()), R"(,"model_version":")",
                  version.number, "\"", order.id ? ",\"id\":" + OneLine(*order.id) : "",
                  R"(,"outputs":[)");
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Tensor& tensor = outputs[i];
    absl::StrAppend(&out, i > 0 ? "," : "", R"({"name":)", OneLine(order.call.outputs[i]),
                    R"(,"datatype":")", DatatypeOf(tensor.dtype())->open_inference,
                    R"(","shape":[)", absl::StrJoin(tensor.shape(), ","), "],");
    if (order.binary[i]) {
      absl::StrAppend(&out, R"("parameters":{"binary_data_size":)", BinarySize(tensor), "}}");
    } else {
      out += R"("data":)";
      AppendNested(tooling::Native(tensor), Shape{tensor.size()}, 0, Base64::kNever, out);
      out += '}';
    }
  }
  out += "]}";

  if (std::count(order.binary.begin(), order.binary.end(), true) == 0) return reply;
  reply.content_type = "application/octet-stream";
  reply.headers[kJsonLengthHeader] = std::to_string(out.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (order.binary[i]) AppendBinary(outputs[i], out);
  }
  return reply;
}

}  // namespace frieze::server::open_inference
