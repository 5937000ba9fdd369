// Times the ports of samples/programs against the originals on all cores, and compares results.
// Usage: programs_bench [transformer|sgemm|search|kmeans|dynamics]...
#include <cstdio>
#include <deque>
#include <random>
#include <span>
#include <string>

#include "dynamics/dynamics.h"
#include "forward_cuda.h"
#include "kmeans_cuda.h"
#include "neighbours/neighbours.h"
#include "search_cuda.h"
#include "sgemm/sgemm.h"
#include "sgemm_cuda.h"
#include "simulate_cuda.h"
#include "timing.h"
#include "transformer/transformer.h"

namespace bench {
namespace {

using Floats = std::vector<float>;

constexpr int kRounds = 5;

Floats random_floats(std::size_t count, unsigned seed) {
  std::minstd_rand random(seed);
  Floats values(count);
  for (float& value : values) value = std::uniform_real_distribution<float>(-1, 1)(random);
  return values;
}

class Mirror {
 public:
  template <class T>
  explicit Mirror(const std::vector<T>& data) : data_(data.data()) {
    avx2cuda_mirror(data_, data.size() * sizeof(T));
  }
  Mirror(const Mirror&) = delete;
  Mirror& operator=(const Mirror&) = delete;
  ~Mirror() { avx2cuda_unmirror(data_); }

 private:
  const void* data_;
};

struct Result {
  Times times;
  bool is_same;
  std::string remark{};
};

// The shape of TinyLlama, with 1.1 B parameters.
constexpr Config kConfig = {2048, 5632, 22, 32, 4, 32000, 512};
constexpr int kKeyDim = kConfig.dim / kConfig.heads * kConfig.kv_heads;

struct Weights {
  Weights() {
    const int dim = kConfig.dim;
    const int hidden = kConfig.hidden_dim;
    for (int layer = 0; layer < kConfig.layers; ++layer) {
      layers.push_back({gain(), gain(), matrix(dim, dim), matrix(kKeyDim, dim),
                        matrix(kKeyDim, dim), matrix(dim, dim), matrix(hidden, dim),
                        matrix(hidden, dim), matrix(dim, hidden)});
    }
    model = {kConfig, matrix(kConfig.vocabulary, dim), matrix(kConfig.vocabulary, dim),
             layers.data(), gain()};
  }

  const float* gain() {
    mirrors.emplace_back(gains.emplace_back(random_floats(kConfig.dim, gains.size() + 1)));
    return gains.back().data();
  }

  const Block* matrix(int rows, int columns) {
    constexpr std::uint16_t kSmallHalf = 0x0c00;
    std::vector<Block>& blocks = matrices.emplace_back(std::size_t{1} * rows * columns / BLOCK);
#pragma omp parallel for
    for (int row = 0; row < rows; ++row) {
      std::minstd_rand random((matrices.size() << 16) + row);
      for (Block& block : std::span(blocks).subspan(row * columns / BLOCK, columns / BLOCK)) {
        block.scale = kSmallHalf + (random() % 1024);
        for (std::int8_t& value : block.values)
          value = static_cast<std::int8_t>((random() % 255) - 127);
      }
    }
    mirrors.emplace_back(blocks);
    bytes += blocks.size() * sizeof(Block);
    return blocks.data();
  }

  std::deque<Floats> gains;
  std::deque<std::vector<Block>> matrices;
  std::deque<Mirror> mirrors;
  std::vector<Layer> layers;
  Model model{};
  std::size_t bytes = 0;
};

// Picks the likeliest token each time.
struct Generation {
  static constexpr int kTokens = 64;
  static constexpr int kCache = kConfig.layers * kConfig.context * kKeyDim;

  float* array(int count) { return arrays.emplace_back(count).data(); }

  void run(decltype(transformer_forward) forward, const Model& model) {
    for (int position = 0, token = 1; position < kTokens; ++position) {
      forward(&model, &state, token, position);
      token = static_cast<int>(std::ranges::max_element(logits) - logits.begin());
    }
  }

  std::deque<Floats> arrays;
  Floats logits = Floats(kConfig.vocabulary);
  std::vector<Block> quantised = std::vector<Block>(kConfig.hidden_dim / BLOCK);
  State state = {.x = array(kConfig.dim),
                 .normed = array(kConfig.dim),
                 .branch = array(kConfig.dim),
                 .gate = array(kConfig.hidden_dim),
                 .up = array(kConfig.hidden_dim),
                 .query = array(kConfig.dim),
                 .scores = array(kConfig.heads * kConfig.context),
                 .keys = array(kCache),
                 .values = array(kCache),
                 .logits = logits.data(),
                 .quantised = quantised.data()};
};

double peak_bytes_per_us() {
  int kilohertz = 0;
  int bits = 0;
  check(cudaDeviceGetAttribute(&kilohertz, cudaDevAttrMemoryClockRate, 0));
  check(cudaDeviceGetAttribute(&bits, cudaDevAttrGlobalMemoryBusWidth, 0));
  return 2e-3 * kilohertz * bits / 8;
}

Result transformer() {
  const Weights weights;
  Generation wanted;
  Generation found;
  std::deque<Mirror> mirrors(found.arrays.begin(), found.arrays.end());
  mirrors.emplace_back(found.quantised);
  Times times = time_both([&] { wanted.run(transformer_forward, weights.model); },
                          [&] { found.run(transformer_forward_cuda, weights.model); }, 3);
  times = {times.baseline / Generation::kTokens, times.port / Generation::kTokens};
  const std::size_t embedding = std::size_t{1} * kConfig.vocabulary * kConfig.dim / BLOCK;
  const auto bytes = static_cast<double>(weights.bytes - (embedding * sizeof(Block)));
  const auto share = static_cast<int>(100 * bytes / times.port / peak_bytes_per_us());
  return {times, found.logits == wanted.logits,
          "for each token; " + std::to_string(share) + "% of the peak bandwidth"};
}

Result matrix_product() {
  constexpr int kSide = 4096;
  const Floats a = random_floats(std::size_t{kSide} * kSide, 1);
  const Floats b = random_floats(a.size(), 2);
  Floats wanted(a.size());
  Floats found(a.size());
  const auto run = [&](decltype(sgemm) function, Floats& c) {
    function(kSide, kSide, kSide, 1, a.data(), kSide, b.data(), kSide, 0, c.data(), kSide);
  };
  const Times times =
      time_both([&] { run(sgemm, wanted); }, [&] { run(sgemm_cuda, found); }, kRounds);
  return {times, found == wanted};
}

struct Cloud {
  static constexpr std::size_t kCount = 500'000;
  static constexpr std::size_t kDim = 128;
  static constexpr std::size_t kQueries = 256;

