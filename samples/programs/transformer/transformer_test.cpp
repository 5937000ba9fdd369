#include "transformer.h"

#include <deque>

#include "forward_cuda.h"
#include "program_test.h"

extern "C" void quantise(Block* out, const float* in, int n);

namespace avx2cuda::test {
namespace {

constexpr Config kConfig = {64, 96, 2, 4, 2, 48, 8};

// Random weights, and the state of one run.
class Instance {
 public:
  Instance() {
    const auto [dim, hidden_dim, layers, heads, kv_heads, vocabulary, context] = kConfig;
    const int kv_dim = dim / heads * kv_heads;
    for (int layer = 0; layer < layers; ++layer) {
      layers_.push_back({floats(dim), floats(dim), blocks(dim * dim), blocks(kv_dim * dim),
                         blocks(kv_dim * dim), blocks(dim * dim), blocks(hidden_dim * dim),
                         blocks(hidden_dim * dim), blocks(dim * hidden_dim)});
    }
    model = {kConfig, blocks(vocabulary * dim), blocks(vocabulary * dim), layers_.data(),
             floats(dim)};
    const int cache = layers * context * kv_dim;
    state = {floats(dim),
             floats(dim),
             floats(dim),
             floats(hidden_dim),
             floats(hidden_dim),
             floats(dim),
             floats(heads * context),
             floats(cache),
             floats(cache),
             floats(vocabulary),
             blocks(hidden_dim)};
  }

  Model model{};
  State state{};
  std::deque<Floats> all_floats;
  std::deque<std::vector<Block>> all_blocks;

 private:
  float* floats(int count) { return all_floats.emplace_back(random_floats(count, ++seed_)).data(); }

  Block* blocks(int count) {
    Block* made = all_blocks.emplace_back(count / BLOCK).data();
    quantise(made, random_floats(count, ++seed_).data(), count);
    return made;
  }

  std::vector<Layer> layers_;
  unsigned seed_ = 0;
};

TEST(Transformer, MirroredWeightsGiveTheSameTokens) {
  Instance wanted;
  Instance found;
  for (auto& blocks : found.all_blocks)
    avx2cuda_mirror(blocks.data(), blocks.size() * sizeof(Block));
  for (int position = 0; position < 3; ++position) {
    transformer_forward(&wanted.model, &wanted.state, 7 * position, position);
    transformer_forward_cuda(&found.model, &found.state, 7 * position, position);
    EXPECT_TRUE(found.all_floats == wanted.all_floats);
    EXPECT_THAT(last_trace_line(), testing::HasSubstr(R"("fallbacks": [])"));
    EXPECT_GE(traced("max_groups"), kConfig.hidden_dim);
  }
  for (auto& blocks : found.all_blocks) avx2cuda_unmirror(blocks.data());
}

}  // namespace
}  // namespace avx2cuda::test
