// Functions whose loops depend on data, or on each other.
#include "programs.h"

#include <immintrin.h>
#include <string.h>

#define LOAD _mm256_loadu_ps
#define STORE _mm256_storeu_ps
#define ALL _mm256_set1_ps

PROGRAM(run_resampled) {
  for (int y = 0; y < m; ++y) {
    for (int x = 0; x < n; x += 8) {
      __m256 sum = ALL(0);
      for (int k = 0; k <= picks[y] % 3; ++k)
        sum = _mm256_add_ps(sum, LOAD(in + (picks[y] / 3 + k) * n + x));
      STORE(out + y * n + x, sum);
    }
  }
  return 0;
}

PROGRAM(run_chroma_rows) {
  const float* chroma = in;
  int third = 0;
  for (int y = 0; y < m; ++y, out += n) {
    for (int x = 0; x < n; x += 8)
      STORE(out + x, _mm256_sub_ps(LOAD(chroma + x), LOAD(in + third + x)));
    if (y & 1) chroma += n;
    if (y % 3 == 2) third += n;
  }
  return third + (int)(chroma - in);
}

PROGRAM(run_ragged_in_place) {
  for (int row = 0; row < m; ++row) {
    int i = starts[row];
    for (; i + 8 <= starts[row + 1]; i += 8)
      STORE(out + i, _mm256_mul_ps(LOAD(out + i), ALL(in[row])));
    for (; i < starts[row + 1]; ++i) out[i] *= in[row];
  }
  return 0;
}

// Each row begins in the one before.
PROGRAM(run_ragged_rows_that_meet) {
  for (int row = 0; row < m; ++row) {
    for (int i = starts[row] / 2; i < starts[row + 1] / 2 + 1; ++i)
      out[i] = out[i] * 0.5F + in[row];
  }
  return 0;
}

PROGRAM(run_few_ragged_rows) {
  for (int row = 0; row < m / 100; ++row) {
    for (int i = starts[100 * row] * 8; i < starts[100 * row + 100] * 8; ++i)
      out[i] = in[i] + (float)row;
  }
  return 0;
}

PROGRAM(run_sparse_product) {
  for (int row = 0; row < m; ++row) {
    float sum = 0;
    for (int k = starts[row]; k < starts[row + 1]; ++k) sum += in[k] * in[picks[k % m] * n];
    out[row] = sum;
  }
  return 0;
}

PROGRAM(run_permuted) {
  for (int i = 0; i < m; ++i) out[picks[i]] = in[i];
  return 0;
}

PROGRAM(run_scattered_twice) {
  for (int i = 0; i < m; ++i) out[picks[i] / 2] = in[i];
  return 0;
}

PROGRAM(run_gathered_through_a_member) {
  for (int i = 0; i + 8 <= m; i += 8)
    STORE(out + i,
          _mm256_i32gather_ps(job->in, _mm256_loadu_si256((const __m256i*)(job->picks + i)), 4));
  return 0;
}

PROGRAM(run_rows_from_a_table) {
  for (int y = 0; y < m; ++y) {
    const float* other = rows[picks[y]];
    for (int x = 0; x < n; x += 8)
      STORE(out + y * n + x, _mm256_sub_ps(LOAD(rows[y] + x), LOAD(other + x)));
  }
  return 0;
}

PROGRAM(run_rows_into_a_table) {
  for (int y = 0; y < m; ++y) {
    float* row = rows[y];
    for (int x = 0; x < n; x += 8) STORE(row + x, _mm256_add_ps(LOAD(row + x), LOAD(in + x)));
  }
  return 0;
}

PROGRAM(run_each_table_row_on_the_last) {
  for (int y = 1; y < m; ++y) {
    for (int x = 0; x < n; x += 8)
      STORE(rows[y] + x, _mm256_sub_ps(LOAD(rows[y] + x), LOAD(rows[y - 1] + x)));
  }
  return 0;
}

PROGRAM(run_channels_mixed) {
  for (int x = 0; x < n; ++x) {
    float sum = 0;
    for (int channel = 0; channel < m; ++channel) sum += rows[channel][x];
    out[x] = sum;
  }
  return 0;
}

PROGRAM(run_indices_made_first) {
  int* order = (int*)out + n * m / 2;
  for (int i = 0; i < m; ++i) order[i] = picks[i] * 3;
  float* const result = rows[0];
  for (int i = 0; i < n; ++i) result[i] = in[order[i]];
  return 0;
}

