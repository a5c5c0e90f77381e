#include <array>

#include "calls.h"

namespace frieze::test {
namespace {

using ::testing::ElementsAre;
using ::testing::MatchesRegex;

TEST(Status, OfNullIsSuccess) {
  EXPECT_EQ(frieze_status_code(nullptr), FRIEZE_OK);
  EXPECT_STREQ(frieze_status_message(nullptr), "");
}

TEST(Version, HasThreeNumbers) {
  EXPECT_THAT(frieze_version(), MatchesRegex("[0-9]+\\.[0-9]+\\.[0-9]+"));
}

TEST(Tensor, BorrowsItsElements) {
  const std::vector<float> numbers = {1, 2, 3, 4, 5, 6};
  const CValue tensor = View(numbers, {2, 3});
  frieze_dtype dtype = 0;
  const int64_t* shape = nullptr;
  size_t rank = 0;
  EXPECT_OK(frieze_tensor_type(tensor, &dtype, &shape, &rank));
  EXPECT_EQ(dtype, FRIEZE_FLOAT32);
  EXPECT_THAT(std::vector(shape, shape + rank), ElementsAre(2, 3));

  const void* elements = nullptr;
  EXPECT_OK(frieze_tensor_elements(tensor, FRIEZE_FLOAT32, &elements, nullptr));
  EXPECT_EQ(elements, numbers.data());
}

TEST(Tensor, MayBeAScalarOrEmpty) {
  const std::vector<float> one = {7};
  const std::vector<float> none;
  EXPECT_THAT(Floats(View(one, {})), ElementsAre(7));
  EXPECT_THAT(Floats(View(none, {3, 0})), ElementsAre());
}

TEST(Tensor, HasDTypesWhoseNumbersAreFixed) {
  const std::vector<std::pair<frieze_dtype, std::string>> dtypes = {
      {1, "bool"},      {2, "int8"},     {3, "int16"},    {4, "int32"},      {5, "int64"},
      {6, "uint8"},     {7, "uint16"},   {8, "uint32"},   {9, "uint64"},     {10, "float16"},
      {11, "bfloat16"}, {12, "float32"}, {13, "float64"}, {14, "complex64"}, {15, "complex128"}};
  const std::array<double, 2> zero = {};
  for (const auto& [number, name] : dtypes) {
    CValue tensor;
    frieze_dtype found = 0;
    EXPECT_OK(frieze_tensor_view(number, zero.data(), 1, nullptr, 0, tensor.out()));
    EXPECT_OK(frieze_tensor_type(tensor, &found, nullptr, nullptr));
    EXPECT_EQ(found, number);
    EXPECT_REFUSED(frieze_tensor_string(tensor, 0, nullptr, nullptr), "holds " + name + ",");
  }
}

TEST(Tensor, RefusesWhatIsNoTensor) {
  const std::array<float, 4> numbers = {};
  const auto view = [](frieze_dtype dtype, const void* elements, std::vector<int64_t> shape) {
    CValue tensor;
    return frieze_tensor_view(dtype, elements, 2, shape.data(), shape.size(), tensor.out());
  };
  for (const frieze_dtype dtype : {0, -1, 255, 256 + FRIEZE_FLOAT32}) {
    EXPECT_REFUSED(view(dtype, numbers.data(), {2}), "is not a dtype");
  }
  EXPECT_REFUSED(view(FRIEZE_STRING, numbers.data(), {2}), "use frieze_tensor_of_strings");
  EXPECT_REFUSED(view(FRIEZE_FLOAT32, numbers.data(), {3}), "holds 3 elements, not 2");
  EXPECT_REFUSED(view(FRIEZE_FLOAT32, numbers.data(), {-1, -2}), "negative");
  EXPECT_REFUSED(view(FRIEZE_FLOAT32, nullptr, {2}), "null");
  EXPECT_REFUSED(view(FRIEZE_FLOAT32, reinterpret_cast<const char*>(numbers.data()) + 1, {2}),
                 "aligned to 4 bytes");

  CValue tensor;
  const int64_t size = 2;
  EXPECT_REFUSED(frieze_tensor_view(FRIEZE_FLOAT32, numbers.data(), 2, nullptr, 1, tensor.out()),
                 "null for shape");
  EXPECT_REFUSED(frieze_tensor_view(FRIEZE_FLOAT32, numbers.data(), 2, &size, -1, tensor.out()),
                 "larger than any memory");
}

TEST(Tensor, IsReadOnlyAsItsOwnDType) {
  const std::vector<float> numbers = {1};
  EXPECT_REFUSED(frieze_tensor_elements(View(numbers, {1}), FRIEZE_INT32, nullptr, nullptr),
                 "the tensor holds float32, not int32");
}

TEST(Strings, AreCopiedAndMayHoldAnyBytes) {
  std::string first("a\0b", 3);
  const std::array<const char*, 2> strings = {first.data(), ""};
  const std::array<size_t, 2> lengths = {3, 0};
  const int64_t size = 2;
  CValue counted;
  CValue ended;
  EXPECT_OK(frieze_tensor_of_strings(strings.data(), lengths.data(), 2, &size, 1, counted.out()));
  EXPECT_OK(frieze_tensor_of_strings(strings.data(), nullptr, 2, &size, 1, ended.out()));
  first[0] = 'z';

  const auto string = [](const frieze_value* tensor, size_t index) {
    const char* bytes = "";
    size_t length = 0;
    EXPECT_OK(frieze_tensor_string(tensor, index, &bytes, &length));
    return std::string(bytes, length);
  };
  EXPECT_EQ(string(counted, 0), std::string("a\0b", 3));
  EXPECT_EQ(string(counted, 1), "");
  EXPECT_EQ(string(ended, 0), "a");
  EXPECT_REFUSED(frieze_tensor_string(ended, 2, nullptr, nullptr), "no string 2 among 2");
  EXPECT_REFUSED(frieze_tensor_elements(ended, FRIEZE_STRING, nullptr, nullptr), "plain memory");
}

TEST(Items, MakeSequencesMapsAndOptionals) {
  const std::vector<float> numbers = {1, 2};
  const std::vector<std::pair<frieze_kind, size_t>> cases = {{FRIEZE_SEQUENCE, 0},
                                                             {FRIEZE_SEQUENCE, 3},
                                                             {FRIEZE_MAP, 2},
                                                             {FRIEZE_OPTIONAL, 0},
                                                             {FRIEZE_OPTIONAL, 1}};
  for (const auto& [kind, count] : cases) {
    CValue whole;
    {
      const CValue tensor = View(numbers, {2});
      const std::vector<const frieze_value*> items(count, tensor);
      EXPECT_OK(frieze_value_of_items(kind, items.data(), count, whole.out()));
    }
    std::pair<frieze_kind, size_t> found;
    EXPECT_OK(frieze_value_kind(whole, &found.first, &found.second));
    EXPECT_EQ(found, std::pair(kind, count));
    const frieze_value* item = nullptr;
    for (size_t i = 0; i < count; ++i) {
      EXPECT_OK(frieze_value_item(whole, i, &item));
      EXPECT_EQ(Floats(item), numbers);
    }
    EXPECT_REFUSED(frieze_value_item(whole, count, &item), "there is no item");
    EXPECT_REFUSED(frieze_tensor_type(whole, nullptr, nullptr, nullptr), "tensor");
  }
}

TEST(Items, MustFitTheirKind) {
  const std::vector<float> numbers = {1, 2};
  const CValue tensor = View(numbers, {2});
  const std::array<const frieze_value*, 3> items = {tensor, tensor, nullptr};
  CValue whole;
  EXPECT_REFUSED(frieze_value_of_items(FRIEZE_MAP, items.data(), 1, whole.out()), "has 2 items");
  EXPECT_REFUSED(frieze_value_of_items(FRIEZE_OPTIONAL, items.data(), 2, whole.out()), "not 2");
  EXPECT_REFUSED(frieze_value_of_items(FRIEZE_TENSOR, items.data(), 1, whole.out()), "not a kind");
  EXPECT_REFUSED(frieze_value_of_items(FRIEZE_SEQUENCE, items.data(), 3, whole.out()), "null");
  EXPECT_REFUSED(frieze_value_item(tensor, 0, nullptr), "sequence");
}

}  // namespace
}  // namespace frieze::test
