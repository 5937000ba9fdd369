#include "carried.h"

#include <immintrin.h>

#include "../horizontal.h"

static inline __m256i load_integers(const void* from) {
  return _mm256_loadu_si256(static_cast<const __m256i*>(from));
}

float ordered_dot(const float* a, const float* b, std::size_t n) {
  __m256 sum0 = _mm256_setzero_ps(), sum1 = sum0, sum2 = sum0, sum3 = sum0;
  for (std::size_t i = 0; i < n; i += 32) {
    sum0 = _mm256_fmadd_ps(_mm256_loadu_ps(a + i), _mm256_loadu_ps(b + i), sum0);
    sum1 = _mm256_fmadd_ps(_mm256_loadu_ps(a + i + 8), _mm256_loadu_ps(b + i + 8), sum1);
    sum2 = _mm256_fmadd_ps(_mm256_loadu_ps(a + i + 16), _mm256_loadu_ps(b + i + 16), sum2);
    sum3 = _mm256_fmadd_ps(_mm256_loadu_ps(a + i + 24), _mm256_loadu_ps(b + i + 24), sum3);
  }
  return sum_of(_mm256_add_ps(_mm256_add_ps(sum0, sum1), _mm256_add_ps(sum2, sum3)));
}

double sum_of_squares(const double* x, std::size_t n) {
  __m256d sum = _mm256_setzero_pd();
  for (std::size_t i = 0; i < n; i += 4) {
    const __m256d v = _mm256_loadu_pd(x + i);
    sum = _mm256_fmadd_pd(v, v, sum);
  }
  const __m128d pair = _mm_add_pd(_mm256_castpd256_pd128(sum), _mm256_extractf128_pd(sum, 1));
  return _mm_cvtsd_f64(_mm_hadd_pd(pair, pair));
}

static inline __m256i running_sums(__m256i x) {
  x = _mm256_add_epi32(x, _mm256_slli_si256(x, 4));
  x = _mm256_add_epi32(x, _mm256_slli_si256(x, 8));
  return _mm256_add_epi32(x, _mm256_shuffle_epi32(_mm256_permute2x128_si256(x, x, 0x08), 0xff));
}

void prefix_sum(const std::uint32_t* in, std::uint32_t* out, std::size_t n) {
  __m256i carry = _mm256_setzero_si256();
  for (std::size_t i = 0; i < n; i += 8) {
    const __m256i x = _mm256_add_epi32(running_sums(load_integers(in + i)), carry);
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(out + i), x);
    carry = _mm256_permutevar8x32_epi32(x, _mm256_set1_epi32(7));
  }
}

void integral_image(const std::uint8_t* pixels, std::uint32_t* sums, std::size_t width,
                    std::size_t height) {
  for (std::size_t y = 0; y < height; ++y) {
    const std::uint32_t* above = sums + y * width;
    std::uint32_t* row = sums + (y + 1) * width;
    __m256i carry = _mm256_setzero_si256();
    for (std::size_t x = 0; x < width; x += 8) {
      const __m128i bytes =
          _mm_loadl_epi64(reinterpret_cast<const __m128i*>(pixels + y * width + x));
      const __m256i left = _mm256_add_epi32(running_sums(_mm256_cvtepu8_epi32(bytes)), carry);
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(row + x),
                          _mm256_add_epi32(left, load_integers(above + x)));
      carry = _mm256_permutevar8x32_epi32(left, _mm256_set1_epi32(7));
    }
  }
}

// For each mask, the positions of its bits, a nibble each.
struct PackingTable {
  constexpr PackingTable() {
    for (unsigned mask = 0; mask < 256; ++mask) {
      for (unsigned bit = 8; bit-- > 0;) {
        if (mask >> bit & 1) orders[mask] = orders[mask] << 4 | bit;
      }
    }
  }

  std::uint32_t orders[256] = {};
};

std::size_t keep_above(const float* in, float* out, std::size_t n, float threshold) {
  static constexpr PackingTable kPacking;
  const __m256i nibbles = _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28);
  std::size_t count = 0;
  for (std::size_t i = 0; i < n; i += 8) {
    const __m256 x = _mm256_loadu_ps(in + i);
    const int mask = _mm256_movemask_ps(_mm256_cmp_ps(x, _mm256_set1_ps(threshold), _CMP_GT_OQ));
    const __m256i order = _mm256_set1_epi32(static_cast<int>(kPacking.orders[mask]));
    _mm256_storeu_ps(out + count, _mm256_permutevar8x32_ps(x, _mm256_srlv_epi32(order, nibbles)));
    count += _mm_popcnt_u32(mask);
  }
  return count;
}

void count_bytes(const std::uint8_t* bytes, std::size_t n, std::uint32_t* counts) {
  for (std::size_t i = 0; i < n; i += 16) {
    const __m128i block = _mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes + i));
    const std::uint64_t low = _mm_cvtsi128_si64(block), high = _mm_extract_epi64(block, 1);
    for (int shift = 0; shift < 64; shift += 8) {
      ++counts[low >> shift & 255];
      ++counts[high >> shift & 255];
    }
  }
}

std::uint32_t crc32c(const std::uint64_t* words, std::size_t n) {
  std::uint64_t crc = 0xffffffff;
  for (std::size_t i = 0; i < n; ++i) crc = _mm_crc32_u64(crc, words[i]);
  return ~static_cast<std::uint32_t>(crc);
}

