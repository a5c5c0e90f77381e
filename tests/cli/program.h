// Running the program as a user does.

#ifndef FRIEZE_TESTS_CLI_PROGRAM_H_
#define FRIEZE_TESTS_CLI_PROGRAM_H_

#include <filesystem>
#include <ostream>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace frieze::cli {

struct Outcome {
  int status = 0;  // Minus the signal, if one ended it.
  std::string out = {};
  std::string err = {};
};
std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

// It succeeds, and its standard output has `part`.
testing::Matcher<Outcome> Prints(const std::string& part);
// It exits with `status`, and its standard error has `part`.
testing::Matcher<Outcome> Exits(int status, const std::string& part);

// Nodes of a text GraphDef. `dims` is as "-1,2", or "?" for any rank. An op's dtype is float32.
std::string Placeholder(const std::string& name, const std::string& dtype, const std::string& dims);
std::string OpNode(const std::string& name, const std::string& op,
                   const std::vector<std::string>& inputs);

// The program runs in a folder of the test's own, which has examples/ and these models:
//   sum.pbtxt      sum = a + b and y = -sum, of two float32[?, 2]
//   clash.pbtxt    sum = a + b, of float32[2] and float32[3]
//   foreign.pbtxt  y = Frobnicate(n) and n = -x, of a float32[2]
class Program : public testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override;

  // `arguments` are read by the shell, as is `environment`: "NAME=VALUE".
  Outcome Frieze(const std::string& arguments, const std::string& environment = "") const;

  std::filesystem::path Path(const std::string& name) const { return folder_ / name; }
  void Write(const std::string& name, const std::string& bytes) const;
  std::string Read(const std::string& name) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace frieze::cli

#endif  // FRIEZE_TESTS_CLI_PROGRAM_H_
