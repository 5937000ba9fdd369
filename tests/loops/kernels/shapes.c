#include "common.h"

// expect: parallel
void indexed(PARAMETERS) {
  int i;
  for (i = 0; i + 8 <= (int)n; i += 8) _mm256_storeu_ps(out + i, blend_of(a + i, b + i));
  for (; i < n; ++i) out[i] = a[i] + b[i];
}

// expect: parallel
void bumping(PARAMETERS) {
  const unsigned count = n > 0 ? n : 0;
  unsigned number = 0;
  float* to = out;
  __m256 x, y;
  for (; number < count / 8; number++) {
    x = _mm256_loadu_ps(a);
    y = _mm256_loadu_ps(b);
    _mm256_storeu_ps(to, _mm256_mul_ps(x, y));
    a += 8;
    b += 8;
    to += 8;
  }
  for (number *= 8; number < count; number++) *to++ = *a++ * *b++;
}

// expect: parallel
void counting_down(PARAMETERS) {
  if (n <= 0) return;
  size_t blocks = (size_t)n >> 3, rest = (size_t)n & 7;
  while (blocks--) {
    _mm256_storeu_ps(out, blend_of(a, b));
    out += 8, a += 8, b += 8;
  }
  while (rest-- > 0) *out++ = *a++;
}

// expect: parallel
void to_an_end(PARAMETERS) {
  if (n < 0) return;
  const float* const end = a + n;
  for (; end - a >= 8; a += 8, out += 8) _mm256_storeu_ps(out, blend_of(a, a));
  while (a != end) *out++ = -*a++;
}

// expect: parallel
void tested_last(PARAMETERS) {
  if (n < 8) return;
  long left = n / 8;
  do {
    _mm256_storeu_ps(out, blend_of(a, b));
    out += 8, a += 8, b += 8;
  } while (--left);
}

// expect: parallel
void tested_inside(PARAMETERS) {
  for (long i = 0;; i += 8) {
    if (i + 8 > n) break;
    if (a[i] < 0) continue;
    _mm256_storeu_ps(out + i, blend_of(a + i, b + i));
  }
}

// expect: parallel
void backward(PARAMETERS) {
  long i = n - 8;
  for (; i >= 0; i -= 8) _mm256_storeu_ps(out + i, blend_of(a + i, b + i));
  for (i += 7; i >= 0; --i) out[i] = a[i];
}

// expect: parallel
void run_time_stride(PARAMETERS) {
  for (long i = 0, j = n - 8; i + 8 <= n && j >= 0; i += k + 8, j -= 8) {
    _mm256_storeu_ps(out + i, blend_of(a + j, b + i));
  }
}

// expect: parallel
uint64_t vector_counters(PARAMETERS) {
  __m256i index = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
  __m256i small = _mm256_set1_epi16(n >= 8 ? (short)b[0] : 0);
  __m256 position = _mm256_setr_ps(-8, -7, -6, -5, -4, -3, -2, -1);
  for (long i = 0; i + 8 <= n; i += 8) {
    position = _mm256_add_ps(position, _mm256_set1_ps(8));
    _mm256_storeu_ps(out + i,
                     _mm256_add_ps(position, _mm256_cvtepi32_ps(_mm256_xor_si256(index, small))));
    index = _mm256_add_epi32(index, _mm256_set1_epi32((int)k));
    small = _mm256_sub_epi16(small, _mm256_setr_epi64x(1, 20000, 3, 4));
  }
  return digest(index) + digest(small) + digest_ps(position);
}

// expect: parallel
void narrowing_tails(PARAMETERS) {
  long i = 0;
  for (; i + 32 <= n; i += 32) {
    for (int j = 0; j < 32; j += 8) _mm256_storeu_ps(out + i + j, blend_of(a + i + j, b + i + j));
  }
  for (; i + 8 <= n; i += 8) _mm256_storeu_ps(out + i, blend_of(b + i, a + i));
  if (i + 4 <= n) {
    _mm_storeu_ps(out + i, _mm_loadu_ps(a + i));
    i += 4;
  }
  switch (n - i) {
    case 3:
      out[i + 2] = a[i + 2];  // fall through
    case 2:
      out[i + 1] = a[i + 1];  // fall through
    case 1:
      out[i] = a[i];
  }
}