static float halve(float* to, const float* from, int count) {
  __m256 top = ALL(0);
  for (int i = 0; i < count; i += 8) {
    const __m256 half = _mm256_mul_ps(LOAD(from + count - 8 - i), ALL(0.5F));
    STORE(to + i, half);
    top = _mm256_max_ps(top, half);
  }
  float parts[8];
  STORE(parts, top);
  return parts[0] + parts[7];
}

PROGRAM(run_until_a_break) {
  float* from = out;
  float* to = out + n * m / 2;
  int step = 0;
  for (; step < 100; ++step) {
    if (halve(to, from, n * m / 2) < 0.01F) break;
    float* const old = from;
    from = to;
    to = old;
  }
  for (int i = 0; i < n; ++i) to[i] += 1;
  return step;
}

PROGRAM(run_until_a_return) {
  for (int step = 0;; ++step) {
    halve(out + n * m / 2, out, n * m / 2);
    if (halve(out, out + n * m / 2, n * m / 2) < 0.01F) return step;
  }
}

PROGRAM(run_while_it_is_large) {
  float top;
  do {
    halve(job->out + job->n * job->m / 2, job->out, job->n * job->m / 2);
    top = halve(job->out, job->out + job->n * job->m / 2, job->n * job->m / 2);
    ++job->step;
  } while (top > 0.01F);
  return job->step;
}

PROGRAM(run_sized_by_a_kernel) {
  int count = 0;
  for (int i = 0; i < m; ++i) count += in[i] > 0;
  count *= n;
  for (int i = 0; i < count; ++i) out[i] = in[i] * in[i] + in[count - 1 - i];
  return count;
}

PROGRAM(run_thousands_of_steps) {
  for (int step = 0; step < 5 * m; ++step) {
    float* const to = out + (step & 1) * n;
    const float* const from = out + (~step & 1) * n;
    for (int x = 0; x < n; x += 8)
      STORE(to + x, _mm256_sub_ps(LOAD(in + x), LOAD(from + n - 8 - x)));
  }
  return 0;
}

// The second loop's iterations meet, which only a call can tell.
PROGRAM(run_one_loop_overlaps) {
  for (int i = 0; i < n * m; ++i) out[i] = in[i] + 1;
  for (int i = 0; i < n; ++i) job->out[i + 1] = out[i] * 0.5F;
  for (int i = 0; i < n * m; ++i) out[i] -= in[i];
  return 0;
}

PROGRAM(run_overlap_add) {
  for (int frame = 0; frame < m; ++frame) {
    for (int i = 0; i < n; i += 8) {
      float* cells = job->out + frame * job->step + i;
      STORE(cells, _mm256_add_ps(LOAD(cells), LOAD(in + frame * n + i)));
    }
  }
  return 0;
}

PROGRAM(run_rows_that_only_a_call_sees_meet) {
  for (int y = 0; y < m - 1; ++y) {
    for (int x = 0; x < n; ++x) job->out[(y + 1) * n + x] = out[y * n + x] * 0.5F + in[x];
  }
  return 0;
}

PROGRAM(run_three_of_four) {
  for (int i = 0; i < n * m / 4; ++i) _mm_storeu_ps(out + 3 * i, _mm_loadu_ps(in + 4 * i));
  return 0;
}

PROGRAM(run_three_bytes_of_four_in_rows) {
  for (int y = 0; y < m; ++y) {
    unsigned char* to = (unsigned char*)(out + y * n);
    for (int x = 0; x < n; x += 2, to += 6) {
      memcpy(to, in + y * n + x, 4);
      memcpy(to + 3, in + y * n + x + 1, 4);
    }
  }
  return 0;
}

// Here the next iteration reads the excess before it overwrites it.
PROGRAM(run_excess_that_is_read) {
  for (int i = 0; i < m; ++i)
    _mm_storeu_ps(out + 3 * i, _mm_add_ps(_mm_loadu_ps(in + 4 * i), _mm_set1_ps(job->out[3 * i])));
  return 0;
}

PROGRAM(run_through_a_local_array) {
  float squares[4096];
  const int count = n * m < 4096 ? n * m : 4096;
  for (int i = 0; i < count; i += 8) STORE(squares + i, _mm256_mul_ps(LOAD(in + i), LOAD(in + i)));
  for (int i = 0; i < count; ++i) out[i] = squares[count - 1 - i];
  return (int)squares[1];
}

PROGRAM(run_indices_in_a_local_array) {
  int order[512] = {0};
  for (int i = 1; i < m; ++i) order[i] = picks[i] * n;
  for (int i = 0; i < m; ++i) out[i] = in[order[i]];
  return 0;
}

