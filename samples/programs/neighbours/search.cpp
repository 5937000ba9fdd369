#include <queue>
#include <stdexcept>
#include <utility>

#include "distance.h"
#include "neighbours.h"

namespace neighbours {

void search(const Points& points, const Points& queries, std::size_t k, float* distances,
            std::int64_t* labels) {
  if (points.dim != queries.dim) throw std::invalid_argument("the dimensions differ");
  if (k == 0 || k > points.count) throw std::invalid_argument("k is out of range");
#pragma omp parallel for
  for (std::size_t q = 0; q < queries.count; ++q) {
    std::priority_queue<std::pair<float, std::int64_t>> best;
    for (std::size_t i = 0; i < points.count; ++i) {
      const float distance = squared_distance(queries[q], points[i], points.dim);
      if (best.size() < k) {
        best.emplace(distance, i);
      } else if (distance < best.top().first) {
        best.pop();
        best.emplace(distance, i);
      }
    }
    for (std::size_t rank = k; rank-- > 0; best.pop()) {
      distances[q * k + rank] = best.top().first;
      labels[q * k + rank] = best.top().second;
    }
  }
}

}  // namespace neighbours