  Floats data = random_floats(kCount * kDim, 1);
  Mirror mirror{data};
  neighbours::Points points{data.data(), kCount, kDim};
  Floats queries = random_floats(kQueries * kDim, 2);
};

Result search() {
  constexpr std::size_t kBest = 10;
  const Cloud cloud;
  const neighbours::Points queries{cloud.queries.data(), Cloud::kQueries, Cloud::kDim};
  std::vector distances(2, Floats(Cloud::kQueries * kBest));
  std::vector labels(2, std::vector<std::int64_t>(Cloud::kQueries * kBest));
  const auto run = [&](decltype(neighbours::search) function, int side) {
    function(cloud.points, queries, kBest, distances[side].data(), labels[side].data());
  };
  const Times times = time_both([&] { run(neighbours::search, 0); },
                                [&] { run(neighbours::search_cuda, 1); }, kRounds);
  return {times, distances[0] == distances[1] && labels[0] == labels[1]};
}

Result kmeans() {
  const Cloud cloud;
  std::vector centres(2, cloud.queries);
  double errors[2] = {};
  const auto run = [&](decltype(neighbours::kmeans_step) function, int side) {
    errors[side] = function(cloud.points, centres[side].data(), Cloud::kQueries);
  };
  const Times times = time_both([&] { run(neighbours::kmeans_step, 0); },
                                [&] { run(neighbours::kmeans_step_cuda, 1); }, kRounds);
  return {times, centres[0] == centres[1] && errors[0] == errors[1]};
}

Result dynamics() {
  constexpr int kSide = 40;
  constexpr int kAtoms = kSide * kSide * kSide;
  constexpr float kSpacing = 1.1F;
  std::vector<Floats> start;
  for (unsigned seed = 1; seed <= 6; ++seed) start.push_back(random_floats(kAtoms, seed));
  for (int i = 0; i < kAtoms; ++i) {
    for (int axis = 0, rest = i; axis < 3; ++axis, rest /= kSide)
      start[axis][i] = (kSpacing * static_cast<float>(rest % kSide)) + (0.05F * start[axis][i]);
  }
  std::vector arrays(2, start);
  double energies[2] = {};
  const auto run = [&](decltype(simulate) function, int side) {
    std::vector<Floats>& own = arrays[side];
    Atoms atoms = {kAtoms,        kSide * kSpacing, own[0].data(), own[1].data(),
                   own[2].data(), own[3].data(),    own[4].data(), own[5].data()};
    const Settings settings = {0.005F, 2.5F, 0.3F, 20};
    energies[side] = function(&atoms, &settings, 100);
  };
  const Times times = time_both([&] { run(simulate, 0); }, [&] { run(simulate_cuda, 1); }, kRounds);
  return {times, arrays[0] == arrays[1] && energies[0] == energies[1]};
}

struct Program {
  const char* name;
  Result (*run)();
  double target;
};

constexpr Program kPrograms[] = {{"transformer", transformer, 4},
                                 {"sgemm", matrix_product, 5},
                                 {"search", search, 15},
                                 {"kmeans", kmeans, 15},
                                 {"dynamics", dynamics, 10}};

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  const std::vector<std::string> chosen(argv + 1, argv + argc);
  int threads = 0;
#pragma omp parallel reduction(+ : threads)
  ++threads;
  std::printf("| Program | %d cores, ms | Port, ms | Speed-up | Target | Verdict |\n", threads);
  std::puts("| --- | --- | --- | --- | --- | --- |");
  int status = 0;
  for (const auto& [name, run, target] : bench::kPrograms) {
    if (!chosen.empty() && std::ranges::count(chosen, name) == 0) continue;
    const auto [times, is_same, remark] = run();
    const double gain = times.baseline / times.port;
    const char* verdict = gain >= target ? "met" : "missed";
    std::printf("| %s%s%s | %.2f | %.2f | %.2f× | %g× | %s |\n", name, remark.empty() ? "" : ", ",
                remark.c_str(), times.baseline / 1000, times.port / 1000, gain, target,
                is_same ? verdict : "DIFFERENT");
    std::fflush(stdout);
    if (!is_same || gain < target) status = 1;
  }
  return status;
}
