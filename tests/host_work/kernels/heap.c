#include <alloca.h>
#include <cpuid.h>
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <x86intrin.h>

#include "cases.h"

CASE(run_malloc) {
  float* half = malloc(sizeof(float) * n * rows);
  if (half == NULL) return -1;
  scale(half, in, n * rows, 0.5f);
  add_reversed(out, half, n * rows);
  free(half);
  return 0;
}

CASE(run_aligned) {
  float* a = _mm_malloc(sizeof(float) * n, 32);
  float* b = aligned_alloc(64, sizeof(float) * 2 * n);
  void* c = NULL;
  if (posix_memalign(&c, 128, sizeof(float) * n) != 0) goto fail;
  for (int i = 0; i < n; i += 8) _mm256_store_ps(a + i, _mm256_loadu_ps(in + i));
  scale(b, a, n, 2);
  scale(c, b, n, 3);
  add_reversed(out, c, n);
fail:
  free(c);
  free(b);
  _mm_free(a);
  return rows;
}

CASE(run_calloc_in_rounds) {
  for (int row = 0; row < rows; ++row) {
    float* sums = calloc(n, sizeof *sums);
    add_reversed(sums, in + (row * n), n);
    add_reversed(out + (row * n), sums, n);
    free(sums);
  }
  return 0;
}

static void through_array(float* out, const float* in, int n) {
  float row[n];
  float* more = alloca(n * sizeof *more);
  scale(row, in, n, 2);
  scale(more, row, n, (float)sizeof row);
  add_reversed(out, more, n);
}

CASE(run_on_the_stack) {
  for (int row = 0; row < rows; ++row) through_array(out + (row * n), in + (row * n), n);
  return 0;
}

CASE(run_two_dimensions) {
  float grid[rows][n];
  for (int row = 0; row < rows; ++row) scale(grid[row], in + (row * n), n, 2);
  for (int row = 0; row < rows; ++row) {
    for (int i = 0; i < n; ++i) out[(row * n) + i] = grid[rows - 1 - row][i];
  }
  return 0;
}

CASE(run_sized_by_data) {
  int count = 0;
  for (int i = 0; i < n * rows; ++i) count += in[i] > 0;
  float* kept = malloc(sizeof(float) * count);
  for (int i = 0; i < count; ++i) kept[i] = in[i] + 1;
  add_reversed(out, kept, count);
  free(kept);
  return count;
}

CASE(run_new_block_each_round) {
  float* now = malloc(sizeof(float) * n);
  scale(now, in, n, 1);
  for (int row = 0; row < rows; ++row) {
    float* next = malloc(sizeof(float) * n);
    scale(next, in + (row * n), n, 0.5f);
    add_reversed(next, now, n);
    free(now);
    now = next;
  }
  add_reversed(out, now, n);
  free(now);
  return 0;
}

CASE(run_growing) {
  float* kept = NULL;
  int count = 0;
  for (int i = 0; i < n; ++i) {
    if (in[i] < 0) continue;
    if (count % 16 == 0) kept = realloc(kept, sizeof(float) * (count + 16));
    kept[count++] = in[i];
  }
  add_reversed(out, kept, count);
  free(kept);
  return count + rows;
}

static void* own_allocate(size_t bytes) {
  char* raw = malloc(bytes + 64);
  void** aligned = (void**)(((uintptr_t)raw + 64) & ~(uintptr_t)31);
  aligned[-1] = raw;
  return aligned;
}

CASE(run_own_allocator) {
  float* half = own_allocate(sizeof(float) * n * rows);
  scale(half, in, n * rows, 0.5f);
  add_reversed(out, half, n * rows);
  free(((void**)half)[-1]);
  return 0;
}

CASE(run_rows_of_a_table) {
  float** table = malloc(sizeof *table * rows);
  for (int row = 0; row < rows; ++row) table[row] = malloc(sizeof(float) * n);
  for (int row = 0; row < rows; ++row) scale(table[row], in + (row * n), n, 2);
  for (int row = 0; row < rows; ++row) add_reversed(out + (row * n), table[rows - 1 - row], n);
  for (int row = 0; row < rows; ++row) free(table[row]);
  free(table);
  return 0;
}

float* run_give_block(const float* in, int n) {
  float* block = malloc(sizeof(float) * n);
  if (block != NULL) scale(block, in, n, 2);
  return block;
}

void run_replace_block(float** block, int n) {
  float* other = calloc(n, sizeof(float));
  add_reversed(other, *block, n);
  free(*block);
  *block = other;
}

CASE(run_logging) {
  library_log("%s: %d rows\n", __func__, rows);
  for (int row = 0; row < rows; ++row) {
    scale(out + (row * n), in + (row * n), n, 2);
    if (row % 2 == 0) library_log("row %d begins with %a\n", row, out[row * n]);
  }
  return 0;
}

static void say(const char* what, float value) {
  char line[64];
  snprintf(line, sizeof line, "%s=%g", what, value);
  library_log("%s;", line);
}

CASE(run_text_and_locals) {
  struct timespec before;
  struct timespec after;
  clock_gettime(CLOCK_MONOTONIC, &before);
  scale(out, in, n * rows, 3);
  clock_gettime(CLOCK_MONOTONIC, &after);
  say(n > 8 ? "long" : "short", out[1]);
  return after.tv_sec >= before.tv_sec && before.tv_sec + before.tv_nsec != 0;
}

CASE(run_library_between_loops) {
  float* half = malloc(sizeof(float) * n * rows);
  scale(half, in, library_count, 0.5f);
  library_reverse(half, library_count);
  library_halve_count();
  scale(out, half, library_count, 3);
  free(half);
  return library_count;
}

CASE(run_quiet_unless_asked) {
  if (rows > 100) library_log("many");
  scale(out, in, n * rows, 3);
  return 0;
}

CASE(run_after_asking_the_cpu) {
  if (!__builtin_cpu_supports("avx2")) return -1;
  scale(out, in, n * rows, 3);
  return 0;
}

CASE(run_library_given_a_table) {
  float* table[] = {out, out + n};
  scale(out, in, n * rows, 2);
  library_swap_firsts(table);
  add_reversed(out, in, n * rows);
  return 0;
}

CASE(run_errno) {
  errno = EINVAL;
  const int before = errno;
  errno = 0;
  const long number = strtol(n > 0 ? "5" : "99999999999999999999999", NULL, 10);
  const int after = errno;
  scale(out, in, n * rows, 2);
  errno = EDOM;
  return before + (100 * after) + (number == 5);
}

CASE(run_cpu_queries) {
  unsigned eax = 0;
  unsigned ebx = 0;
  unsigned ecx = 0;
  unsigned edx = 0;
  unsigned enabled = 0;
  const unsigned long long start = __rdtsc();
  __cpuid(0, eax, ebx, ecx, edx);
  library_log("%x %x %x", ebx, ecx, edx);
  __asm__ volatile(".byte 0x0f, 0x01, 0xd0" : "=a"(enabled), "=d"(edx) : "c"(0));
  if (!__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) || (ebx & bit_AVX2) == 0) return -1;
  scale(out, in, n * rows, 3);
  return __rdtsc() != start ? (int)enabled : 0;
}
