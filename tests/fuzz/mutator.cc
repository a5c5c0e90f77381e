#include "tests/fuzz/mutator.h"

#include <cmath>
#include <cstring>
#include <map>
#include <memory>
#include <random>
#include <set>
#include <string_view>

#include "google/protobuf/reflection.h"
#include "google/protobuf/stubs/logging.h"
#include "google/protobuf/text_format.h"
#include "tests/fuzz/harness.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t capacity);

namespace frieze::fuzz {
namespace {

namespace pb = google::protobuf;
using Field = pb::FieldDescriptor;

// One value of a message. `index` is -1 unless the field repeats.
struct Slot {
  pb::Message* message;
  const Field* field;
  int index;
};

void Collect(pb::Message& message, std::vector<Slot>& slots) {
  constexpr int kMostNumbers = 6;  // Or the elements of a weight would get all the changes.
  const pb::Reflection& r = *message.GetReflection();
  std::vector<const Field*> fields;
  r.ListFields(message, &fields);
  for (const Field* field : fields) {
    const bool nests = field->cpp_type() == Field::CPPTYPE_MESSAGE;
    if (!field->is_repeated()) {
      slots.push_back({&message, field, -1});
      if (nests) Collect(*r.MutableMessage(&message, field), slots);
      continue;
    }
    for (int i = 0; i < r.FieldSize(message, field) && (nests || i < kMostNumbers); ++i) {
      slots.push_back({&message, field, i});
      if (nests) Collect(*r.MutableRepeatedMessage(&message, field, i), slots);
    }
  }
}

// Whether it is a number or a mode, or the op of a node.
bool IsValue(const Slot& slot) {
  static const std::set<std::string> kTexts = {"raw_data", "tensor_content", "s", "op", "op_type"};
  const std::string name(slot.field->name());
  if (slot.field->cpp_type() == Field::CPPTYPE_STRING) return kTexts.contains(name);
  return !slot.field->message_type() && name != "ir_version" && name != "type";
}

// Of the ONNX tensor that has this among its sizes; else -1.
double ElementsOf(const Slot& slot) {
  if (slot.field->name() != "dims" || !slot.message->GetDescriptor()->FindFieldByName("raw_data")) {
    return -1;
  }
  double count = 1;
  const pb::Reflection& r = *slot.message->GetReflection();
  for (const int64_t size : r.GetRepeatedFieldRef<int64_t>(*slot.message, slot.field))
    count *= size;
  return count;
}

class Mutator {
 public:
  Mutator(const std::vector<std::string>& op_types, unsigned seed)
      : op_types_(op_types), bits_(seed) {}

  size_t Below(size_t count) { return bits_() % count; }

  void Change(pb::Message& whole) {
    slots_.clear();
    Collect(whole, slots_);
    if (slots_.empty()) return;
    Slot slot = Any(slots_);
    const pb::Reflection& r = *slot.message->GetReflection();
    switch (Below(16)) {
      case 0:
        if (slot.index < 0) return r.ClearField(slot.message, slot.field);
        for (int i = slot.index + 1; i < r.FieldSize(*slot.message, slot.field); ++i) {
          r.SwapElements(slot.message, slot.field, i - 1, i);
        }
        return r.RemoveLast(slot.message, slot.field);
      case 1:
        slot.field = slot.message->GetDescriptor()->field(
            Below(slot.message->GetDescriptor()->field_count()));
        [[fallthrough]];
      case 2:
        slot.index = slot.field->is_repeated() ? kAppend : -1;
        break;
      case 3:
      case 4:
        break;
      default:
        // A changed name seldom leaves a graph that runs.
        for (int i = 0; i < 50 && !IsValue(slot); ++i) slot = Any(slots_);
    }
    const double before = ElementsOf(slot);
    Fill(slot);
    // Nor does an ONNX weight whose bytes no longer fit its sizes.
    const double after = ElementsOf(slot);
    if (before > 0 && after >= 0 && after <= 1000 && Below(8) != 0) {
      const Field* raw = slot.message->GetDescriptor()->FindFieldByName("raw_data");
      std::string bytes = TextAt({slot.message, raw, -1});
      if (bytes.empty() || after == before) return;
      const size_t size = bytes.size() / before * after;
      while (bytes.size() < size) bytes += bytes;
      slot.message->GetReflection()->SetString(slot.message, raw, bytes.substr(0, size));
    }
  }

 private:
  static constexpr int kAppend = -2;

  template <class T>
  T Any(const std::vector<T>& items) {
    return items[Below(items.size())];
  }

  int64_t Integer() {
    if (Below(4) != 0) return static_cast<int64_t>(Below(Below(3) ? 8 : 30)) - 2;
    const uint64_t power = uint64_t{1} << Any<int>({5, 8, 12, 16, 20, 31, 32, 40, 61, 62, 63});
    const uint64_t near = power + Below(3) - 1;
    return static_cast<int64_t>(Below(3) ? near : -near);
  }

  double Real() {
    return Below(2) ? Integer() / 2.0 : Any<double>({NAN, INFINITY, -INFINITY, 1e38, 1e-30, -0.0});
  }

  void Remember(const std::string& value, std::vector<std::string>& seen) {
    constexpr size_t kMost = 500;
    (seen.size() < kMost ? seen.emplace_back() : seen[Below(kMost)]) = value;
  }

  static std::string TextAt(const Slot& slot) {
    const pb::Reflection& r = *slot.message->GetReflection();
    if (slot.index == kAppend) return "";
    return slot.index < 0 ? r.GetString(*slot.message, slot.field)
                          : r.GetRepeatedString(*slot.message, slot.field, slot.index);
  }