PROGRAM(run_advanced_under_a_condition) {
  for (int i = 0; i < m; ++i) {
    if (*in > 0.5F) {
      *out++ = 1;
      continue;
    }
    *out++ = *in++;
  }
  return 0;
}

PROGRAM(run_sparse_rows_with_a_carried_start) {
  int begin = starts[0];
  for (int row = 0; row < m; ++row) {
    const int end = starts[row + 1];
    float sum = 0;
    for (int k = begin; k < end; ++k) sum += in[k];
    out[row] = sum;
    begin = end;
  }
  return begin;
}

PROGRAM(run_sizes_in_a_struct) {
  for (int y = 0; y < job->m; ++y) {
    for (int x = 0; x < job->n; x += 8)
      STORE(job->out + y * job->n + x, _mm256_sub_ps(LOAD(job->in + y * job->n + x), ALL(y)));
  }
  return 0;
}

PROGRAM(run_swapped_members) {
  for (int step = 0; step < 4; ++step) {
    const int count = job->n * job->m;
    for (int i = 0; i < count; i += 8)
      STORE(job->out + i, _mm256_sub_ps(LOAD(job->in + count - 8 - i), LOAD(job->in + i)));
    float* const newest = job->out;
    job->out = (float*)job->in;
    job->in = newest;
  }
  return job->out == out;
}

PROGRAM(run_swapped_rows) {
  for (int low = 0, high = m - 1; low < high; ++low, --high) {
    float* const was = rows[low];
    rows[low] = rows[high];
    rows[high] = was;
  }
  for (int y = 0; y < m; ++y) {
    for (int x = 0; x < n; x += 8) STORE(rows[y] + x, _mm256_add_ps(LOAD(rows[y] + x), ALL(y)));
  }
  return 0;
}

PROGRAM(run_product_that_skips_factors) {
  for (int i = 0; i < m; ++i) {
    for (int k = 0; k < 20; ++k) {
      const float factor = in[i * n + k];
      if (factor < 0) continue;
      for (int j = 0; j < n; j += 8)
        STORE(out + i * n + j,
              _mm256_fmadd_ps(ALL(factor), LOAD(in + k * n + j), LOAD(out + i * n + j)));
    }
  }
  return 0;
}

PROGRAM(run_overlap_add_with_a_tail) {
  const int length = n - 3;
  for (int frame = 0; frame < m; ++frame) {
    float* const cells = out + frame * job->step;
    int i = 0;
    for (; i + 8 <= length; i += 8)
      STORE(cells + i, _mm256_add_ps(LOAD(cells + i), LOAD(in + frame * n + i)));
    for (; i < length; ++i) cells[i] += in[frame * n + i];
  }
  return 0;
}

PROGRAM(run_three_of_four_backwards) {
  for (int i = n * m / 4 - 1; i >= 0; --i) _mm_storeu_ps(out + 3 * i, _mm_loadu_ps(in + 4 * i));
  return 0;
}

PROGRAM(run_indices_from_floats) {
  const float* const middle = in + n * m / 2;
  for (int i = 0; i < m; ++i) out[i] = middle[(int)(out[m + i] * 9000)];
  return 0;
}

PROGRAM(run_indices_from_floats_in_place) {
  for (int i = 0; i < m; ++i) job->out[i] = out[(int)(in[i] * in[i] * 100)];
  return 0;
}

PROGRAM(run_chain_that_it_changes) {
  int* const next = (int*)picks;
  int at = 0;
  for (int i = 0; i < m; ++i) {
    const int was = at;
    at = next[at];
    next[was] = i;
    out[at] += in[i];
  }
  return at;
}

// Nothing but the data shows that the second loop leaves `job` alone.
PROGRAM(run_packed_between_loops) {
  for (int i = 0; i < job->n * job->m; ++i) out[i] = in[i] * in[i];
  int kept = 0;
  for (int i = 0; i < m; i += 1 + kept % 2) {
    if (in[i] > 0 && kept < m) out[kept++] = in[i];
  }
  for (int i = 0; i < job->n * job->m; ++i) out[i] += in[i];
  return kept;
}

PROGRAM(run_rows_tested_last) {
  int is_odd = 0;
  const float* chroma = in;
  do {
    int x = n;
    do {
      x -= 8;
      STORE(out + x, _mm256_sub_ps(LOAD(in + x), LOAD(chroma + x)));
    } while (x > 0);
    out += n, in += n;
    if (is_odd) chroma += n;
    is_odd = !is_odd;
  } while (--m);
  return is_odd;
}

static void put_three(float* to, __m128 four) { _mm_storeu_ps(to, four); }

