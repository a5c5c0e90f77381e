// What every C function does at the border: checks its arguments, and turns what is thrown into a
// status. Each check throws frieze::Error, and `what` names the argument in its message.
//
// The C functions are defined in this namespace too. There they must be marked FRIEZE_API again.

#ifndef FRIEZE_C_API_BORDER_H_
#define FRIEZE_C_API_BORDER_H_

#include <cstddef>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "frieze/c_api.h"
#include "frieze/frieze.h"

struct frieze_model : frieze::Model {};
struct frieze_ports : std::vector<frieze::ValueInfo> {};

namespace frieze::c_api {

// For the exception that is being handled.
frieze_status* CaughtStatus() noexcept;

template <class F>
frieze_status* Guarded(const F& f) noexcept {
  try {
    f();
    return nullptr;
  } catch (...) {
    return CaughtStatus();
  }
}

[[noreturn]] void Refuse(const std::string& message);
void CheckNotNull(const void* pointer, const char* what);
void CheckIndex(size_t index, size_t count, const char* what);

template <class T>
T& Deref(T* pointer, const char* what) {
  CheckNotNull(pointer, what);
  return *pointer;
}

template <class T>
std::span<const T> Array(const T* first, size_t count, const char* what) {
  if (count != 0) CheckNotNull(first, what);
  return {first, count};
}

template <class List>
const auto& At(const List& list, size_t index, const char* what) {
  CheckIndex(index, list.size(), what);
  return list.begin()[index];
}

std::string Text(const char* text, const char* what);
std::string Bytes(const void* bytes, size_t size, const char* what);
Shape ShapeFrom(const int64_t* sizes, size_t rank);
// Of elements that lie in plain memory, which strings cannot.
DType DTypeFrom(frieze_dtype number);
void CheckAligned(const void* elements, DType dtype);

// A frieze_value is a Value under another name, so that one inside another object can be lent.
inline const frieze_value* ToC(const Value& value) {
  return reinterpret_cast<const frieze_value*>(&value);
}
inline const Value& ValueFrom(const frieze_value* value, const char* what) {
  return Deref(reinterpret_cast<const Value*>(value), what);
}

// Gives the caller a result, if it is wanted.
template <class T, class U>
void Give(T* result, const U& value) {
  if (result != nullptr) *result = value;
}

// Gives the caller a new handle that holds what `make` returns.
template <class Handle, class Holder = Handle, class F>
frieze_status* New(Handle** result, const F& make) noexcept {
  return Guarded([&] {
    Deref(result, "result") = nullptr;
    // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new): Guarded catches it.
    *result = reinterpret_cast<Handle*>(new Holder{make()});
  });
}

}  // namespace frieze::c_api

#endif  // FRIEZE_C_API_BORDER_H_
