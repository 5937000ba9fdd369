// Exact nearest-neighbour search, and a step of k-means.
#pragma once

#include <cstddef>
#include <cstdint>

namespace neighbours {

struct Points {
  const float* data;
  std::size_t count;
  std::size_t dim;

  const float* operator[](std::size_t i) const { return data + i * dim; }
};

// For each query, the `k` nearest points, nearest first.
void search(const Points& points, const Points& queries, std::size_t k, float* distances,
            std::int64_t* labels);

// Moves each centre to the mean of its points. Gives the sum of their squared distances before.
double kmeans_step(const Points& points, float* centres, std::size_t centre_count);

}  // namespace neighbours