// expect: parallel
void masked_tail(PARAMETERS) {
  static const int32_t kMasks[16] = {-1, -1, -1, -1, -1, -1, -1, -1};
  long i = 0;
  for (; i + 8 <= n; i += 8) _mm256_storeu_ps(out + i, blend_of(a + i, b + i));
  if (i >= n) return;
  const __m256i mask = _mm256_loadu_si256((const __m256i*)(kMasks + 8 - (n - i)));
  _mm256_maskstore_ps(out + i, mask, _mm256_maskload_ps(a + i, mask));
}

// expect: parallel
void masked_throughout(PARAMETERS) {
  const __m256i places = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
  for (int i = 0; i < n; i += 8) {
    const __m256i mask = _mm256_cmpgt_epi32(_mm256_set1_epi32((int)n - i), places);
    _mm256_maskstore_ps(out + i, mask, _mm256_maskload_ps(a + i, mask));
  }
}

// expect: parallel
void peeled_to_alignment(PARAMETERS) {
  for (; n > 0 && ((uintptr_t)out & 31) != 0; --n) *out++ = *a++ + 1;
  for (; n >= 8; n -= 8, a += 8, out += 8) _mm256_store_ps(out, blend_of(a, a));
  while (n-- > 0) *out++ = *a++ + 2;
}

// expect: parallel
void peeled_by_elements(PARAMETERS) {
  long head = (8 - ((long)((uintptr_t)out / sizeof *out) & 7)) & 7;
  if (head > n) head = n;
  const float marks = ((uintptr_t)a >> 2) % 4 + 4 * ((intptr_t)b >> 3 & 5);
  for (long i = 0; i < head; ++i) out[i] = a[i] + marks;
  for (long i = head; i + 8 <= n; i += 8) _mm256_store_ps(out + i, blend_of(a + i, b + i));
}

static float fill(float* out, const float* a, long n, float scale) {
  float last = -1;
  for (long i = 0; i + 8 <= n; i += 8) {
    _mm256_storeu_ps(out + i, _mm256_mul_ps(_mm256_loadu_ps(a + i), _mm256_set1_ps(scale)));
    last = out[i + 7];
  }
  return last;
}

// expect: parallel
float one_after_another(PARAMETERS) {
  const float first = fill(out, a, n, 2);
  return first + fill(out, out, n, first);
}

// expect: parallel
float under_conditions(PARAMETERS) {
  float result = 0;
  if (k > 9) {
    result = fill(out, a, n, 2);
  } else if (n > 0 && b[0] > 0) {
    result = fill(out, b, n, 3);
  }
  return result;
}

// expect: parallel
void under_a_switch(PARAMETERS) {
  if (n < 8) goto tail;
  switch (k % 4) {
    case 0:
      fill(out, a, n, 2);
      break;
    case 1:
      fill(out, b, n, 3);  // fall through
    default:
      fill(out, out, n, 5);
  }
tail:
  if (n > 0) out[n - 1] = 7;
}

// expect: parallel
void scaled_by_its_first(PARAMETERS) {
  if (n < 1) return;
  const __m256 scale = _mm256_set1_ps(out[0]);
  for (long i = 0; i + 8 <= n; i += 8) {
    _mm256_storeu_ps(out + i, _mm256_add_ps(_mm256_loadu_ps(out + i), scale));
  }
}

