#include "tests/cli/program.h"

#include <sys/wait.h>

#include <cstdlib>
#include <fstream>
#include <iterator>

#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"

namespace frieze::cli {

using testing::AllOf;
using testing::Field;
using testing::HasSubstr;

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
  return stream << "status " << outcome.status << "\n" << outcome.out << outcome.err;
}

testing::Matcher<Outcome> Prints(const std::string& part) {
  return AllOf(Field("status", &Outcome::status, 0), Field("out", &Outcome::out, HasSubstr(part)));
}

testing::Matcher<Outcome> Exits(int status, const std::string& part) {
  return AllOf(Field("status", &Outcome::status, status),
               Field("err", &Outcome::err, HasSubstr(part)));
}

std::string Placeholder(const std::string& name, const std::string& dtype,
                        const std::string& dims) {
  std::string shape = dims == "?" ? "unknown_rank: true" : "";
  for (const absl::string_view size : absl::StrSplit(dims, ',', absl::SkipEmpty())) {
    if (size != "?") absl::StrAppendFormat(&shape, "dim { size: %s } ", size);
  }
  return absl::StrFormat(R"(node { name: "%s" op: "Placeholder"
                                   attr { key: "dtype" value { type: DT_%s } }
                                   attr { key: "shape" value { shape { %s } } } })",
                         name, dtype, shape);
}

std::string OpNode(const std::string& name, const std::string& op,
                   const std::vector<std::string>& inputs) {
  std::string edges;
  for (const std::string& input : inputs) absl::StrAppendFormat(&edges, "input: \"%s\" ", input);
  return absl::StrFormat(
      R"(node { name: "%s" op: "%s" %s attr { key: "T" value { type: DT_FLOAT } } })", name, op,
      edges);
}

void Program::SetUp() {
  std::string pattern = testing::TempDir() + "frieze-XXXXXX";
  ASSERT_NE(mkdtemp(pattern.data()), nullptr);
  folder_ = pattern;
  std::filesystem::create_directory_symlink(std::filesystem::absolute("examples"),
                                            Path("examples"));
  const std::string sum = OpNode("sum", "AddV2", {"a", "b"});
  Write("sum.pbtxt", Placeholder("a", "FLOAT", "-1,2") + Placeholder("b", "FLOAT", "-1,2") + sum +
                         OpNode("y", "Neg", {"sum"}));
  Write("clash.pbtxt", Placeholder("a", "FLOAT", "2") + Placeholder("b", "FLOAT", "3") + sum);
  Write("foreign.pbtxt", Placeholder("x", "FLOAT", "2") + OpNode("n", "Neg", {"x"}) +
                             OpNode("y", "Frobnicate", {"n"}));
}

void Program::TearDown() { std::filesystem::remove_all(folder_); }

Outcome Program::Frieze(const std::string& arguments, const std::string& environment) const {
  const std::string command =
      absl::StrFormat("cd '%s' && exec env %s '%s' >.out 2>.err %s", folder_.string(), environment,
                      FRIEZE_PROGRAM, arguments);
  const int status = std::system(command.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status), Read(".out"), Read(".err")};
}

void Program::Write(const std::string& name, const std::string& bytes) const {
  std::ofstream(Path(name), std::ios::binary) << bytes;
}

std::string Program::Read(const std::string& name) const {
  std::ifstream file(Path(name), std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

}  // namespace frieze::cli