std::uint32_t fletcher(const std::uint32_t* words, std::size_t n) {
  __m256i first = _mm256_setzero_si256(), second = first;
  for (std::size_t i = 0; i < n; i += 8) {
    first = _mm256_add_epi32(first, load_integers(words + i));
    second = _mm256_add_epi32(second, first);
  }
  __m128i all = _mm_xor_si128(_mm256_castsi256_si128(second), _mm256_extracti128_si256(second, 1));
  all = _mm_xor_si128(all, _mm_srli_si128(all, 8));
  return _mm_cvtsi128_si32(all) ^ _mm_extract_epi32(all, 1);
}

std::uint32_t adler32(const std::uint8_t* bytes, std::size_t n) {
  constexpr std::uint32_t kModulus = 65521;
  constexpr std::size_t kLongestRun = 5536;  // No sum overflows in so many bytes.
  const __m256i weights =
      _mm256_setr_epi8(32, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, 16, 15, 14,
                       13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1);
  const auto total = [](__m256i v) {
    __m128i half = _mm_add_epi32(_mm256_castsi256_si128(v), _mm256_extracti128_si256(v, 1));
    half = _mm_hadd_epi32(half, half);
    return static_cast<std::uint32_t>(_mm_cvtsi128_si32(_mm_hadd_epi32(half, half)));
  };
  std::uint32_t low = 1, high = 0;
  while (n > 0) {
    const std::size_t run = n < kLongestRun ? n : kLongestRun;
    __m256i lows = _mm256_setr_epi32(static_cast<int>(low), 0, 0, 0, 0, 0, 0, 0);
    __m256i highs = _mm256_setr_epi32(static_cast<int>(high), 0, 0, 0, 0, 0, 0, 0);
    for (std::size_t i = 0; i < run; i += 32) {
      const __m256i block = load_integers(bytes + i);
      const __m256i weighted =
          _mm256_madd_epi16(_mm256_maddubs_epi16(block, weights), _mm256_set1_epi16(1));
      highs = _mm256_add_epi32(highs, _mm256_add_epi32(_mm256_slli_epi32(lows, 5), weighted));
      lows = _mm256_add_epi32(lows, _mm256_sad_epu8(block, _mm256_setzero_si256()));
    }
    low = total(lows) % kModulus;
    high = total(highs) % kModulus;
    bytes += run;
    n -= run;
  }
  return high << 16 | low;
}

void deposit(const float* positions, const float* masses, std::size_t n, float* grid) {
  for (std::size_t i = 0; i < n; i += 8) {
    const __m256 x = _mm256_loadu_ps(positions + i), mass = _mm256_loadu_ps(masses + i);
    const __m256 right = _mm256_mul_ps(mass, _mm256_sub_ps(x, _mm256_floor_ps(x)));
    alignas(32) int cells[8];
    alignas(32) float shares[2][8];
    _mm256_store_si256(reinterpret_cast<__m256i*>(cells), _mm256_cvttps_epi32(x));
    _mm256_store_ps(shares[0], _mm256_sub_ps(mass, right));
    _mm256_store_ps(shares[1], right);
    for (int k = 0; k < 8; ++k) {
      grid[cells[k]] += shares[0][k];
      grid[cells[k] + 1] += shares[1][k];
    }
  }
}

void cluster_sums(const float* points, const int* labels, std::size_t n, std::size_t dim,
                  float* sums, int* counts) {
  for (std::size_t i = 0; i < n; ++i) {
    float* sum = sums + labels[i] * dim;
    for (std::size_t d = 0; d < dim; d += 8)
      _mm256_storeu_ps(
          sum + d, _mm256_add_ps(_mm256_loadu_ps(sum + d), _mm256_loadu_ps(points + i * dim + d)));
    ++counts[labels[i]];
  }
}

void nearest_rows(const float* rows, const float* query, std::size_t n, std::size_t dim, int k,
                  float* distances, int* found) {
  for (std::size_t i = 0; i < n; ++i) {
    __m256 squares = _mm256_setzero_ps();
    for (std::size_t d = 0; d < dim; d += 8) {
      const __m256 gap =
          _mm256_sub_ps(_mm256_loadu_ps(rows + i * dim + d), _mm256_loadu_ps(query + d));
      squares = _mm256_fmadd_ps(gap, gap, squares);
    }
    const float distance = sum_of(squares);
    if (distance >= distances[k - 1]) continue;
    int at = k - 1;
    for (; at > 0 && distance < distances[at - 1]; --at) {
      distances[at] = distances[at - 1];
      found[at] = found[at - 1];
    }
    distances[at] = distance;
    found[at] = static_cast<int>(i);
  }
}

std::size_t find_value(const std::uint32_t* values, std::size_t n, std::uint32_t wanted) {
  const __m256i key = _mm256_set1_epi32(static_cast<int>(wanted));
  for (std::size_t i = 0; i < n; i += 8) {
    const __m256i equal = _mm256_cmpeq_epi32(load_integers(values + i), key);
    if (const int mask = _mm256_movemask_ps(_mm256_castsi256_ps(equal)))
      return i + __builtin_ctz(mask);
  }
  return n;
}

std::size_t copy_ascii(const std::uint8_t* in, std::uint8_t* out, std::size_t n) {
  std::size_t i = 0;
  for (; i < n; i += 32) {
    const __m256i block = load_integers(in + i);
    if (_mm256_movemask_epi8(block) != 0) break;
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(out + i), block);
  }
  return i;
}
