#include <array>
#include <fstream>

#include "calls.h"

namespace frieze::test {
namespace {

using ::testing::HasSubstr;

// As "x[n, 2] y[?]": the ports that `list` gives of a model or a session.
template <class List, class Handle>
std::string Spell(const List& list, const Handle& handle) {
  CPorts ports;
  size_t count = 0;
  EXPECT_OK(list(handle, ports.out()));
  EXPECT_OK(frieze_ports_count(ports, &count));
  std::string text;
  for (size_t i = 0; i < count; ++i) {
    const char* name = "";
    int64_t rank = 0;
    EXPECT_OK(frieze_ports_at(ports, i, &name, nullptr, nullptr, &rank));
    text += (i == 0 ? "" : " ") + std::string(name);
    for (int64_t axis = 0; axis < rank; ++axis) {
      int64_t size = 0;
      const char* expression = "";
      EXPECT_OK(frieze_ports_size(ports, i, axis, &size, &expression));
      text += (axis == 0 ? "[" : ", ") + (size >= 0 ? std::to_string(size) : expression);
    }
    if (rank > 0) text += "]";
  }
  return text;
}

TEST(Model, LoadsFromAPath) {
  CModel model;
  CPorts ports;
  frieze_kind kind = -1;
  frieze_dtype dtype = 0;
  EXPECT_OK(frieze_model_load("examples/digits.onnx", model.out()));
  EXPECT_EQ(Spell(frieze_model_inputs, model), "strip[7, W]");
  EXPECT_OK(frieze_model_inputs(model, ports.out()));
  model.out();
  EXPECT_OK(frieze_ports_at(ports, 0, nullptr, &kind, &dtype, nullptr));
  EXPECT_EQ(kind, FRIEZE_TENSOR);
  EXPECT_EQ(dtype, FRIEZE_UINT8);
  EXPECT_REFUSED(frieze_ports_at(ports, 1, nullptr, nullptr, nullptr, nullptr), "no port 1");
  EXPECT_REFUSED(frieze_ports_size(ports, 0, 2, nullptr, nullptr), "no axis 2");
}

TEST(Model, ThatCannotBeReadIsInvalidAndNull) {
  const CModel other = Twofold();
  frieze_model* model = other;
  EXPECT_FAILS(frieze_model_load("absent.onnx", &model), FRIEZE_INVALID_MODEL, "absent.onnx");
  EXPECT_EQ(model, nullptr);
  EXPECT_FAILS(frieze_model_from_bytes("no model", 8, nullptr, &model), FRIEZE_INVALID_MODEL, "");
  EXPECT_FAILS(frieze_model_from_bytes(nullptr, 0, nullptr, &model), FRIEZE_INVALID_MODEL, "empty");
}

TEST(Model, FromBytesFindsExternalDataInItsBaseFolder) {
  const std::string text = R"(ir_version: 8 opset_import { version: 17 } graph {
      initializer { name: 'w' data_type: 2 dims: 2 data_location: EXTERNAL
                    external_data { key: 'location' value: 'strip.txt' }
                    external_data { key: 'length' value: '2' } }
      output { name: 'w' } })";
  CModel model;
  CSession session;
  COutputs outputs;
  const frieze_value* w = nullptr;
  const void* bytes = nullptr;
  EXPECT_OK(frieze_model_from_bytes(text.data(), text.size(), "examples", model.out()));
  EXPECT_OK(frieze_session_new(model, nullptr, session.out()));
  EXPECT_OK(frieze_session_run(session, nullptr, nullptr, 0, nullptr, outputs.out()));
  EXPECT_OK(frieze_outputs_find(outputs, "w", &w));
  EXPECT_OK(frieze_tensor_elements(w, FRIEZE_UINT8, &bytes, nullptr));
  ASSERT_NE(bytes, nullptr);
  std::string line;
  std::getline(std::ifstream("examples/strip.txt"), line);
  EXPECT_EQ(std::string(static_cast<const char*>(bytes), 2), line.substr(0, 2));
}

