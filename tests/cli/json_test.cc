#include <nlohmann/json.hpp>
#include <string>

#include "tests/cli/program.h"

namespace frieze::cli {
namespace {

using nlohmann::json;

class Json : public Program {
 protected:
  json Ask(const std::string& arguments) const {
    return json::parse(Frieze(arguments + " --json").out);
  }
};

TEST_F(Json, OfCheck) {
  EXPECT_EQ(Ask("check foreign.pbtxt -o n"), json::parse(R"({
    "ok": true, "complete": true,
    "inputs": [{"name": "x", "kind": "tensor", "dtype": "float32", "shape": [2]}],
    "outputs": [{"name": "n", "kind": "tensor", "dtype": "float32", "shape": [2]}],
    "contract": [], "value_contract": [], "assumptions": [],
    "data_dependent": [], "unchecked": [], "diagnostics": [],
    "batching": {"batchable": false, "reason": "input \"x\" has no open first size"}
  })"));
  EXPECT_EQ(Ask("check sum.pbtxt --shape a=N,2")["inputs"][0]["shape"], json::parse(R"(["N", 2])"));
  EXPECT_EQ(Ask("check sum.pbtxt --all")["tensors"].size(), 4);
  EXPECT_EQ(Ask("check foreign.pbtxt")["outputs"][0]["shape"], nullptr);
}

TEST_F(Json, OfInspectAndOps) {
  json model = Ask("inspect foreign.pbtxt");
  EXPECT_EQ(model["ops"]["Neg"], 1);
  EXPECT_EQ(model["unsupported"],
            json::parse(R"([{"op": "Frobnicate", "nodes": 1, "first_node": "y"}])"));
  EXPECT_THAT(Ask("ops")["tensorflow"].get<std::vector<std::string>>(), testing::Contains("Max"));
}

TEST_F(Json, OfRun) {
  EXPECT_EQ(Ask("run foreign.pbtxt -o n -i '[1.5, inf]'")["outputs"], json::parse(R"([
    {"name": "n", "kind": "tensor", "dtype": "float32", "shape": [2], "values": [-1.5, "-inf"]}
  ])"));
}

TEST_F(Json, OfBench) {
  json report = Ask("bench sum.pbtxt --random --threads 1 --runs 5 --profile");
  EXPECT_EQ(report["threads"], 1);
  EXPECT_EQ(report["runs"], 5);
  for (const char* key : {"load_ms", "first_run_ms", "median_ms", "peak_rss_mb"}) {
    EXPECT_GT(report[key].get<double>(), 0) << key;
  }
  EXPECT_EQ(report["nodes"].back()["shape"], json::parse("[1, 2]"));
  EXPECT_FALSE(report["ops"].empty());
}

TEST_F(Json, OfAProfileCountsFlops) {
  Write("dot.pbtxt", Placeholder("a", "FLOAT", "3,5") + Placeholder("b", "FLOAT", "5,7") +
                         OpNode("y", "MatMul", {"a", "b"}));
  json report = Ask("bench dot.pbtxt --random --runs 2 --profile");
  for (json time : {report["nodes"][0], report["ops"][0]}) {
    EXPECT_EQ(time["flops"], 2 * 3 * 5 * 7);
    EXPECT_DOUBLE_EQ(time["gflops"].get<double>(), 210 / time["ms"].get<double>() / 1e6);
  }
}

TEST_F(Json, OfATrace) {
  Write("odd.pbtxt", Placeholder("a", "FLOAT", "3,3") + OpNode("dot", "MatMul", {"a", "a"}) +
                         OpNode(R"(\"}]</script>\n)", "Softmax", {"dot"}));
  EXPECT_THAT(Frieze("bench odd.pbtxt --random --runs 2 --trace t.json"), Prints("t.json"));
  json events = json::parse(Read("t.json"))["traceEvents"];
  ASSERT_EQ(events.size(), 2);
  EXPECT_EQ(events[0]["ph"], "X");
  EXPECT_EQ(events[0]["cat"], "MatMul");
  EXPECT_EQ(events[1]["name"], "\"}]</script>\n");
  EXPECT_EQ(events[1]["ts"], events[0]["dur"]);

  Write("t.json", "old");
  EXPECT_THAT(Frieze("bench foreign.pbtxt --random --trace t.json"), Exits(3, "Frobnicate"));
  EXPECT_EQ(Read("t.json"), "old");
  EXPECT_THAT(Frieze("bench sum.pbtxt --random --trace sum.pbtxt"), Exits(2, "overwrite"));
  EXPECT_THAT(Frieze("bench sum.pbtxt --random --runs 1 --trace no/t.json"), Exits(2, "no/t.json"));
}

TEST_F(Json, OfBenchNamesTheInstructionSet) {
  const auto bench = [&](const std::string& cap) {
    return Frieze("bench sum.pbtxt --random --runs 1 --json", "FRIEZE_MAX_ISA=" + cap);
  };
  EXPECT_THAT(bench("sse9"), Exits(2, "FRIEZE_MAX_ISA is \"sse9\", but must be avx512, avx2"));
  EXPECT_EQ(json::parse(bench("").out)["isa"], json::parse(bench("avx512").out)["isa"]);
  EXPECT_THAT(json::parse(bench("neon").out)["isa"], testing::AnyOf("neon", "portable"));
}

TEST_F(Json, OfAnyFailure) {
  const struct {
    const char *arguments, *code;
  } cases[] = {
      {"frob", "wrong-call"},
      {"run sum.pbtxt --threads many", "wrong-call"},
      {"inspect absent", "wrong-call"},
      {"check clash.pbtxt", "conflict"},
      {"run clash.pbtxt -i 'a=[1,2]' -i 'b=[1,2,3]'", "conflict"},
      {"run sum.pbtxt", "invalid-input"},
      {"check foreign.pbtxt", "unsupported"},
      {"bench foreign.pbtxt --random", "unsupported"},
      {"run sum.pbtxt --random --timeout 0s", "deadline"},
  };
  for (const auto& [arguments, code] : cases) {
    const Outcome outcome = Frieze(std::string(arguments) + " --json");
    json report = json::parse(outcome.out);
    EXPECT_EQ(report["ok"], false) << arguments;
    EXPECT_EQ(report["diagnostics"][0]["code"], code) << arguments;
    EXPECT_THAT(outcome.err, testing::StartsWith("error: ")) << arguments;
  }
}

TEST_F(Json, HoldsAnyName) {
  const std::string name = R"(\"\033\377\303\251)";
  Write("m", Placeholder(name, "FLOAT", "1") + OpNode("y", "Neg", {name}));
  EXPECT_EQ(Ask("check m")["inputs"][0]["name"], "\"\033\uFFFD\u00E9");
}

}  // namespace
}  // namespace frieze::cli