  std::string Text(const Slot& slot) {
    const std::string name(slot.field->name());
    if (name == "op" || name == "op_type") return Any(op_types_);
    std::string text = TextAt(slot);
    if (name == "raw_data" || name == "tensor_content") {
      const int64_t integer = Integer();
      const float real = Real();
      const size_t width = Below(2) ? 4 : 8;
      const void* value = width == 4 && Below(2) ? static_cast<const void*>(&real) : &integer;
      if (text.size() >= width)
        std::memcpy(&text[Below(text.size() / width) * width], value, width);
      return text;
    }
    std::vector<std::string>& seen = seen_[slot.field];
    Remember(text, seen);
    if (Below(3) == 0) return Any(seen);
    for (int i = 0; i < 20; ++i) {
      const Slot other = Any(slots_);
      if (other.field->cpp_type() == Field::CPPTYPE_STRING && Below(4)) return TextAt(other);
      if (other.field->cpp_type() == Field::CPPTYPE_STRING) break;
    }
    const size_t size = text.size();
    text.resize(size + 16);
    text.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(text.data()), size, text.size()));
    return text;
  }

  // A message of this type from this model or an earlier one: a node, an attribute, a shape.
  std::string Graft(const pb::Descriptor* type) {
    std::vector<std::string>& seen = seen_[type];
    for (int i = 0; i < 20; ++i) {
      const Slot other = Any(slots_);
      if (other.field->message_type() != type) continue;
      const pb::Reflection& r = *other.message->GetReflection();
      const pb::Message& source =
          other.index < 0 ? r.GetMessage(*other.message, other.field)
                          : r.GetRepeatedMessage(*other.message, other.field, other.index);
      std::string bytes = source.SerializePartialAsString();
      Remember(bytes, seen);
      if (Below(2)) return bytes;
      break;
    }
    return seen.empty() ? "" : Any(seen);
  }

  void Fill(const Slot& slot) {
    using R = pb::Reflection;
    pb::Message* const message = slot.message;
    const Field* const field = slot.field;
    const auto put = [&](auto append, auto set, auto replace, auto value) {
      const R& r = *message->GetReflection();
      return slot.index == kAppend ? (r.*append)(message, field, value)
             : slot.index < 0      ? (r.*set)(message, field, value)
                                   : (r.*replace)(message, field, slot.index, value);
    };
    switch (field->cpp_type()) {
      case Field::CPPTYPE_INT32:
        return put(&R::AddInt32, &R::SetInt32, &R::SetRepeatedInt32, Integer());
      case Field::CPPTYPE_INT64:
        return put(&R::AddInt64, &R::SetInt64, &R::SetRepeatedInt64, Integer());
      case Field::CPPTYPE_UINT32:
        return put(&R::AddUInt32, &R::SetUInt32, &R::SetRepeatedUInt32, Integer());
      case Field::CPPTYPE_UINT64:
        return put(&R::AddUInt64, &R::SetUInt64, &R::SetRepeatedUInt64, Integer());
      case Field::CPPTYPE_DOUBLE:
        return put(&R::AddDouble, &R::SetDouble, &R::SetRepeatedDouble, Real());
      case Field::CPPTYPE_FLOAT:
        return put(&R::AddFloat, &R::SetFloat, &R::SetRepeatedFloat, Real());
      case Field::CPPTYPE_BOOL:
        return put(&R::AddBool, &R::SetBool, &R::SetRepeatedBool, Below(2));
      case Field::CPPTYPE_ENUM:
        return put(&R::AddEnum, &R::SetEnum, &R::SetRepeatedEnum,
                   field->enum_type()->value(Below(field->enum_type()->value_count())));
      case Field::CPPTYPE_STRING:
        return put(&R::AddString, &R::SetString, &R::SetRepeatedString, Text(slot));
      case Field::CPPTYPE_MESSAGE:
        // Found first, since to set one member of a oneof frees another.
        const std::string bytes = Graft(field->message_type());
        const R& r = *message->GetReflection();
        pb::Message* const target = slot.index == kAppend ? r.AddMessage(message, field)
                                    : slot.index < 0
                                        ? r.MutableMessage(message, field)
                                        : r.MutableRepeatedMessage(message, field, slot.index);
        target->ParsePartialFromString(bytes);
    }
  }

  // Values from earlier models, by field or by type.
  static inline std::map<const void*, std::vector<std::string>> seen_;

  const std::vector<std::string>& op_types_;
  std::minstd_rand bits_;
  std::vector<Slot> slots_;
};

}  // namespace

size_t Mutate(pb::Message&& scratch, const std::vector<std::string>& op_types, uint8_t* data,
              size_t size, size_t capacity, unsigned seed) {
  const pb::LogSilencer quiet;
  Mutator mutator(op_types, seed);
  const std::string_view input(reinterpret_cast<char*>(data), size);
  const std::string first(input.substr(0, input.find(kSeparator)));
  pb::TextFormat::Parser parser;
  parser.AllowUnknownField(true);
  if (mutator.Below(25) == 0 ||
      !(parser.ParseFromString(first, &scratch) || scratch.ParsePartialFromString(first))) {
    return LLVMFuzzerMutate(data, size, capacity);
  }
  do mutator.Change(scratch);
  while (mutator.Below(6) == 0);
  const std::string output = scratch.SerializePartialAsString().append(input.substr(first.size()));
  return output.size() > capacity ? size : output.copy(reinterpret_cast<char*>(data), capacity);
}

}  // namespace frieze::fuzz