TEST(Model, GivesItsMetadata) {
  CMetadata metadata;
  size_t count = 0;
  EXPECT_OK(frieze_model_metadata(Twofold(), metadata.out()));
  EXPECT_OK(frieze_metadata_count(metadata, &count));
  std::string text;
  for (size_t i = 0; i < count; ++i) {
    const char* key = "";
    const char* value = "";
    size_t length = 0;
    EXPECT_OK(frieze_metadata_at(metadata, i, &key, &value, &length));
    text += std::string(key) + "=" + std::string(value, length) + ";";
  }
  EXPECT_THAT(text, HasSubstr("producer_name=a test;"));
  EXPECT_REFUSED(frieze_metadata_at(metadata, count, nullptr, nullptr, nullptr), "no entry");
}

TEST(Model, TakesSizesAndSelections) {
  const CModel model = Twofold();
  EXPECT_EQ(Spell(frieze_model_outputs, model), "negated[n, 2] twice[2 * n, 2]");

  CModel changed;
  const std::array<int64_t, 2> shape = {3, -1};
  const char* twice = "twice";
  EXPECT_OK(frieze_model_with_size(model, "n", 5, changed.out()));
  EXPECT_EQ(Spell(frieze_model_outputs, changed), "negated[5, 2] twice[10, 2]");
  EXPECT_OK(frieze_model_with_shape(model, "x", shape.data(), 2, changed.out()));
  EXPECT_EQ(Spell(frieze_model_outputs, changed), "negated[3, 2] twice[6, 2]");
  EXPECT_OK(frieze_model_select(model, nullptr, nullptr, 0, &twice, 1, changed.out()));
  EXPECT_EQ(Spell(frieze_model_outputs, changed), "twice[2 * n, 2]");
}

TEST(Model, RefusesUnknownNames) {
  const CModel model = Twofold();
  CModel changed;
  const char* name = "nothing";
  EXPECT_REFUSED(frieze_model_with_size(model, name, 5, changed.out()), name);
  EXPECT_REFUSED(frieze_model_with_shape(model, name, nullptr, 0, changed.out()), name);
  EXPECT_REFUSED(frieze_model_select(model, nullptr, &name, 1, nullptr, 0, changed.out()), name);
  EXPECT_REFUSED(frieze_model_select(model, nullptr, nullptr, 0, &name, 1, changed.out()), name);
  EXPECT_REFUSED(frieze_model_select(model, name, nullptr, 0, nullptr, 0, changed.out()),
                 "signature");
}

TEST(Ports, OfASessionAreAsTheFileDeclaresThem) {
  CSession session;
  EXPECT_OK(frieze_session_new(Twofold(), nullptr, session.out()));
  EXPECT_EQ(Spell(frieze_session_inputs, session), "x[n, 2]");
  EXPECT_EQ(Spell(frieze_session_outputs, session), "negated twice");

  CPorts ports;
  EXPECT_OK(frieze_session_outputs(session, ports.out()));
  EXPECT_REFUSED(frieze_ports_size(ports, 0, 0, nullptr, nullptr),
                 "rank of \"negated\" is unknown");
}

TEST(Report, GivesTheContractOrTheConflict) {
  const CModel model = ModelOf(std::string(kInputX) + R"(
      node { name: 'square' op_type: 'MatMul' input: ['x', 'x'] output: 'y' }
      output { name: 'y' })");
  CReport report;
  bool ok = false;
  size_t conditions = 0;
  const char* text = "";
  EXPECT_OK(frieze_model_check(model, report.out()));
  EXPECT_OK(frieze_report_summary(report, &ok, nullptr, &conditions, nullptr));
  EXPECT_TRUE(ok);
  EXPECT_EQ(conditions, 1);
  EXPECT_OK(frieze_report_condition(report, 0, &text));
  EXPECT_STREQ(text, "n == 2");
  EXPECT_REFUSED(frieze_report_condition(report, 1, &text), "no condition 1");

  CModel unfit;
  bool is_error = false;
  const char* code = "";
  const char* node = "";
  EXPECT_OK(frieze_model_with_size(model, "n", 3, unfit.out()));
  EXPECT_OK(frieze_model_check(unfit, report.out()));
  EXPECT_OK(frieze_report_summary(report, &ok, nullptr, nullptr, nullptr));
  EXPECT_OK(frieze_report_diagnostic(report, 0, &is_error, &code, &node, &text));
  EXPECT_FALSE(ok);
  EXPECT_TRUE(is_error);
  EXPECT_STREQ(code, "conflict");
  EXPECT_STREQ(node, "square");
  EXPECT_THAT(text, HasSubstr("MatMul"));
}

}  // namespace
}  // namespace frieze::test
