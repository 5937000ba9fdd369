#include "arguments.h"

#include <immintrin.h>

#include <cassert>

// expect: parallel
void brighten(const Image& image, float amount) {
  for (int y = 0; y < image.height; ++y) {
    float* row = image.pixels + y * image.pitch;
    for (int x = 0; x + 8 <= image.width; x += 8) {
      _mm256_storeu_ps(row + x, _mm256_add_ps(_mm256_loadu_ps(row + x), _mm256_set1_ps(amount)));
    }
  }
}

// expect: parallel
void copy_image(Image to, Image from) {
  assert(to.width == from.width);
  for (; to.height > 0; --to.height, to.pixels += to.pitch, from.pixels += from.pitch) {
    for (int x = 0; x + 8 <= to.width; x += 8)
      _mm256_storeu_ps(to.pixels + x, _mm256_loadu_ps(from.pixels + x));
  }
}

// expect: parallel
void Ramp::add_to(float amount) {
  std::size_t i = done;
  for (; i + 8 <= size; i += 8) {
    _mm256_storeu_ps(data + i, _mm256_add_ps(_mm256_loadu_ps(data + i), _mm256_set1_ps(amount)));
  }
  done = i;
}

// expect: parallel
void mix_channels(float* const* out, const float* const* in, int channels, int n, float gain) {
  if (gain == 0) return;
  for (int channel = 0; channel < channels; ++channel) {
    for (int i = 0; i + 8 <= n; i += 8) {
      _mm256_storeu_ps(out[channel] + i,
                       _mm256_mul_ps(_mm256_loadu_ps(in[channel] + i), _mm256_set1_ps(gain)));
    }
  }
}

// expect: parallel
void fill_planes(float* out, const int* width, const int* height, int planes, int pitch) {
  for (int p = 0; p < planes; ++p) {
    for (int y = 0; y < height[p]; ++y) {
      for (int x = 0; x + 8 <= width[p]; x += 8)
        _mm256_storeu_ps(out + (p * 20 + y) * pitch + x, _mm256_set1_ps(p + 100));
    }
  }
}

// expect: parallel
void add_planes(const Image* to, const Image* from, int planes) {
  for (int p = 0; p < planes; ++p) {
    for (int y = 0; y < to[p].height; ++y) {
      for (int x = 0; x < to[p].width; ++x) {
        float* sum = &to[p].pixels[y * to[p].pitch + x];
        _mm_store_ss(sum, _mm_set_ss(*sum + from[p].pixels[y * from[p].pitch + x]));
      }
    }
  }
}

// The host can tell which row the loop touches, but not which is marked.
// expect: parallel loaded-pointer
void double_and_mark(float* const* rows, int n) {
  for (int i = 0; i + 8 <= n; i += 8) {
    const __m256 value = _mm256_loadu_ps(rows[0] + i);
    _mm256_storeu_ps(rows[0] + i, _mm256_add_ps(value, value));
  }
  rows[rows[0][0] > 100 ? 1 : 0][n + 8] = 99;
}

// The loop overwrites its own bound.
// expect: serial loop-trip-count
void count_to_size(int* sized) {
  for (int i = 0; i < sized[8]; i += 8)
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(sized + i), _mm256_set1_epi32(24));
}

// expect: parallel
void look_up(float* out, const int* indices, int n, const float* table, int size) {
  for (int i = 0; i + 8 <= n; i += 8) {
    const __m256i index = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(indices + i));
    _mm256_storeu_ps(out + i, _mm256_i32gather_ps(
                                  table, _mm256_min_epi32(index, _mm256_set1_epi32(size - 1)), 4));
  }
}

// expect: parallel unknown-extent 'packed'
int keep_negative(float* packed, const float* samples, int n) {
  int kept = 0;
  for (int i = 0; i < n; ++i) {
    if (_mm_movemask_ps(_mm_load_ss(samples + i)) != 0 && kept < n) packed[kept++] = samples[i];
  }
  return kept;
}

// expect: serial no-parallel-loop --batch
float square(float* product, const float* matrix) {
  __m128 rows[4];
  for (int r = 0; r < 4; ++r) {
    rows[r] = _mm_setzero_ps();
    for (int c = 0; c < 4; ++c) {
      rows[r] = _mm_add_ps(
          rows[r], _mm_mul_ps(_mm_set1_ps(matrix[4 * r + c]), _mm_loadu_ps(matrix + 4 * c)));
    }
  }
  for (int r = 0; r < 4; ++r) _mm_storeu_ps(product + 4 * r, rows[r]);
  return _mm_cvtss_f32(rows[3]);
}

