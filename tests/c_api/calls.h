// What makes the C API's tests short.

#ifndef FRIEZE_TESTS_C_API_CALLS_H_
#define FRIEZE_TESTS_C_API_CALLS_H_

#include <frieze/c_api.h>
#include <gmock/gmock.h>

#include <string>
#include <utility>
#include <vector>

namespace frieze::test {

// A status's code and message. It frees the status.
inline std::pair<frieze_code, std::string> Outcome(frieze_status* status) {
  std::pair<frieze_code, std::string> outcome(frieze_status_code(status),
                                              frieze_status_message(status));
  frieze_status_free(status);
  return outcome;
}

#define EXPECT_OK(call) EXPECT_THAT(Outcome(call), testing::Pair(FRIEZE_OK, ""))
#define EXPECT_FAILS(call, code, text) \
  EXPECT_THAT(Outcome(call), testing::Pair(code, testing::HasSubstr(text)))
#define EXPECT_REFUSED(call, text) EXPECT_FAILS(call, FRIEZE_INVALID_INPUT, text)

// A handle that frees itself.
template <class T, void (*kFree)(T*)>
class Owned {
 public:
  Owned() = default;
  Owned(Owned&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  ~Owned() { kFree(handle_); }

  operator T*() const { return handle_; }  // NOLINT(google-explicit-constructor)
  // Frees it, and gives the place for another.
  T** out() {
    kFree(std::exchange(handle_, nullptr));
    return &handle_;
  }

 private:
  T* handle_ = nullptr;
};

using CValue = Owned<frieze_value, frieze_value_free>;
using CModel = Owned<frieze_model, frieze_model_free>;
using CMetadata = Owned<frieze_metadata, frieze_metadata_free>;
using CPorts = Owned<frieze_ports, frieze_ports_free>;
using CReport = Owned<frieze_report, frieze_report_free>;
using CSessionOptions = Owned<frieze_session_options, frieze_session_options_free>;
using CSession = Owned<frieze_session, frieze_session_free>;
using CCancel = Owned<frieze_cancel, frieze_cancel_free>;
using CRunOptions = Owned<frieze_run_options, frieze_run_options_free>;
using COutputs = Owned<frieze_outputs, frieze_outputs_free>;

// From the text of an ONNX graph.
inline CModel ModelOf(const std::string& graph) {
  const std::string text =
      "ir_version: 8 producer_name: 'a test' opset_import { version: 17 } graph { " + graph + " }";
  CModel model;
  EXPECT_OK(frieze_model_from_bytes(text.data(), text.size(), nullptr, model.out()));
  return model;
}

inline constexpr char kInputX[] = R"(
    input { name: 'x' type { tensor_type {
      elem_type: 1 shape { dim { dim_param: 'n' } dim { dim_value: 2 } } } } })";

// Of x, which is float32[n, 2]: -x, and x above x.
inline CModel Twofold() {
  return ModelOf(std::string(kInputX) + R"(
      node { op_type: 'Neg' input: 'x' output: 'negated' }
      node { op_type: 'Concat' input: ['x', 'x'] output: 'twice'
             attribute { name: 'axis' type: INT i: 0 } }
      output { name: 'negated' } output { name: 'twice' })");
}

inline CValue View(const std::vector<float>& elements, const std::vector<int64_t>& shape) {
  CValue view;
  EXPECT_OK(frieze_tensor_view(FRIEZE_FLOAT32, elements.data(), elements.size(), shape.data(),
                               shape.size(), view.out()));
  return view;
}

inline std::vector<float> Floats(const frieze_value* tensor) {
  const void* elements = nullptr;
  size_t count = 0;
  EXPECT_OK(frieze_tensor_elements(tensor, FRIEZE_FLOAT32, &elements, &count));
  return {static_cast<const float*>(elements), static_cast<const float*>(elements) + count};
}

}  // namespace frieze::test

#endif  // FRIEZE_TESTS_C_API_CALLS_H_