PROGRAM(run_three_of_four_in_a_helper) {
  for (int i = 0; i < n * m / 4; ++i) put_three(out + 3 * i, _mm_loadu_ps(in + 4 * i));
  return 0;
}

PROGRAM(run_swapped_structs) {
  struct Half {
    float* cells;
    int count;
    float weight;
  } from = {out, n * m / 2, in[0]}, to = {out + n * m / 2, n * m / 2, in[1]};
  for (int step = 0; step < 100; ++step) {
    if (halve(to.cells, from.cells, from.count) < 0.01F) return step + (from.weight > 0);
    const struct Half was = from;
    from = to;
    to = was;
  }
  return -1;
}

// By their type the indices could reach the output, which follows the table.
PROGRAM(run_short_table) {
  const float* const table = job->out;
  const unsigned short* const indices = (const unsigned short*)picks;
  for (int i = 0; i < 2 * m; ++i) out[m + i] = table[indices[i]];
  return 0;
}

PROGRAM(run_planes_with_tails) {
  for (int plane = 0; plane < 3; ++plane) {
    const int width = plane ? (job->step + 3) >> 1 : job->step - 1;
    const int height = plane ? job->m / 100 : job->m / 75;
    for (int y = 0; y < height; ++y) {
      float* const row = rows[plane] + y * job->step;
      int x = 0;
      for (; x + 4 <= width; x += 4) _mm_storeu_ps(row + x, _mm_loadu_ps(in + x));
      for (; x < width; ++x) row[x] = -in[x];
    }
  }
  return 0;
}

PROGRAM(run_product_with_bumped_rows) {
  for (int i = 0; i < m; ++i) {
    for (int k = 0; k < 20; ++k) {
      const float* factors = in + k * n;
      float* sums = out + i * n;
      int j = 0;
      for (; j + 8 <= n - 3; j += 8, factors += 8, sums += 8)
        STORE(sums, _mm256_fmadd_ps(ALL(in[i + k]), LOAD(factors), LOAD(sums)));
      for (; j < n - 3; ++j) *sums++ -= *factors++;
    }
  }
  return 0;
}

PROGRAM(run_product_with_one_bumped_pointer) {
  const __m256_u* factors = (const __m256_u*)in;
  for (int k = 0; k < 20; ++k) {
    for (int j = 0; j < n * m / 20; j += 8)
      STORE(out + j, _mm256_fmadd_ps(ALL(in[k]), *factors++, LOAD(out + j)));
  }
  return (int)((const float*)factors - in);
}

PROGRAM(run_product_in_blocks) {
  for (int first = 0; first < m; first += 100) {
    for (int i = 0; i < 3 * job->step / 16; ++i) {
      for (int k = first; k < first + 100 && k < m; ++k) {
        for (int j = 0; j < 50 * n; j += 8)
          STORE(out + i * 50 * n + j,
                _mm256_fmadd_ps(ALL(in[k]), LOAD(in + k + j), LOAD(out + i * 50 * n + j)));
      }
    }
  }
  return 0;
}

PROGRAM(run_gathers_that_take_turns) {
  float* from = out;
  float* to = (float*)in;
  for (int step = 0; step < job->step; ++step) {
    for (int i = 0; i < m; ++i) to[i] = from[picks[i]] - from[i];
    float* const was = from;
    from = to;
    to = was;
  }
  return 0;
}

static int largest_root(float* roots, const float* values, int n, int m) {
  __m256 top = ALL(0);
  for (int y = 0; y < m; ++y) {
    for (int x = 0; x < n; x += 8) {
      const __m256 root = _mm256_sqrt_ps(_mm256_add_ps(LOAD(values + y * n + x), ALL(0.99F)));
      STORE(roots + y * n + x, root);
      top = _mm256_max_ps(top, root);
    }
  }
  return _mm256_extract_epi32(_mm256_castps_si256(top), 3);
}

PROGRAM(run_residual_over_rows) { return largest_root(out, in, n, m); }

PROGRAM(run_residual_over_rows_in_place) { return largest_root(out, job->out, n, m); }

static void mirror_rows(float* out, const float* in, float* buffer, int n, int m) {
  for (int y = 0; y < m; ++y) {
    for (int x = 0; x < n; x += 8) STORE(buffer + x, _mm256_sqrt_ps(LOAD(in + y * n + x)));
    for (int x = 0; x < n; ++x) out[y * n + x] = buffer[n - 1 - x];
  }
}

PROGRAM(run_callers_row_buffer) {
  mirror_rows(out, in, rows[7], n, m);
  return 0;
}

PROGRAM(run_row_buffer_in_the_output) {
  mirror_rows(out, in, job->out + 5 * n, n, m);
  return 0;
}
