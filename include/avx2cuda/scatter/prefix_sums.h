// Turns counts into places.
#pragma once

#include <avx2cuda/scatter/warp.h>

namespace avx2cuda::detail {
inline namespace AVX2CUDA_BACKEND {

// A table of counts, in the order of its columns. Each becomes the sum of those before it.
template <class Single, class T>
struct PrefixSums {
  static constexpr std::int64_t kPerWarp = 256;
  static constexpr int kLevels = 4;

  // It takes so many numbers of scratch memory.
  static AVX2CUDA_HOST_DEVICE constexpr std::int64_t extra_for(std::int64_t count) {
    return count / (kPerWarp - 1) + kLevels + 1;
  }

  // Leaves the total in extra[0].
  AVX2CUDA_EITHER_SIDE(Passes)
  static void run(T* table, unsigned rows, unsigned columns, T* extra, const Passes& passes) {
    Level levels[kLevels];
    int top = 0;
    T* next = extra + 1;
    for (Level level{table, rows, columns, nullptr, false};;
         level = {level.sums, 1, level.warps(), nullptr, false}) {
      level.sums = level.warps() == 1 ? extra : next;
      next += level.warps();
      levels[top] = level;
      if (level.warps() == 1) break;
      ++top;
    }
    for (int step = 0; step <= 2 * top; ++step) {
      Level level = levels[step < top ? step : 2 * top - step];
      level.goes_down = step >= top;
      InWarps<Passes>{passes}(level, level.warps());
    }
  }

  struct Level {
    using G = Single;
    using W = Warp<G>;

    AVX2CUDA_HOST_DEVICE unsigned warps() const {
      return static_cast<unsigned>(parts_of(std::int64_t{rows} * columns, kPerWarp));
    }

    AVX2CUDA_DEVICE void operator()(std::int64_t thread) const {
      constexpr int kOwn = kPerWarp / 32;
      const auto first = static_cast<unsigned>(thread * kOwn);
      const auto each_own = [&](const auto& visit) AVX2CUDA_INLINED {
        unsigned row = first % rows;
        unsigned column = first / rows;
        repeat<kOwn, true>([&](int k) AVX2CUDA_INLINED {
          if (column < columns) visit(k, numbers[std::size_t{row} * columns + column]);
          row = row + 1 < rows ? row + 1 : 0;
          column += row == 0 ? 1 : 0;
        });
      };
      T own[kOwn] = {};
      each_own([&](int k, T& number) AVX2CUDA_INLINED { own[k] = number; });
      T sum = 0;
      repeat<kOwn, true>([&](int k) AVX2CUDA_INLINED { sum += own[k]; });
      T through = sum;
      repeat<5, true>([&](int k) AVX2CUDA_INLINED {
        const T earlier = W::B::shuffle(through, W::lane() + 32 - (1 << k));
        if (W::lane() >= 1 << k) through += earlier;
      });
      const bool is_top = warps() == 1;
      if ((!goes_down || is_top) && W::lane() == 31) sums[thread / 32] = through;
      if (!goes_down) return;
      T before = through - sum + (is_top ? 0 : sums[thread / 32]);
      each_own([&](int k, T& number) AVX2CUDA_INLINED {
        number = before;
        before += own[k];
      });
    }

    T* numbers;
    unsigned rows;
    unsigned columns;
    T* sums;  // One for each warp.
    bool goes_down;
  };
};

}  // namespace AVX2CUDA_BACKEND
}  // namespace avx2cuda::detail
