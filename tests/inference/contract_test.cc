#include "inference/contract.h"

#include <gmock/gmock.h>

#include <random>

#include "inference/parse.h"

namespace frieze {
namespace {

using ::testing::HasSubstr;

class Contracts : public testing::Test {
 protected:
  Condition Parsed(std::string_view text) { return *ParseCondition(text, {{"H", h_}, {"W", w_}}); }

  Contract Of(const std::vector<std::string>& texts) {
    facts_.contract.clear();
    for (const std::string& text : texts) facts_.contract.push_back({Parsed(text), &origin_});
    return Contract(facts_);
  }
  std::string Words(const std::vector<std::string>& texts) {
    std::string words;
    const Contract contract = Of(texts);
    for (const Contract::Clause& clause : contract.clauses())
      words += Cat(words.empty() ? "" : " and ", "(", clause.condition, ")");
    return words;
  }
  Search Find(std::string_view text) { return FindSizes({Parsed(text)}); }

  Facts facts_ = Facts(Stance::kAssuming);
  const Dim h_ = facts_.knowledge().NewSymbol("H", kInputSize, INT32_MAX);
  const Dim w_ = facts_.knowledge().NewSymbol("W", kInputSize, INT32_MAX);
  const Origin origin_ = {"node", "Op"};
};

TEST_F(Contracts, AreInTheSimplestWords) {
  EXPECT_EQ(
      Words({"H // 8 >= 1", "H // 4 == 2 * (H // 8)", "H // 2 == 2 * (H // 4)", "H % 2 == 0"}),
      "(H % 8 == 0)");
  EXPECT_EQ(Words({"H == 1 or min(H, 512) == 1 or H == min(H, 512)"}), "(H <= 512)");
  EXPECT_EQ(Words({"(H + 5) // 16 >= 5", "W * 256 == 256"}), "(H >= 75) and (W == 1)");
  EXPECT_EQ(Words({"(H + 1) // 8 == 4 * ((H + 1) // 32)", "H >= 31"}),
            "((H + 1) % 32 <= 7) and (H >= 31)");
  EXPECT_EQ(Words({"H >= 1", "56 % H == 0"}), "(H in (1, 2, 4, 7, 8, 14, 28, 56))");
  EXPECT_EQ(Words({"H <= 4 or H % 16 == 0"}), "(H <= 4 or H % 16 == 0)");
  EXPECT_EQ(Words({"H + 1 <= W"}), "(W >= H + 1)");
}

TEST_F(Contracts, AdviseTheNearestSizes) {
  EXPECT_EQ(Of({"H % 16 == 0"}).Breaches({{0, 250}}).at(0).help,
            "H must be a multiple of 16; the nearest are 240 and 256");
  EXPECT_EQ(Of({"H <= 512"}).Breaches({{0, 600}}).at(0).help,
            "H must be at most 512; the nearest is 512");
}

TEST_F(Contracts, TidyTheSizesThatTheySettle) {
  EXPECT_EQ(Cat(Of({"H % 16 == 0"}).Tidied(32 * ((h_ + 15) / 16) + (h_ + 3) / 4)),
            "2 * H + H // 4");
}

// The words are read back, and must take exactly the sizes that the nodes' own conditions do.
TEST_F(Contracts, SayExactlyWhatIsRequired) {
  std::mt19937 random(1);
  const auto pick = [&](int count) { return static_cast<int>(random() % count); };
  for (int trial = 0; trial < 150; ++trial) {
    std::vector<std::string> texts;
    for (int count = 1 + pick(3); count > 0; --count) {
      const std::string size = Cat("(H + ", pick(8), ") // ", 1 + pick(4));
      texts.push_back(std::vector{Cat(size, " % ", 2 + pick(3), " == ", pick(2)),
                                  Cat(size, " >= ", pick(9)), Cat("min(", size, ", 20) == ", size),
                                  Cat(size, " == 1 or ", size, " % 2 == 0"),
                                  Cat(size, " != ", pick(9))}[pick(5)]);
    }
    const std::string words = Words(texts);
    const Condition said = words.empty() ? true : Parsed(words);
    for (int64_t size = 0; size < 200; ++size) {
      const auto holds = [&](const Condition& c) {
        return Assigned(c.truth(), {{0, size}}).constant() == 1;
      };
      const bool works = std::all_of(facts_.contract.begin(), facts_.contract.end(),
                                     [&](const Requirement& r) { return holds(r.condition); });
      if (size == 0 && !works) continue;  // That may be left to the assumptions.
      ASSERT_EQ(holds(said), works)
          << words << " at " << size << " for " << testing::PrintToString(texts);
    }
  }
}

TEST_F(Contracts, SearchFindsSizesOrProvesThereAreNone) {
  EXPECT_EQ(Find("H % 32 == 7 and H > 100").values.at(0), 103);
  EXPECT_EQ(Find("H % 32 == 0 and H % 16 != 0").outcome, Search::kNone);
  EXPECT_EQ(Find("H <= 512 and W <= 512 and H + W > 1024").outcome, Search::kNone);
  EXPECT_EQ(Find("H <= 512 and W <= 513 and H + W > 1024").values,
            (Assignment{{0, 512}, {1, 513}}));
}

TEST_F(Contracts, ASetIsGivenUpWhenItsEffortRunsOut) {
  const std::vector<Condition> conditions = {Parsed("H % 32 == 7")};
  int64_t ample = SizeSet::kEffort, scant = 10;  // Fewer than the residues.
  EXPECT_TRUE(SizeSet::Of(conditions, ample).has_value());
  EXPECT_LT(ample, SizeSet::kEffort);
  EXPECT_FALSE(SizeSet::Of(conditions, scant).has_value());
}

TEST_F(Contracts, ABadConditionIsExplained) {
  const auto error = [&](std::string_view text) {
    return std::string(ParseCondition(text, {{"height", h_}}).status().message());
  };
  EXPECT_THAT(error("hieght <= 5"), HasSubstr("did you mean \"height\"?"));
  EXPECT_THAT(error("height = 5"), HasSubstr("an operator is expected at \"= 5\""));
  EXPECT_THAT(error("height not > 5"), HasSubstr("\"in\" is expected at \"> 5\""));
  EXPECT_THAT(error("height <="), HasSubstr("at the end"));
  EXPECT_THAT(error("height + 1"), HasSubstr("compares nothing"));
  EXPECT_THAT(error(std::string(100000, '(')), HasSubstr("nested too deeply"));
}

}  // namespace
}  // namespace frieze
