#include "c_api/border.h"

#include <algorithm>
#include <new>

#include "c_api/numbers.h"

struct frieze_status {
  frieze_code code;
  std::string message;
};

namespace frieze::c_api {
namespace {

// For when there is no memory to make another. The message is short enough to need none either.
frieze_status* Exhausted() {
  static frieze_status status = {FRIEZE_OUT_OF_MEMORY, "out of memory"};
  return &status;
}

frieze_status* NewStatus(frieze_code code, const char* message) {
  try {
    return new frieze_status{code, message};
  } catch (const std::bad_alloc&) {
    return Exhausted();
  }
}

}  // namespace

frieze_status* CaughtStatus() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return NewStatus(ToC(error.code()), error.what());
  } catch (const std::bad_alloc&) {
    return Exhausted();
  } catch (const std::length_error&) {
    return NewStatus(FRIEZE_INVALID_INPUT, "a size or a count is larger than any memory");
  } catch (const std::exception& error) {
    return NewStatus(FRIEZE_INTERNAL, error.what());
  } catch (...) {
    return NewStatus(FRIEZE_INTERNAL, "an exception of an unknown type");
  }
}

void Refuse(const std::string& message) { throw Error(ErrorCode::kInvalidInput, message); }

void CheckNotNull(const void* pointer, const char* what) {
  if (pointer == nullptr) Refuse(std::string("got null for ") + what);
}

void CheckIndex(size_t index, size_t count, const char* what) {
  if (index < count) return;
  Refuse(std::string("there is no ") + what + " " + std::to_string(index) + " among " +
         std::to_string(count));
}

std::string Text(const char* text, const char* what) {
  CheckNotNull(text, what);
  return text;
}

std::string Bytes(const void* bytes, size_t size, const char* what) {
  if (size == 0) return {};
  CheckNotNull(bytes, what);
  return {static_cast<const char*>(bytes), size};
}

Shape ShapeFrom(const int64_t* sizes, size_t rank) {
  // Made first, so that a rank of -1, which stands for an unknown one, is refused and not read.
  Shape shape(rank);
  std::copy_n(Array(sizes, rank, "shape").begin(), rank, shape.begin());
  return shape;
}

DType DTypeFrom(frieze_dtype number) {
  if (number == FRIEZE_STRING) {
    Refuse("strings are not plain memory; use frieze_tensor_of_strings or frieze_tensor_string");
  }
  const std::optional<DType> dtype = DTypeNumbered(number);
  if (!dtype) Refuse(std::to_string(number) + " is not a dtype");
  return *dtype;
}

void CheckAligned(const void* elements, DType dtype) {
  const bool is_complex = dtype == DType::kComplex64 || dtype == DType::kComplex128;
  const int alignment = std::max(1, BitWidth(dtype) / (is_complex ? 16 : 8));
  if (reinterpret_cast<uintptr_t>(elements) % alignment == 0) return;
  Refuse("elements of " + std::string(Name(dtype)) + " must be aligned to " +
         std::to_string(alignment) + " bytes");
}

}  // namespace frieze::c_api

const char* frieze_version() { return FRIEZE_VERSION; }

frieze_code frieze_status_code(const frieze_status* status) {
  return status != nullptr ? status->code : FRIEZE_OK;
}

const char* frieze_status_message(const frieze_status* status) {
  return status != nullptr ? status->message.c_str() : "";
}

void frieze_status_free(frieze_status* status) {
  if (status != frieze::c_api::Exhausted()) delete status;
}