// One byte in each MiB, so that a count above 2^32 takes no time.
// expect: parallel
std::uint64_t sum_bytes(const std::uint8_t* bytes, std::size_t n) {
  __m128i sum = _mm_setzero_si128();
  for (std::size_t i = 0; i < n; i += std::size_t{1} << 20)
    sum = _mm_add_epi64(sum, _mm_cvtsi32_si128(bytes[i]));
  return _mm_cvtsi128_si64(sum);
}

// The counter stops being exact after 2^24.
// expect: parallel
void float_ramp(float* out, std::size_t n) {
  __m128 position = _mm_set1_ps(16777000);
  for (std::size_t i = 0; i + 4 <= n; i += 4) {
    _mm_storeu_ps(out + i, position);
    position = _mm_add_ps(position, _mm_setr_ps(1, 3, 5, 7));
  }
}

// expect: parallel
void double_all(std::vector<float>& values) {
  for (std::size_t i = 0; i + 8 <= values.size(); i += 8) {
    const __m256 value = _mm256_loadu_ps(&values[i]);
    _mm256_storeu_ps(&values[i], _mm256_add_ps(value, value));
  }
}

// expect: parallel
void flip_case(std::string& text) {
  std::size_t i = 0;
  for (; i + 32 <= text.size(); i += 32) {
    auto* const place = reinterpret_cast<__m256i*>(&text[i]);
    _mm256_storeu_si256(place, _mm256_xor_si256(_mm256_loadu_si256(place), _mm256_set1_epi8(32)));
  }
  for (; i < text.size(); ++i) text[i] ^= 32;
}

// expect: parallel
void add_picked_rows(std::uint64_t* out, const std::uint64_t* const* rows,
                     const std::uint64_t* keys, int n) {
  for (int i = 0; i < n; i += 2) {
    const __m128i row = _mm_loadu_si128(reinterpret_cast<const __m128i*>(rows[keys[i] % 2]));
    const __m128i key = _mm_loadu_si128(reinterpret_cast<const __m128i*>(keys + i));
    _mm_storeu_si128(reinterpret_cast<__m128i*>(out + i), _mm_add_epi64(row, key));
  }
}

// expect: parallel
void double_rows(std::vector<std::vector<float>>& rows) {
  for (std::vector<float>& row : rows) {
    for (std::size_t i = 0; i + 8 <= row.size(); i += 8)
      _mm256_storeu_ps(&row[i], _mm256_mul_ps(_mm256_loadu_ps(&row[i]), _mm256_set1_ps(2)));
  }
}

// expect: parallel unknown-extent
void colour(float* values, int n, const Image* palette) {
  for (int i = 0; i < n; i += 8) {
    const __m256 value = _mm256_loadu_ps(values + i);
    const __m256i index = _mm256_cvtps_epi32(_mm256_mul_ps(value, value));
    _mm256_storeu_ps(values + i, _mm256_i32gather_ps(palette->pixels, index, 4));
  }
}

// expect: serial loaded-pointer
void scale_list(Node* first, float gain) {
  for (Node* node = first; node != nullptr; node = node->next)
    _mm256_storeu_ps(node->values,
                     _mm256_mul_ps(_mm256_loadu_ps(node->values), _mm256_set1_ps(gain)));
}

// expect: parallel
void follow(float* to, const float* from, int n) {
  for (int i = 0; i < n; i += 8)
    _mm256_storeu_ps(to + i, _mm256_add_ps(_mm256_loadu_ps(from + i), _mm256_set1_ps(1)));
}

// expect: parallel unknown-extent
void pack_between_loops(int* kept, float* values, const int* count) {
  for (int i = 0; i < *count; i += 8)
    _mm256_storeu_ps(values + i, _mm256_add_ps(_mm256_loadu_ps(values + i), _mm256_set1_ps(8)));
  for (int i = 0; i < 40; ++i) {
    if (values[i] > 20) *kept++ = static_cast<int>(values[i]);
  }
  for (int i = 0; i < *count; i += 8)
    _mm256_storeu_ps(values + i, _mm256_sqrt_ps(_mm256_loadu_ps(values + i)));
}

// expect: parallel
void add_present_rows(float* out, const float* const* rows, int count) {
  for (int i = 0; i < count; ++i) {
    const __m256 row = rows[i] != nullptr ? _mm256_loadu_ps(rows[i]) : _mm256_set1_ps(-1);
    _mm256_storeu_ps(out + 8 * i, row);
  }
}
