// `scan` on seeded mutations of our own sources must answer, whatever it answers.
#include <gmock/gmock.h>

#include <cctype>
#include <cstdlib>
#include <filesystem>
#include <random>

#include "frontend/lowered.h"

namespace avx2cuda::test {
namespace {

using Tokens = std::vector<std::string>;

bool is_word_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

// Words, and single characters between them. Together they are the text.
Tokens split_tokens(const std::string& text) {
  Tokens tokens;
  for (const char c : text) {
    if (tokens.empty() || !is_word_character(c) || !is_word_character(tokens.back()[0])) {
      tokens.emplace_back();
    }
    tokens.back() += c;
  }
  return tokens;
}

// Most changes leave a program that compiles, since the others only test Clang.
class Mutator {
 public:
  explicit Mutator(unsigned seed) : random_(seed) {}

  std::string mutate(const std::string& text) {
    Tokens tokens = split_tokens(text);
    for (int changes = 0; changes < 2;)
      changes += static_cast<int>(change(tokens, below(tokens.size())));
    std::string result;
    for (const std::string& token : tokens) result += token;
    return result;
  }

 private:
  std::size_t below(std::size_t limit) { return random_() % limit; }

  bool change(Tokens& tokens, std::size_t at) {
    static const std::vector<Tokens> kAlikes = {
        {"+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", "<", "==", "&&", ","},
        {"int", "unsigned", "short", "char", "long", "float", "double", "__int128", "long double"},
        {"break", "continue", "return"},
        {"if", "while", "switch"},
        {"const", "static", "volatile", ""}};
    static const Tokens kNumbers = {"0", "1", "3", "64", "255", "2147483647", "4294967296", "-1"};
    std::string& token = tokens[at];
    const bool is_spaced =
        at != 0 && tokens[at - 1] == " " && at + 1 < tokens.size() && tokens[at + 1] == " ";
    if (std::ranges::all_of(token, [](char c) { return c >= '0' && c <= '9'; })) {
      token = kNumbers[below(kNumbers.size())];
      return true;
    }
    for (const Tokens& alike : kAlikes) {
      if (std::ranges::count(alike, token) == 0 || !(is_spaced || token.size() > 1)) continue;
      token = alike[below(alike.size())];
      return true;
    }
    const std::string& neighbour = tokens[at - std::min(at, below(30))];
    if (token.size() == 1 && neighbour.size() == 1 && std::islower(token[0] & 0x7f) != 0 &&
        std::islower(neighbour[0] & 0x7f) != 0 && token != neighbour) {
      token = neighbour;
      return true;
    }
    if (below(200) != 0) return false;
    token.clear();
    return true;
  }

  std::mt19937 random_;
};

struct Victim {
  const char* path;
  int mutants;  // Fewer of those that are slow to parse.
};

constexpr Victim kVictims[] = {{"tests/frontend/kernels/c_rules.c", 40},
                               {"tests/frontend/kernels/cxx_rules.cpp", 2},
                               {"tests/frontend/refusals/kept-address.cpp", 30},
                               {"tests/frontend/refusals/indirect-call.c", 30},
                               {"tests/frontend/refusals/unsupported-type.cpp", 30},
                               {"tests/language/kernels/memory.c", 10},
                               {"samples/dot/dot.cpp", 20},
                               {"samples/inverse4x4/inverse.cpp", 10},
                               {"samples/stencil/stencil.cpp", 20},
                               {"samples/transpose/transpose.cpp", 20}};

class Mutations : public testing::TestWithParam<Victim> {};

TEST_P(Mutations, NeverCrashScan) {
  const std::filesystem::path path = std::filesystem::path(AVX2CUDA_SOURCE_DIR) / GetParam().path;
  const std::string original = read_project_file(path);
  ASSERT_NE(original, "");

  // For a longer search, set another seed.
  const char* seed = std::getenv("AVX2CUDA_TEST_SEED");
  Mutator mutator(seed != nullptr ? std::stoul(seed) : 1);
  const Workspace folder;
  std::vector<std::string> command = {"scan", "--function", "*"};
  for (int i = 0; i < GetParam().mutants; ++i) {
    command.push_back("mutant" + std::to_string(i) + path.extension().string());
    folder.write(command.back(), mutator.mutate(original));
  }
  command.insert(command.end(), {"--", "-I" + path.parent_path().string(), "-std=gnu++20"});
  if (path.extension() == ".c") command.pop_back();
  const Outcome outcome = folder.tool(command);
  EXPECT_THAT(outcome.status, testing::AnyOf(0, 2))
      << outcome.err.substr(outcome.err.size() - std::min<std::size_t>(outcome.err.size(), 4000));
  EXPECT_THAT(outcome.out, testing::HasSubstr(" functions in "));
}

INSTANTIATE_TEST_SUITE_P(, Mutations, testing::ValuesIn(kVictims), [](const auto& victim) {
  std::string name = std::filesystem::path(victim.param.path).stem();
  std::erase(name, '-');
  return name;
});

}  // namespace
}  // namespace avx2cuda::test
