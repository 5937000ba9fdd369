// Each file in refusals/ is named after an id. Its `check_*` functions must give exactly the errors
// that its comments expect: `// error: ID`, and optionally some of the message.
#include <filesystem>
#include <fstream>

#include "frontend/lowered.h"

namespace avx2cuda::test {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> refusal_inputs() {
  std::vector<fs::path> inputs;
  for (const auto& file : fs::directory_iterator(AVX2CUDA_SOURCE_DIR "/tests/frontend/refusals")) {
    if (file.path().has_extension()) inputs.push_back(file.path());
  }
  std::ranges::sort(inputs);
  return inputs;
}

struct Expectation {
  std::string id;
  std::string words;
  bool is_met = false;
};

std::map<unsigned, Expectation> expectations_in(const fs::path& path) {
  std::map<unsigned, Expectation> expectations;
  std::ifstream input(path);
  unsigned number = 1;
  for (std::string line; std::getline(input, line); ++number) {
    const llvm::StringRef comment = llvm::StringRef(line).split("// error: ").second;
    const auto [id, words] = comment.split(' ');
    if (!id.empty()) expectations[number] = {id.str(), words.str()};
  }
  return expectations;
}

class Refusals : public FrontendTest, public testing::WithParamInterface<fs::path> {};

TEST_P(Refusals, StandAtTheRightLines) {
  frontend::Request request = request_for(GetParam(), {"check_*"});
  request.compiler = {"gcc"};
  if (GetParam().stem() == "openmp-team") request.compiler_flags = {"-fopenmp"};
  const frontend::Result result = lower(request);
  ASSERT_EQ(error, "");
  std::map<unsigned, Expectation> expectations = expectations_in(GetParam());
  for (const ir::Entry& entry : result.program->entries) {
    const bool should_port =
        entry.source_name.find("_port") != std::string::npos || !entry.filler_symbol.empty();
    EXPECT_EQ(entry.function != nullptr, should_port) << entry.source_name;
    for (const ir::Diagnostic& found : entry.diagnostics) {
      SCOPED_TRACE("line " + std::to_string(found.location.line) + ": " + found.message);
      Expectation& expected = expectations[found.location.line];
      EXPECT_EQ(found.location.file, GetParam().string());
      EXPECT_EQ(found.id, expected.id);
      EXPECT_THAT(found.message, testing::HasSubstr(expected.words));
      EXPECT_NE(found.remedy, "");
      expected.is_met = true;
    }
  }
  for (const auto& [line, expected] : expectations) {
    EXPECT_TRUE(expected.is_met) << "no error on line " << line;
    EXPECT_EQ(expected.id, GetParam().stem()) << "line " << line;
  }
}

INSTANTIATE_TEST_SUITE_P(, Refusals, testing::ValuesIn(refusal_inputs()), [](const auto& input) {
  std::string name = input.param.stem();
  std::ranges::replace(name, '-', '_');
  return name;
});

TEST(RefusalIds, EachHasAnInputAndAnEntryInTheDocs) {
  const std::string header = read_project_file("translator/frontend/syntax/refusal.h");
  const std::string docs = read_project_file("docs/diagnostics.md");
  std::set<std::string> ids;
  llvm::StringRef rest = header;
  while (!(rest = rest.split(".id = \"").second).empty()) ids.insert(rest.split('"').first.str());
  std::set<std::string> tested;
  for (const fs::path& input : refusal_inputs()) tested.insert(input.stem());
  EXPECT_EQ(ids, tested);
  for (const std::string& id : ids) EXPECT_THAT(docs, testing::HasSubstr("\n### " + id + "\n"));
}

using CallChain = FrontendTest;

TEST_F(CallChain, LeadsFromTheBlockerToTheChosenFunction) {
  folder.write("inner.h", "int missing(int);\ninline int inner(int x) { return missing(x); }\n");
  folder.write(
      "a.cpp",
      "#include \"inner.h\"\n"
      "namespace ns { template <int N> int middle(int x) { return inner(x) + inner(N); } }\n"
      "int outer(int x) {\n  return ns::middle<2>(x);\n}\n");
  const frontend::Result result = lower(request_for("a.cpp", {"outer"}));
  ASSERT_EQ(error, "");
  ASSERT_EQ(result.program->entries.at(0).diagnostics.size(), 1U);
  const ir::Diagnostic& found = result.program->entries[0].diagnostics[0];
  EXPECT_THAT(std::string(found.location.file), testing::EndsWith("inner.h"));
  EXPECT_EQ(found.location.column, 34U);
  ASSERT_EQ(found.call_chain.size(), 2U);
  EXPECT_EQ(found.call_chain[0].caller, "ns::middle<2>");
  EXPECT_EQ(found.call_chain[0].location.line, 2U);
  EXPECT_EQ(found.call_chain[1].caller, "outer");
  EXPECT_EQ(found.call_chain[1].location.line, 4U);
}

}  // namespace
}  // namespace avx2cuda::test
