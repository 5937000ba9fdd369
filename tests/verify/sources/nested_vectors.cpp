// The standard library keeps its pointers inside several wrappers.
#include <immintrin.h>

#include <vector>

using Rows = std::vector<std::vector<float>>;

void double_rows(Rows& rows) {
  for (std::vector<float>& row : rows) {
    for (std::size_t i = 0; i + 4 <= row.size(); i += 4) {
      _mm_storeu_ps(&row[i], _mm_add_ps(_mm_loadu_ps(&row[i]), _mm_loadu_ps(&row[i])));
    }
  }
}

int always_crashes(const Rows& rows, int n) { return _mm_popcnt_u32(rows[0][0]) / (n - n); }
