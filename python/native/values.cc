#include "python/native/values.h"

#include <nanobind/ndarray.h>
#include <numpy/arrayobject.h>

#include <algorithm>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/dtypes.h"

namespace frieze::python {
namespace {

static_assert(std::is_same_v<npy_intp, int64_t>, "NumPy is handed a Shape as it is");

PyArrayObject* AsArray(nb::handle object) { return reinterpret_cast<PyArrayObject*>(object.ptr()); }

nb::object Checked(PyObject* made) {
  if (made == nullptr) throw nb::python_error();
  return nb::steal(made);
}

// Frieze's dtypes have the names that NumPy or ml_dtypes gives them, so each pair is found by name
// when it is first met.
struct Pair {
  DType dtype;
  PyArray_Descr* descr;  // Never released.
};

// The GIL guards them.
std::vector<Pair>& Pairs() {
  static auto* const pairs = new std::vector<Pair>;
  return *pairs;
}

Pair Paired(DType dtype, nb::object descr) {
  return Pairs().emplace_back(Pair{dtype, reinterpret_cast<PyArray_Descr*>(descr.release().ptr())});
}

PyArray_Descr* DescrOf(DType dtype) {
  for (const Pair& pair : Pairs()) {
    if (pair.dtype == dtype) return pair.descr;
  }
  const nb::module_ dtypes = nb::module_::import_("frieze._dtypes");
  return Paired(dtype, dtypes.attr("numpy_dtype")(std::string(Name(dtype)))).descr;
}

// The array is in this machine's byte order.
std::optional<DType> DTypeOfArray(nb::handle array) {
  for (const Pair& pair : Pairs()) {
    if (pair.descr->typeobj == PyArray_DESCR(AsArray(array))->typeobj) return pair.dtype;
  }
  const nb::object descr = array.attr("dtype");
  const std::optional<DType> dtype = DTypeNamed(nb::cast<std::string>(descr.attr("name")));
  if (!dtype) return std::nullopt;
  DescrOf(*dtype);  // The usual spelling goes first, for outputs: "long", and not "long long".
  return Paired(*dtype, descr).dtype;
}

Shape ShapeOf(PyArrayObject* array) {
  return {PyArray_DIMS(array), PyArray_DIMS(array) + PyArray_NDIM(array)};
}

// An array over `data`, which `owner` keeps alive. Without data, it has elements of its own.
nb::object NewArray(DType dtype, const Shape& shape, const void* data = nullptr,
                    nb::object owner = {}, const npy_intp* strides = nullptr) {
  PyArray_Descr* const descr = DescrOf(dtype);
  Py_INCREF(descr);
  nb::object array = Checked(PyArray_NewFromDescr(&PyArray_Type, descr, std::ssize(shape),
                                                  shape.data(), strides, const_cast<void*>(data),
                                                  data ? NPY_ARRAY_WRITEABLE : 0, nullptr));
  if (data && PyArray_SetBaseObject(AsArray(array), owner.release().ptr()) != 0) {
    throw nb::python_error();
  }
  return array;
}

template <class T>
nb::object Holding(T thing) {
  return nb::capsule(new T(std::move(thing)),
                     [](void* held) noexcept { delete static_cast<T*>(held); });
}

Tensor StringsOf(const std::string& name, PyArrayObject* array) {
  Tensor tensor(DType::kString, ShapeOf(array));
  PyObject* const* element = static_cast<PyObject**>(PyArray_DATA(array));
  for (std::string& text : tensor.mutable_values<std::string>()) {
    const nb::handle item = *element ? *element : Py_None;
    if (!nb::try_cast(item, text)) {
      OrThrow(InvalidInput("input ", Quoted{name}, " holds a ", Py_TYPE(item.ptr())->tp_name,
                           " that is neither valid text nor bytes"));
    }
    ++element;
  }
  return tensor;
}

// A str, or bytes if it is not UTF-8.
nb::object TextOf(const std::string& text) {
  if (PyObject* const decoded = PyUnicode_DecodeUTF8(text.data(), std::ssize(text), nullptr)) {
    return nb::steal(decoded);
  }
  PyErr_Clear();
  return nb::bytes(text.data(), text.size());
}

nb::object ArrayOfStrings(const Tensor& tensor) {
  nb::object array = NewArray(DType::kString, tensor.shape());
  auto** element = static_cast<PyObject**>(PyArray_DATA(AsArray(array)));
  for (const std::string& text : tensor.values<std::string>()) {
    Py_XDECREF(std::exchange(*element++, TextOf(text).release().ptr()));
  }
  return array;
}

nb::object ArrayOf(const Tensor& tensor, std::span<const nb::object> buffers) {
  if (tensor.dtype() == DType::kString) return ArrayOfStrings(tensor);
  for (const nb::object& buffer : buffers) {
    if (PyArray_DATA(AsArray(buffer)) != tensor.data()) continue;
    if (ShapeOf(AsArray(buffer)) == tensor.shape()) return buffer;
    return NewArray(tensor.dtype(), tensor.shape(), tensor.data(), buffer);
  }
  return NewArray(tensor.dtype(), tensor.shape(), tensor.data(), Holding(tensor));
}

// An element as one of Python's own values. A classifier gives a map for each row, so the dtypes
// of those do without NumPy, which would cost more than the model.
nb::object ElementOf(const Tensor& vector, int64_t i) {
  if (vector.dtype() == DType::kFloat32) return nb::float_(vector.values<float>()[i]);
  if (vector.dtype() == DType::kInt64) return nb::int_(vector.values<int64_t>()[i]);
  if (vector.dtype() == DType::kString) return TextOf(vector.values<std::string>()[i]);
  return ArrayOf(vector, {}).attr("item")(i);
}

nb::dict DictOf(const Tensor& keys, const Tensor& values) {
  nb::dict map;
  for (int64_t i = 0; i < keys.size(); ++i) map[ElementOf(keys, i)] = ElementOf(values, i);
  return map;
}

}  // namespace

void ImportNumpy() {
  if (PyArray_ImportNumPyAPI() != 0) throw nb::python_error();
}

std::optional<Tensor> Borrowed(nb::handle object) {
  if (!PyArray_Check(object.ptr()) || !PyArray_ISCARRAY_RO(AsArray(object))) return std::nullopt;
  const std::optional<DType> dtype = DTypeOfArray(object);
  if (!dtype || dtype == DType::kString) return std::nullopt;
  PyArrayObject* const array = AsArray(object);
  return Tensor::View(*dtype, PyArray_DATA(array), PyArray_SIZE(array), ShapeOf(array));
}

Value ValueOf(const std::string& name, nb::handle prepared) {
  if (std::optional<Tensor> tensor = Borrowed(prepared)) return *std::move(tensor);
  if (PyArray_Check(prepared.ptr())) {
    PyArrayObject* const array = AsArray(prepared);
    if (PyArray_ISOBJECT(array) && PyArray_ISCARRAY_RO(array)) return StringsOf(name, array);
    OrThrow(InvalidInput("input ", Quoted{name}, " has dtype ",
                         nb::cast<std::string>(nb::str("{}").format(prepared.attr("dtype"))),
                         ", which no model takes"));
  }
  const auto kind = nb::cast<std::string>(prepared[0]);
  std::vector<Value> items;
  for (const nb::handle item : nb::object(prepared[1])) items.push_back(ValueOf(name, item));
  if (kind == Name(ValueKind::kSequence)) return Value::Sequence(std::move(items));
  if (kind == Name(ValueKind::kMap)) return Value::Map(items.at(0).tensor(), items.at(1).tensor());
  return items.empty() ? Value::None() : Value::Optional(items[0]);
}

OutputBuffer BufferOf(std::string name, nb::handle array) {
  const std::optional<Tensor> tensor = Borrowed(array);
  if (!tensor || !PyArray_ISWRITEABLE(AsArray(array))) {
    OrThrow(InvalidInput("out[", Quoted{name},
                         "] must be a NumPy array of numbers that is writable, C-contiguous, "
                         "aligned and in native byte order"));
  }
  return {std::move(name), tensor->dtype(), PyArray_DATA(AsArray(array)),
          static_cast<size_t>(tensor->size())};
}

nb::object ObjectOf(const Value& value, std::span<const nb::object> buffers) {
  if (value.kind() == ValueKind::kTensor) return ArrayOf(value.tensor(), buffers);
  if (value.kind() == ValueKind::kMap) {
    return DictOf(value.items()[0].tensor(), value.items()[1].tensor());
  }
  nb::list items;
  for (const Value& item : value.items()) items.append(ObjectOf(item));
  if (value.kind() == ValueKind::kSequence) return items;
  if (items.size() == 0) return nb::none();
  return items[0];
}

std::vector<Size> SizesOf(const GivenShape& shape) {
  std::vector<Size> sizes;
  for (const auto& [number, symbol] : shape) {
    sizes.push_back(number >= 0 ? Size(number) : Size(symbol));
  }
  return sizes;
}

nb::object ObjectOf(const Size& size) {
  if (size.value) return nb::cast(*size.value);
  if (size.expression.empty()) return nb::none();
  return nb::cast(size.expression);
}

nb::tuple DlpackBits(nb::handle exporter) {
  nb::ndarray<nb::ro, nb::device::cpu> tensor;
  const std::optional<DType> dtype = nb::try_cast(exporter, tensor, /*convert=*/false)
                                         ? DTypeNamed(Cat("uint", int{tensor.dtype().bits}))
                                         : std::nullopt;
  if (!dtype || tensor.dtype().lanes != 1) throw nb::buffer_error("its elements cannot be read");
  Shape shape, strides;
  for (size_t axis = 0; axis < tensor.ndim(); ++axis) {
    shape.push_back(tensor.shape(axis));
    strides.push_back(tensor.stride(axis) * tensor.itemsize());
  }
  return nb::make_tuple(tensor.dtype().code,
                        NewArray(*dtype, shape, tensor.data(), Holding(tensor), strides.data()));
}

}  // namespace frieze::python
