#include <limits>
#include <numeric>
#include <vector>

#include "distance.h"
#include "neighbours.h"

namespace neighbours {

double kmeans_step(const Points& points, float* centres, std::size_t centre_count) {
  const std::size_t dim = points.dim;
  std::vector<int> owners(points.count);
  std::vector<float> errors(points.count);
#pragma omp parallel for
  for (std::size_t i = 0; i < points.count; ++i) {
    float least = std::numeric_limits<float>::max();
    int owner = 0;
    for (std::size_t c = 0; c < centre_count; ++c) {
      const float distance = squared_distance(points[i], centres + c * dim, dim);
      if (distance < least) {
        least = distance;
        owner = static_cast<int>(c);
      }
    }
    owners[i] = owner;
    errors[i] = least;
  }

  std::vector<float> sums(centre_count * dim);
  std::vector<int> members(centre_count);
  for (std::size_t i = 0; i < points.count; ++i) {
    ++members[owners[i]];
    for (std::size_t d = 0; d < dim; ++d) sums[owners[i] * dim + d] += points[i][d];
  }
  for (std::size_t c = 0; c < centre_count; ++c) {
    if (members[c] == 0) continue;
    for (std::size_t d = 0; d < dim; ++d)
      centres[c * dim + d] = sums[c * dim + d] / static_cast<float>(members[c]);
  }
  return std::accumulate(errors.begin(), errors.end(), 0.0);
}

}  // namespace neighbours
