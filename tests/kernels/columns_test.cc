#include "kernels/columns.h"

#include <numeric>

#include "tests/kernels/every_target.h"

namespace frieze::kernels {
namespace {

void ExpectSplitAndJoin(int64_t rows, const Shape& widths) {
  const int64_t row_size = std::accumulate(widths.begin(), widths.end(), int64_t{0});
  std::vector<uint8_t> whole(rows * row_size);
  for (size_t i = 0; i < whole.size(); ++i) whole[i] = static_cast<uint8_t>(i % 251);
  std::vector<std::vector<uint8_t>> expected(widths.size()), pieces;
  for (auto next = whole.begin(); next != whole.end();) {
    for (size_t i = 0; i < widths.size(); next += widths[i++]) {
      expected[i].insert(expected[i].end(), next, next + widths[i]);
    }
  }
  std::vector<void*> places;
  for (const int64_t width : widths) {
    pieces.emplace_back(rows * width).reserve(1);  // As an empty tensor has, it has an address.
    places.push_back(pieces.back().data());
  }

  const Columns columns(DType::kUInt8, rows, widths);
  columns.Split(whole.data(), places, Workers(2));
  EXPECT_EQ(pieces, expected);
  std::vector<uint8_t> joined(whole.size());
  columns.Join(std::vector<const void*>(places.begin(), places.end()), joined.data(), Workers(2));
  EXPECT_EQ(joined, whole);
}

TEST(Columns, SplitsAndJoinsPiecesOfAnyWidth) {
  OnEveryTarget([] {
    for (const int64_t rows : {0, 1, 3, 700}) {
      ExpectSplitAndJoin(rows, {0, 1, 2, 3, 4, 7, 0, 8, 15, 16, 31, 32, 33, 65, 0});
    }
    for (const int64_t rows : {1, 3}) ExpectSplitAndJoin(rows, {5, 40000, 0, 16384, 9});
  });
}

}  // namespace
}  // namespace frieze::kernels
