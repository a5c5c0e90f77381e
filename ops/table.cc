#include "ops/table.h"

#include <algorithm>
#include <span>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "core/dtypes.h"
#include "inference/binder.h"
#include "inference/builder.h"
#include "inference/solver.h"

namespace frieze {
namespace {

std::string_view BytesOf(const Tensor& tensor, int64_t i) {
  if (tensor.dtype() == DType::kString) return Data<std::string>(tensor)[i];
  const size_t width = ElementBytes(tensor.dtype());
  return {Data<char>(tensor) + i * width, width};
}

// An entry is its key's length, the key and the value, so it starts with no other key's heading.
void SetHeading(std::string& entry, std::string_view key) {
  const auto length = static_cast<uint32_t>(key.size());
  entry.assign(reinterpret_cast<const char*>(&length), sizeof length).append(key);
}

std::span<const std::string> EntriesOf(const Tensor& table) {
  return {Data<std::string>(table), static_cast<size_t>(table.size())};
}

// A constant table, hashed.
struct Hashed {
  Tensor table;  // It holds what the views see.
  absl::flat_hash_map<std::string_view, std::string_view> values = {};
};

absl::StatusOr<Hashed> HashKeys(const Tensor& table) {
  Hashed hashed;
  FRIEZE_ASSIGN(hashed.table, Owned(table));
  for (const std::string_view entry : EntriesOf(hashed.table)) {
    uint32_t length = 0;
    entry.copy(reinterpret_cast<char*>(&length), sizeof length);
    if (entry.size() < sizeof length + length)
      return InvalidModel("gets strings that are no table");
    hashed.values.emplace(entry.substr(sizeof length, length),
                          entry.substr(sizeof length + length));
  }
  return hashed;
}

void RequireTable(Solver& s, const Fact& table) {
  s.Equal(table.dtype(), DType::kString);
  s.Equal(table.rank(), 1);
}

}  // namespace

void MakeTable::Rules(Solver& s) const {
  const Fact keys = s.input(0), values = s.input(1), table = s.output(0);
  RequireTable(s, table);
  s.Equal(keys.shape(), values.shape());
  s.Equal(table.dim(0), keys.size(), "an entry for each key");
}

KernelOr MakeTable::Bind(Binder& /*b*/) const {
  return Kernel::Running([*this](const Call& call) {
    const Tensor &keys = call.input(0), &values = call.input(1);
    const std::span<std::string> entries(call.out<std::string>(0), keys.size());
    absl::flat_hash_map<std::string_view, int64_t> last;
    for (int64_t i = 0; last_wins && i < keys.size(); ++i) last[BytesOf(keys, i)] = i;
    for (int64_t i = 0; i < keys.size(); ++i) {
      SetHeading(entries[i], BytesOf(keys, i));
      entries[i] += BytesOf(values, last_wins ? last[BytesOf(keys, i)] : i);
    }
    std::sort(entries.begin(), entries.end());
    for (size_t i = 1; i < entries.size(); ++i) {
      uint32_t length = 0;
      entries[i].copy(reinterpret_cast<char*>(&length), sizeof length);
      const std::string_view heading(entries[i].data(), sizeof length + length);
      if (!entries[i - 1].starts_with(heading) || entries[i - 1] == entries[i]) continue;
      return InvalidModel(
          "has two values for one key",
          keys.dtype() == DType::kString ? Cat(", ", Quoted{heading.substr(sizeof length)}) : "");
    }
    return absl::OkStatus();
  });
}

void FindInTable::Rules(Solver& s) const {
  const Fact keys = s.input(1), fallback = s.input(2), found = s.output(0);
  RequireTable(s, s.input(0));
  s.Equal(found.dtype(), fallback.dtype());
  s.Equal(found.shape(), keys.shape());
  s.Given(fallback.size(), [&](int64_t count) {
    if (count != 1) s.Equal(fallback.shape(), keys.shape());
  });
}

KernelOr FindInTable::Bind(Binder& b) const {
  std::shared_ptr<const Hashed> hashed;
  if (b.constant(0) != nullptr) {
    FRIEZE_ASSIGN(hashed, b.Pack<Hashed>(0, "hashed table", HashKeys));
  }
  return Kernel::Running([hashed, heading = std::string()](const Call& call) mutable {
    const auto find = [&](std::string_view key) -> std::optional<std::string_view> {
      if (hashed) {
        const auto found = hashed->values.find(key);
        return found == hashed->values.end() ? std::nullopt : std::optional(found->second);
      }
      SetHeading(heading, key);
      const std::span<const std::string> entries = EntriesOf(call.input(0));
      const auto entry = std::lower_bound(entries.begin(), entries.end(), heading);
      if (entry == entries.end() || !entry->starts_with(heading)) return std::nullopt;
      return std::string_view(*entry).substr(heading.size());
    };
    const Tensor &keys = call.input(1), &fallback = call.input(2);
    const DType dtype = fallback.dtype();
    for (int64_t i = 0; i < keys.size(); ++i) {
      const std::string_view value =
          find(BytesOf(keys, i)).value_or(BytesOf(fallback, fallback.size() == 1 ? 0 : i));
      if (dtype == DType::kString) {
        call.out<std::string>(0)[i] = value;
      } else if (value.size() == ElementBytes(dtype)) {
        value.copy(call.out<char>(0) + i * value.size(), value.size());
      } else {
        return InvalidModel("looks for ", dtype, " values in a table of another dtype");
      }
    }
    return absl::OkStatus();
  });
}

void FindEitherWay::Rules(Solver& s) const {
  const Fact keys = s.input(0), found = s.output(0);
  s.Equal(found.shape(), keys.shape());
  s.Given(keys.dtype(), [&](DType dtype) {
    s.Require(dtype == DType::kString || dtype == DType::kInt64,
              "needs strings or int64, but gets ", dtype);
    s.Equal(found.dtype(), dtype == DType::kString ? DType::kInt64 : DType::kString);
  });
}

EdgesOr FindEitherWay::Lower(Builder& b) const {
  const int first = b.dtype(b.input(0)) == DType::kString ? 1 : 3;
  return Edges{b.Add(FindInTable{}, {b.input(first), b.input(0), b.input(first + 1)})};
}

void TableSize::Rules(Solver& s) const {
  RequireTable(s, s.input(0));
  s.Equal(s.output(0).dtype(), DType::kInt64);
  s.Equal(s.output(0).rank(), 0);
}

KernelOr TableSize::Bind(Binder& /*b*/) const {
  return Kernel::Running([](const Call& call) {
    const std::span<const std::string> entries = EntriesOf(call.input(0));
    int64_t count = 0;
    for (size_t i = 0; i < entries.size(); ++i) count += i == 0 || entries[i] != entries[i - 1];
    *call.out<int64_t>(0) = count;
    return absl::OkStatus();
  });
}

}  // namespace frieze
