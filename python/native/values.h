// Between Values and Python's objects. frieze/_inputs.py does all converting that is not urgent.

#ifndef FRIEZE_PYTHON_NATIVE_VALUES_H_
#define FRIEZE_PYTHON_NATIVE_VALUES_H_

#include <optional>
#include <span>
#include <string>

#include "frieze/session.h"
#include "python/native/interpreter.h"

namespace frieze::python {

// Comes before all else here.
void ImportNumpy();

// A view of an array of numbers that is dense, aligned and in this machine's byte order; or nothing
// for any other object.
std::optional<Tensor> Borrowed(nb::handle object);

// The input `name`, from such an array, or a dense array of str and bytes, or a pair of a kind's
// name and its items in these same forms. It borrows the arrays.
Value ValueOf(const std::string& name, nb::handle prepared);

// Throws unless a run may write to the array.
OutputBuffer BufferOf(std::string name, nb::handle array);

// An array that shares the tensor's memory, or a list, a dict or None. `buffers` are the caller's
// arrays: a tensor that lies in one comes back as that array, or as a view of its start.
nb::object ObjectOf(const Value& value, std::span<const nb::object> buffers = {});

// A size is a number, or else a name; with neither it is left open. Python gives -1 for no number,
// and gets an int, a str or None.
using GivenShape = std::vector<std::pair<int64_t, std::string>>;
std::vector<Size> SizesOf(const GivenShape& shape);
nb::object ObjectOf(const Size& size);

// DLPack's code for the dtype of `exporter`, and a view of its elements as unsigned integers.
nb::tuple DlpackBits(nb::handle exporter);

}  // namespace frieze::python

#endif  // FRIEZE_PYTHON_NATIVE_VALUES_H_
