#include <immintrin.h>

#include "lists.h"

static inline float sum_of_lanes(__m256 v) {
  __m128 sum = _mm_add_ps(_mm256_castps256_ps128(v), _mm256_extractf128_ps(v, 1));
  sum = _mm_hadd_ps(sum, sum);
  return _mm_cvtss_f32(_mm_hadd_ps(sum, sum));
}

static inline __m256 gaps_along(const float* x, int i, __m256i others, float box) {
  const __m256 gaps = _mm256_sub_ps(_mm256_set1_ps(x[i]), _mm256_i32gather_ps(x, others, 4));
  const __m256 boxes = _mm256_round_ps(_mm256_mul_ps(gaps, _mm256_set1_ps(1.0f / box)),
                                       _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
  return _mm256_fnmadd_ps(boxes, _mm256_set1_ps(box), gaps);
}

void compute_forces(const Atoms* atoms, const Lists* lists, float cutoff, Forces* forces) {
  const __m256i lanes = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
  const __m256 one = _mm256_set1_ps(1.0f);
#pragma omp parallel for
  for (int i = 0; i < atoms->count; ++i) {
    const int* own = lists->neighbours + (size_t)i * MOST_NEIGHBOURS;
    __m256 fx = _mm256_setzero_ps();
    __m256 fy = fx;
    __m256 fz = fx;
    __m256 energy = fx;
    for (int at = 0; at < lists->lengths[i]; at += 8) {
      const __m256i is_listed =
          _mm256_cmpgt_epi32(_mm256_set1_epi32(lists->lengths[i] - at), lanes);
      const __m256i others = _mm256_maskload_epi32(own + at, is_listed);
      const __m256 dx = gaps_along(atoms->x, i, others, atoms->box);
      const __m256 dy = gaps_along(atoms->y, i, others, atoms->box);
      const __m256 dz = gaps_along(atoms->z, i, others, atoms->box);
      const __m256 r2 = _mm256_fmadd_ps(dx, dx, _mm256_fmadd_ps(dy, dy, _mm256_mul_ps(dz, dz)));
      const __m256 counts =
          _mm256_and_ps(_mm256_castsi256_ps(is_listed),
                        _mm256_cmp_ps(r2, _mm256_set1_ps(cutoff * cutoff), _CMP_LT_OQ));
      const __m256 s2 = _mm256_and_ps(counts, _mm256_div_ps(one, r2));
      const __m256 s6 = _mm256_mul_ps(s2, _mm256_mul_ps(s2, s2));
      const __m256 push = _mm256_mul_ps(
          _mm256_mul_ps(s2, s6), _mm256_fmsub_ps(s6, _mm256_set1_ps(48.0f), _mm256_set1_ps(24.0f)));
      fx = _mm256_fmadd_ps(push, dx, fx);
      fy = _mm256_fmadd_ps(push, dy, fy);
      fz = _mm256_fmadd_ps(push, dz, fz);
      energy = _mm256_fmadd_ps(s6, _mm256_sub_ps(s6, one), energy);
    }
    forces->x[i] = sum_of_lanes(fx);
    forces->y[i] = sum_of_lanes(fy);
    forces->z[i] = sum_of_lanes(fz);
    forces->energy[i] = 2.0f * sum_of_lanes(energy);
  }
}
