// Each stops at the first zero of `a`, or where `a` and `b` differ. It gives a position.
#include <immintrin.h>
#include <stdint.h>
#include <string.h>

#define SEARCH(name) int64_t run_##name(const uint8_t* a, const uint8_t* b, uint8_t* out, int64_t n)

static inline __m256i load(const uint8_t* at) { return _mm256_loadu_si256((const __m256i*)at); }

static inline unsigned zeros_in(__m256i bytes) {
  return (unsigned)_mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, _mm256_setzero_si256()));
}

static const uint8_t* find_zero(const uint8_t* at, const uint8_t* end) {
  for (; at < end && ((uintptr_t)at & 31) != 0; ++at) {
    if (*at == 0) return at;
  }
  for (; end - at >= 32; at += 32) {
    const unsigned mask = zeros_in(_mm256_load_si256((const __m256i*)at));
    if (mask != 0) return at + _tzcnt_u32(mask);
  }
  for (; at < end; ++at) {
    if (*at == 0) return at;
  }
  return NULL;
}

SEARCH(find) {
  const uint8_t* found = find_zero(a, a + n);
  return found != NULL ? found - a : -1;
}

// It has no count, and tests what the last iteration found.
SEARCH(length) {
  const uint8_t* block = a - ((uintptr_t)a & 31);
  unsigned mask = zeros_in(load(block)) >> (a - block) << (a - block);
  while (mask == 0) {
    block += 32;
    mask = zeros_in(load(block));
  }
  return block + __builtin_ctz(mask) - a;
}

SEARCH(compare_backwards) {
  int same = 1;
  int equal_bytes = 0;
  int64_t i = n;
  while (same && i >= 32) {
    i -= 32;
    equal_bytes = _mm256_movemask_epi8(_mm256_cmpeq_epi8(load(a + i), load(b + i)));
    if (equal_bytes != -1) same = 0;
  }
  return i * 33 + equal_bytes;
}

// The inner loop has no bound that the analysis can see.
SEARCH(find_pair) {
  for (int64_t i = 0; i + 34 <= n; i += 32) {
    for (unsigned mask = zeros_in(_mm256_andnot_si256(_mm256_set1_epi8(3), load(a + i))); mask != 0;
         mask &= mask - 1) {
      const int64_t at = i + _tzcnt_u32(mask);
      if (a[at] == 0 && memcmp(a + at + 1, b + at + 1, 2) == 0) return at;
    }
  }
  return -1;
}

SEARCH(copy_and_count) {
  int64_t odd = 0;
  for (int64_t i = 0; i + 32 <= n; i += 32) {
    const __m256i bytes = load(a + i);
    _mm256_storeu_si256((__m256i*)(out + i), _mm256_xor_si256(bytes, _mm256_set1_epi8(1)));
    if (zeros_in(load(a + i)) != 0) break;
    odd += _mm_popcnt_u32((unsigned)_mm256_movemask_epi8(_mm256_slli_epi16(bytes, 7)));
  }
  return odd;
}

// The exit depends on a scan.
SEARCH(second_difference) {
  int differences = 0;
  for (int64_t i = 0; i + 32 <= n; i += 32) {
    differences += _mm_popcnt_u32(zeros_in(load(a + i))) + 32 -
                   _mm_popcnt_u32(zeros_in(_mm256_xor_si256(load(a + i), load(b + i))));
    if (differences >= 2) return i + differences;
  }
  return -differences;
}

// Only the source's order shows that no divisor is zero. The tail goes on from the exit.
SEARCH(divide) {
  const uint8_t* from = a;
  for (; n - (from - a) >= 32; from += 32, out += 32) {
    if (zeros_in(load(from)) != 0) break;
    _mm256_storeu_si256((__m256i*)out, _mm256_set1_epi8((char)(255 / from[3])));
  }
  while (from < a + n && *from != 0) *out++ = *from++;
  return from - a;
}

// Each iteration puts the bound back, in its work after the exit.
SEARCH(restored_bound) {
  int most = 1;
  int64_t i = 0;
  for (; i + 32 <= n; i += 32) {
    ++most;
    if (2 * _mm_popcnt_u32(zeros_in(load(a + i))) >= most) break;
    _mm256_storeu_si256((__m256i*)(out + i), _mm256_set1_epi8((char)(255 / a[i + 3])));
    --most;
  }
  return i;
}

SEARCH(step_back) {
  int same = 1;
  size_t i = 0;
  for (; same && i + 32 <= (size_t)n; i += 32) same = zeros_in(load(a + i)) == 0;
  if (!same) i -= 32;
  while (i < (size_t)n && a[i] != 0) ++i;
  return (int64_t)i;
}

struct Checker {
  __m256i last;
  int64_t odd;
};

static int feed(struct Checker* checker, __m256i bytes) {
  if (zeros_in(_mm256_min_epu8(checker->last, _mm256_or_si256(bytes, checker->last))) != 0)
    return -2;
  checker->odd += _mm_popcnt_u32((unsigned)_mm256_movemask_epi8(_mm256_slli_epi16(bytes, 7)));
  checker->last = bytes;
  return 0;
}

// Its helper leaves before it updates the state that the next test needs.
SEARCH(validate) {
  struct Checker checker = {_mm256_set1_epi8(1), 0};
  for (int64_t i = 0; i + 32 <= n; i += 32) {
    const int status = feed(&checker, load(a + i));
    if (status < 0) return checker.odd * status + i;
  }
  return checker.odd;
}

// The search must not run these loops to their ends.
int64_t run_leave_nest(const uint8_t* a, int64_t n) {
  for (int64_t i = 0; i + 32 <= n; i += 32) {
    unsigned x = zeros_in(load(a + i));
    for (int64_t j = 0; j < n * n; ++j) {
      for (int64_t k = 0; k < n * n; ++k) {
        if (++x == 7) return i + j + k;
      }
    }
  }
  return -1;
}

// Nothing shows that the stores miss the limit, which the host reads.
int64_t run_pack_some(const uint8_t* a, const uint32_t* limit, uint8_t* out, int64_t n) {
  const size_t most = *limit;
  size_t count = 0;
  for (int64_t i = 0; i + 32 <= n && count < most; i += 32) {
    _mm256_storeu_si256((__m256i*)(out + count), load(a + i));
    count += _mm_popcnt_u32((unsigned)_mm256_movemask_epi8(load(a + i)));
  }
  return (int64_t)count;
}
