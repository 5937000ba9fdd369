// What generated code needs for loops that carry a few integers modulo a constant, as Adler's sums
// are. It takes a leaf of iterations to map them by s -> A s + t, with one A for all leaves. Runs
// from zero and from unit states give t and A, and a scan gives the state in which each leaf
// begins. Every leaf then runs from there. Unless each ends where the next begins, one group runs
// the whole loop.
//
// The body has:
//
//   cells, modulus                                   how many integers, and below what
//   least_leaf                                       iterations
//   void start(int64_t, uint64_t* state) const;
//   void operator()(int64_t i, uint64_t* state) const;   a later run overwrites all that it stores
//   void finish(int64_t, uint64_t* state) const;     touches only the frame
#pragma once

#include <avx2cuda/carry/pass.h>

namespace avx2cuda {
namespace detail {
inline namespace AVX2CUDA_BACKEND {

template <class Body>
struct Residues {
  static constexpr int kCells = Body::cells;
  struct Vector {
    std::uint32_t at[kCells];
  };
  struct Matrix {
    Vector columns[kCells];
  };

  static AVX2CUDA_DEVICE Vector of(const std::uint64_t (&state)[kCells]) {
    Vector own;
    repeat<kCells, true>([&](int k) AVX2CUDA_INLINED {
      own.at[k] = static_cast<std::uint32_t>(state[k] % Body::modulus);
    });
    return own;
  }

  // A s + t.
  static AVX2CUDA_DEVICE Vector mapped(const Matrix& a, const Vector& s, const Vector& t) {
    std::uint64_t sums[kCells];
    repeat<kCells, true>([&](int row) AVX2CUDA_INLINED {
      sums[row] = t.at[row];
      repeat<kCells, true>([&](int k) AVX2CUDA_INLINED {
        const std::uint64_t product = std::uint64_t{a.columns[k].at[row]} * s.at[k];
        sums[row] += Body::modulus >> 30 != 0 ? product % Body::modulus : product;
      });
    });
    return of(sums);
  }

  static AVX2CUDA_DEVICE Matrix squared(const Matrix& a) {
    Matrix square;
    repeat<kCells, true>([&](int k)
                             AVX2CUDA_INLINED { square.columns[k] = mapped(a, a.columns[k], {}); });
    return square;
  }
};

template <class Body>
struct ResiduePass : BodyPass<Body> {
  using Math = Residues<Body>;
  using Vector = typename Math::Vector;
  static constexpr int kCells = Body::cells;
  static constexpr int kFamilyBits = 4;
  static constexpr int kFamily = 1 << kFamilyBits;
  static constexpr bool loads_in_loop = true;

  struct Header {
    Vector from_units[kCells + 1];  // Of the first leaf; the last is from zero.
    Vector start;
    std::uint64_t end[kCells];
    int has_failed;
  };

  AVX2CUDA_DEVICE void run(std::int64_t leaf, std::uint64_t* state) const {
    const Body& body = this->entered();
    const std::int64_t end = count - leaf * size < size ? count : (leaf + 1) * size;
    AVX2CUDA_PARTLY_UNROLLED
    for (std::int64_t i = leaf * size; i < end; ++i) body(i, state);
  }

  Header* header;
  Vector* nodes;  // One for each leaf, and then those of each higher level.
  std::int64_t count;
  std::int64_t size;
  std::int64_t leaves;
};

// The last leaf's own map is of no use, so its group is the first of those that probe.
template <class Body>
struct GuessingPass : ResiduePass<Body> {
  AVX2CUDA_DEVICE void operator()(std::int64_t group) const {
    const std::int64_t unit = group - (this->leaves - 1);
    std::uint64_t state[Body::cells];
    repeat<Body::cells, true>([&](int k) AVX2CUDA_INLINED { state[k] = k == unit ? 1 : 0; });
    this->run(unit < 0 ? group : 0, state);
    if (Body::G::lane() != 0) return;
    (unit < 0 ? this->nodes[group] : this->header->from_units[unit]) = Residues<Body>::of(state);
  }
};

template <class Body>
struct OpeningResidues : ResiduePass<Body> {
  AVX2CUDA_DEVICE void operator()(std::int64_t /*group*/) const {
    std::uint64_t state[Body::cells];
    this->entered().start(0, state);
    if (Body::G::lane() != 0) return;
    this->header->start = Residues<Body>::of(state);
    this->header->has_failed = 0;
    this->nodes[this->leaves - 1] = {};
  }
};

// Going up, a thread joins a family of nodes. Going down, it gives each the state in which it
// begins.
template <class Body>
struct FamilyPass {
  using G = Group<1>;
  using Whole = ResiduePass<Body>;
  using Math = Residues<Body>;
  using Vector = typename Math::Vector;

  AVX2CUDA_DEVICE void operator()(std::int64_t family) const {
    typename Math::Matrix a;
    repeat<Body::cells, true>([&](int column) AVX2CUDA_INLINED {
      std::uint64_t change[Body::cells];
      repeat<Body::cells, true>([&](int k) AVX2CUDA_INLINED {
        change[k] = Body::modulus + header->from_units[column].at[k] -
                    header->from_units[Body::cells].at[k];
      });
      a.columns[column] = Math::of(change);
    });
    AVX2CUDA_ROLLED
    for (int k = 0; k < level * Whole::kFamilyBits; ++k) a = Math::squared(a);
    Vector own[Whole::kFamily];
    const std::int64_t first = family * Whole::kFamily;
    repeat<Whole::kFamily, true>(
        [&](int k) AVX2CUDA_INLINED { own[k] = first + k < count ? nodes[first + k] : Vector{}; });
    Vector running = goes_down ? above[family] : Vector{};
    repeat<Whole::kFamily, true>([&](int k) AVX2CUDA_INLINED {
      if (goes_down && first + k < count) nodes[first + k] = running;
      running = Math::mapped(a, running, own[k]);
    });
    if (!goes_down) above[family] = running;
  }

  const typename Whole::Header* header;
  Vector* nodes;
  Vector* above;
  std::int64_t count;
  int level;
  bool goes_down;
};

template <class Body>
struct ProvingPass : ResiduePass<Body> {
  AVX2CUDA_DEVICE void operator()(std::int64_t leaf) const {
    std::uint64_t state[Body::cells];
    repeat<Body::cells, true>([&](int k) AVX2CUDA_INLINED { state[k] = this->nodes[leaf].at[k]; });
    if (leaf == 0) this->entered().start(0, state);
    this->run(leaf, state);
    if (Body::G::lane() != 0) return;
    repeat<Body::cells, true>([&](int k) AVX2CUDA_INLINED {
      if (leaf + 1 == this->leaves) {
        this->header->end[k] = state[k];
      } else if (state[k] != this->nodes[leaf + 1].at[k]) {
        this->header->has_failed = 1;
      }
    });
  }
};

template <class Body>
struct ClosingResidues : ResiduePass<Body> {
  AVX2CUDA_DEVICE void operator()(std::int64_t /*group*/) const {
    const Body& body = this->entered();
    std::uint64_t state[Body::cells];
    if (this->leaves > 1 && this->header->has_failed == 0) {
      repeat<Body::cells, true>([&](int k) AVX2CUDA_INLINED { state[k] = this->header->end[k]; });
    } else {
      body.start(0, state);
      AVX2CUDA_ROLLED
      for (std::int64_t i = 0; i < this->count; ++i) body(i, state);
    }
    body.finish(0, state);
  }
};

}  // namespace AVX2CUDA_BACKEND
}  // namespace detail

inline namespace AVX2CUDA_BACKEND {

struct ResidueRunner {
  static constexpr std::size_t kMostRoom = detail::kFewScratchBytes;
  static constexpr bool kSteersItself = false;

  AVX2CUDA_EITHER_SIDE(Body, class Passes)
  static void run(const Body& body, std::int64_t count, void* scratch, std::size_t /*room*/,
                  const Passes& passes) {
    using Whole = detail::ResiduePass<Body>;
    // They fill a large GPU, and their nodes fit the least room.
    constexpr std::int64_t kMostLeaves = std::int64_t{1} << (Body::cells > 2 ? 17 : 18);
    const std::int64_t even = detail::parts_of(count, kMostLeaves);
    const std::int64_t size =
        detail::parts_of(even > 0 ? even : 1, Body::least_leaf) * Body::least_leaf;
    auto* const header = static_cast<typename Whole::Header*>(scratch);
    const Whole whole{{body}, header, reinterpret_cast<typename Whole::Vector*>(header + 1),
                      count,  size,   detail::parts_of(count, size)};
    if (whole.leaves > 1) {
      passes(detail::OpeningResidues<Body>{whole}, 1);
      passes(detail::GuessingPass<Body>{whole}, whole.leaves + Body::cells);
      detail::FamilyPass<Body> levels[8] = {{header, whole.nodes, nullptr, whole.leaves, 0, false}};
      int top = 0;
      for (; levels[top].count > Whole::kFamily; ++top) {
        levels[top].above = levels[top].nodes + levels[top].count;
        levels[top + 1] = {header,  levels[top].above,
                           nullptr, detail::parts_of(levels[top].count, Whole::kFamily),
                           top + 1, false};
      }
      levels[top].above = &header->start;
      for (int step = 0; step <= 2 * top; ++step) {
        auto level = levels[step < top ? step : 2 * top - step];
        level.goes_down = step >= top;
        passes(level, detail::parts_of(level.count, Whole::kFamily));
      }
      passes(detail::ProvingPass<Body>{whole}, whole.leaves);
    }
    passes(detail::ClosingResidues<Body>{whole}, 1);
  }
};

}  // namespace AVX2CUDA_BACKEND
}  // namespace avx2cuda
