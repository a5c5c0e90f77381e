#include "c_api/border.h"
#include "c_api/numbers.h"

namespace frieze::c_api {
namespace {

template <class F>
frieze_status* NewValue(frieze_value** result, const F& make) {
  return New<frieze_value, Value>(result, make);
}

Value Compose(frieze_kind kind, std::vector<Value> items) {
  const std::string count = std::to_string(items.size());
  switch (kind) {
    case FRIEZE_SEQUENCE:
      return Value::Sequence(std::move(items));
    case FRIEZE_MAP:
      if (items.size() != 2) Refuse("a map has 2 items, its keys and its values, not " + count);
      return Value::Map(items[0].tensor(), items[1].tensor());
    case FRIEZE_OPTIONAL:
      if (items.size() > 1) Refuse("an optional has 1 item or none, not " + count);
      return items.empty() ? Value::None() : Value::Optional(items[0]);
    default:
      Refuse(std::to_string(kind) + " is not a kind of value that has items");
  }
}

}  // namespace

extern "C" {

FRIEZE_API frieze_status* frieze_tensor_view(frieze_dtype dtype, const void* elements, size_t count,
                                             const int64_t* shape, size_t rank,
                                             frieze_value** result) {
  return NewValue(result, [&] {
    CheckAligned(elements, DTypeFrom(dtype));
    return Tensor::View(DTypeFrom(dtype), elements, count, ShapeFrom(shape, rank));
  });
}

FRIEZE_API frieze_status* frieze_tensor_of_strings(const char* const* strings,
                                                   const size_t* lengths, size_t count,
                                                   const int64_t* shape, size_t rank,
                                                   frieze_value** result) {
  return NewValue(result, [&] {
    std::vector<std::string> copies(count);
    for (size_t i = 0; i < count; ++i) {
      const char* string = Array(strings, count, "strings")[i];
      copies[i] =
          lengths != nullptr ? Bytes(string, lengths[i], "a string") : Text(string, "a string");
    }
    return Tensor::View(copies, ShapeFrom(shape, rank)).Clone();
  });
}

FRIEZE_API frieze_status* frieze_value_of_items(frieze_kind kind, const frieze_value* const* items,
                                                size_t count, frieze_value** result) {
  return NewValue(result, [&] {
    std::vector<Value> values;
    for (const frieze_value* item : Array(items, count, "items")) {
      values.push_back(ValueFrom(item, "an item"));
    }
    return Compose(kind, std::move(values));
  });
}

FRIEZE_API void frieze_value_free(frieze_value* value) { delete reinterpret_cast<Value*>(value); }

FRIEZE_API frieze_status* frieze_value_kind(const frieze_value* value, frieze_kind* kind,
                                            size_t* item_count) {
  return Guarded([&] {
    const Value& self = ValueFrom(value, "value");
    Give(kind, ToC(self.kind()));
    Give(item_count, self.kind() == ValueKind::kTensor ? 0 : self.items().size());
  });
}

FRIEZE_API frieze_status* frieze_value_item(const frieze_value* value, size_t index,
                                            const frieze_value** item) {
  return Guarded([&] { Give(item, ToC(At(ValueFrom(value, "value").items(), index, "item"))); });
}

FRIEZE_API frieze_status* frieze_tensor_type(const frieze_value* tensor, frieze_dtype* dtype,
                                             const int64_t** shape, size_t* rank) {
  return Guarded([&] {
    const Tensor& self = ValueFrom(tensor, "tensor").tensor();
    Give(dtype, ToC(self.dtype()));
    Give(shape, self.shape().data());
    Give(rank, self.shape().size());
  });
}

FRIEZE_API frieze_status* frieze_tensor_elements(const frieze_value* tensor, frieze_dtype dtype,
                                                 const void** elements, size_t* count) {
  return Guarded([&] {
    const Tensor& self = ValueFrom(tensor, "tensor").tensor();
    if (const DType wanted = DTypeFrom(dtype); self.dtype() != wanted) {
      Refuse("the tensor holds " + std::string(Name(self.dtype())) + ", not " +
             std::string(Name(wanted)));
    }
    Give(elements, self.data());
    Give(count, self.size());
  });
}

FRIEZE_API frieze_status* frieze_tensor_string(const frieze_value* tensor, size_t index,
                                               const char** bytes, size_t* length) {
  return Guarded([&] {
    const auto strings = ValueFrom(tensor, "tensor").values<std::string>();
    const std::string& string = At(strings, index, "string");
    Give(bytes, string.c_str());
    Give(length, string.size());
  });
}

}  // extern "C"
}  // namespace frieze::c_api