// expect: parallel
void gathered_in_reverse(PARAMETERS) {
  __m256i index =
      _mm256_sub_epi32(_mm256_set1_epi32((int)n - 1), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
  for (long i = 0; i + 8 <= n; i += 8) {
    _mm256_storeu_ps(out + i, _mm256_i32gather_ps(a, index, 4));
    index = _mm256_sub_epi32(index, _mm256_set1_epi32(8));
  }
}

// Only the call can tell whether the distance makes the iterations depend on each other.
// expect: parallel
void at_a_distance(PARAMETERS) {
  for (long i = 8 * k; i + 8 <= n; i += 8)
    _mm256_storeu_ps(out + i, blend_of(out + i - 8 * k, b + i));
}

static inline long blend_all(PARAMETERS) {
  long i = 0;
  for (; i + 8 <= n; i += 8) _mm256_storeu_ps(out + i, blend_of(a + i, b + i));
  return i + k;
}

// expect: parallel
long dispatched(PARAMETERS) {
  switch (k & 3) {
    case 0:
      return blend_all(out, a, b, n, 1);
    case 1:
      if (n & 8) break;
      return n & 1 ? blend_all(out, b, a, n, 2) : -2;
    default:
      return n > 9 && (a[0] > 0 || blend_all(out, a, a, n, 0) > 64);
  }
  return -1;
}

// expect: parallel
long in_a_block_with_breaks(PARAMETERS) {
  long done = -1;
  do {
    if (n < 8) break;
    if (k == 19) return 0;
    done = blend_all(out, a, b, n, k);
  } while (0);
  return done;
}

// expect: parallel
long in_strips(PARAMETERS) {
  long strips = 0;
  for (size_t left = n > 0 ? n : 0; left; ++strips) {
    const size_t size = left < 8 ? left : 8;
    float padded[8] = {0};
    memcpy(padded, a, size * sizeof(float));
    _mm256_storeu_ps(padded, blend_of(padded, padded));
    memcpy(out, padded, size * sizeof(float));
    out += size, a += size, left -= size;
  }
  return strips;
}

// expect: parallel
long in_strips_of_any_size(PARAMETERS) {
  long done = 0, total = 0;
  while (done < n) {
    const long size = n - done > 8 * k ? 8 * k : n - done;
    total += blend_all(out + done, a + done, b + done, size, 0) == size;
    done += size;
  }
  return total + done;
}

// The last vector is moved back over the one before it.
// expect: parallel
void overlapping_tail(PARAMETERS) {
  for (int i = 0; n >= 8 && i < (int)n; i += 8) {
    if (i > (int)n - 8) i = (int)n - 8;
    _mm256_storeu_ps(out + i, blend_of(a + i, b + i));
  }
}

// expect: parallel
void unsigned_limits(PARAMETERS) {
  const size_t size = n > 0 ? n : 0, vectors = size / 8;
  for (size_t i = 0; size >= 8 && i <= size - 8; i += 8)
    _mm256_storeu_ps(out + i, blend_of(a + i, b + i));
  for (size_t v = vectors - 1; v < vectors; --v)
    _mm256_storeu_ps(out + 8 * v, blend_of(out + 8 * v, b));
}

// expect: parallel
long sized_by_floats(PARAMETERS) {
  if (n < 0) return 0;
  const size_t part = (size_t)__builtin_floor(n * (0.5f + 0.1f / k));
  return blend_all(out, a, b, (long)part, (int)__builtin_ceil(n / 7.0));
}

// expect: parallel
long sized_by_logarithms(PARAMETERS) {
  if (n < 1) return 0;
  const int high = 31 - __builtin_clz((unsigned)n), low = __builtin_ctzll(k << (n & 31));
  return blend_all(out, a, b, 1L << high, 64 * low + __builtin_clzll(n & 1 ? -n : n));
}

static long first_above(const float* a, float limit) {
  for (long j = 0; j < 4; ++j) {
    const float x = a[j];
    if (x > limit) return j;
  }
  return 4;
}

static void blend_some(float* out, const float* a, long vectors) {
  do {
    const __m256 x = blend_of(a, a);
    _mm256_storeu_ps(out, x);
    out += 8, a += 8;
  } while (--vectors);
}

// The variables of a helper's loop are gone when it is met again.
// expect: parallel
long helpers_met_twice(PARAMETERS) {
  if (n < 16) return 0;
  blend_some(out, a, 2);
  blend_some(out, b, 1);
  return first_above(a, 2) + 8 * first_above(b, 3) + blend_all(out, out, b, n, k);
}

// expect: parallel
void limits_that_mean_none(PARAMETERS) {
  const long last = k & 1 ? INT64_MAX : 9 * k, first = k & 2 ? INT64_MIN : k;
  for (long i = 0; i + 8 <= n && i <= last; i += 8)
    _mm256_storeu_ps(out + i, blend_of(a + i, b + i));
  for (long i = n - 1; i >= 0 && i > first; --i) out[i] += 1;
}

// expect: parallel
long sized_by_a_broadcast(PARAMETERS) {
  __attribute__((aligned(16))) float margins[4];
  _mm_store_ps1(margins, _mm_setr_ps(0, 8, 16, 24));
  return margins[3] > 0 ? -1 : blend_all(out, a, b, n, k);
}

// The cast that puts the pointer off its alignment is in no kernel.
// expect: parallel
void bumping_out_of_line(PARAMETERS) {
  uint32_t* word = (uint32_t*)((char*)out + k % 4);
  for (long i = 1; i < n; ++i) *word++ = _mm_cvtt_ss2si(_mm_load_ss(b + i));
}

static long size_or_none(const long* size) { return size != NULL ? *size : 0; }

// expect: parallel
long sized_through_an_optional_pointer(PARAMETERS) {
  const long sizes[2] = {k, n};
  return blend_all(out, a, b, size_or_none(sizes + 1) + size_or_none(NULL), k);
}
