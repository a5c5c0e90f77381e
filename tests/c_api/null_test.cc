#include "calls.h"

namespace frieze::test {
namespace {

// Gives a function null for every argument, or 1 for a number, but a place for any new handle.
template <class... Arguments>
frieze_status* CallWithNulls(frieze_status* (*function)(Arguments...), bool gives_place) {
  const auto argument = [&]<class T>() -> T {
    if constexpr (!std::is_pointer_v<T>) {
      return 1;
    } else if constexpr (std::is_class_v<std::remove_pointer_t<std::remove_pointer_t<T>>> &&
                         std::is_pointer_v<std::remove_pointer_t<T>>) {
      static std::remove_pointer_t<T> place = nullptr;
      return gives_place ? &place : nullptr;
    } else {
      return nullptr;
    }
  };
  return function(argument.template operator()<Arguments>()...);
}

template <class... Functions>
void ExpectEachRefusesNulls(bool gives_place, Functions... functions) {
  int position = 0;
  const auto expect = [&](auto function) {
    EXPECT_REFUSED(CallWithNulls(function, gives_place), "got null for") << position;
    ++position;
  };
  (expect(functions), ...);
}

TEST(Null, IsRefusedForAHandleOrAnArray) {
  for (const bool gives_place : {false, true}) {
    ExpectEachRefusesNulls(
        gives_place, frieze_tensor_view, frieze_tensor_of_strings, frieze_value_of_items,
        frieze_value_kind, frieze_value_item, frieze_tensor_type, frieze_tensor_elements,
        frieze_tensor_string, frieze_model_load, frieze_model_from_bytes, frieze_model_select,
        frieze_model_with_shape, frieze_model_with_size, frieze_model_metadata,
        frieze_metadata_count, frieze_metadata_at, frieze_model_inputs, frieze_model_outputs,
        frieze_ports_count, frieze_ports_at, frieze_ports_size, frieze_model_check,
        frieze_report_summary, frieze_report_condition, frieze_report_diagnostic,
        frieze_session_options_set_threads, frieze_session_options_set_optimize,
        frieze_session_options_set_winograd, frieze_session_options_set_memory_limit,
        frieze_session_options_set_seed, frieze_session_new, frieze_session_inputs,
        frieze_session_outputs, frieze_session_estimate_memory, frieze_session_trim,
        frieze_cancel_request, frieze_run_options_add_output, frieze_run_options_add_buffer,
        frieze_run_options_set_timeout, frieze_run_options_set_cancel, frieze_run_options_set_seed,
        frieze_session_run, frieze_outputs_count, frieze_outputs_at, frieze_outputs_find);
  }
}

TEST(Null, IsRefusedForTheResult) {
  ExpectEachRefusesNulls(false, frieze_session_options_new, frieze_cancel_new,
                         frieze_run_options_new);
}

}  // namespace
}  // namespace frieze::test
