// What every part of the extension needs of the interpreter: its lock, and its strings.

#ifndef FRIEZE_PYTHON_NATIVE_INTERPRETER_H_
#define FRIEZE_PYTHON_NATIVE_INTERPRETER_H_

#include <nanobind/nanobind.h>
#include <unistd.h>

#include <cstdint>
#include <string>

namespace frieze::python {

namespace nb = nanobind;

// Lets other threads run Python while it lives.
class WithoutGil {
 public:
  WithoutGil() = default;
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;

  // Before 3.14, an interpreter that is exiting unwinds a daemon thread that asks for the lock,
  // which would abort the process. The thread sleeps instead, as it does in later releases.
  ~WithoutGil() {
    try {
      PyEval_RestoreThread(state_);
    } catch (...) {
      while (true) pause();
    }
  }

 private:
  PyThreadState* state_ = PyEval_SaveThread();
};

template <class F>
auto Unlocked(const F& f) {
  const WithoutGil unlocked;
  return f();
}

}  // namespace frieze::python

// In place of nanobind's own, since a name in a file need not be UTF-8. Such a name comes and goes
// with surrogate escapes, as a path does. It takes bytes too.
template <>
struct nanobind::detail::type_caster<std::string> {
  NB_TYPE_CASTER(std::string, const_name("str"))

  bool from_python(handle source, uint32_t flags, cleanup_list* cleanup) noexcept {
    if (PyBytes_Check(source.ptr())) {
      value.assign(PyBytes_AS_STRING(source.ptr()), PyBytes_GET_SIZE(source.ptr()));
      return true;
    }
    if (!PyUnicode_Check(source.ptr())) return false;
    Py_ssize_t size = 0;
    if (const char* text = PyUnicode_AsUTF8AndSize(source.ptr(), &size)) {
      value.assign(text, size);
      return true;
    }
    PyErr_Clear();
    const object raw = steal(PyUnicode_AsEncodedString(source.ptr(), "utf-8", "surrogateescape"));
    PyErr_Clear();
    return raw.is_valid() && from_python(raw, flags, cleanup);
  }

  static handle from_cpp(const std::string& text, rv_policy /*policy*/,
                         cleanup_list* /*cleanup*/) noexcept {
    return PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "surrogateescape");
  }
};

#endif  // FRIEZE_PYTHON_NATIVE_INTERPRETER_H_
