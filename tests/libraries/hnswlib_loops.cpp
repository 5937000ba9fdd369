// hnswlib's AVX distances, from one query to each of many points.
#include <hnswlib/hnswlib.h>

#include <cstddef>

template <auto Distance>
static void distances(const float* query, const float* points, std::size_t dimension, float* out,
                      std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    out[i] = Distance(query, points + i * dimension, &dimension);
  }
}

void hnswlib_squared_distances(const float* query, const float* points, std::size_t dimension,
                               float* out, std::size_t count) {
  distances<hnswlib::L2SqrSIMD16ExtAVX>(query, points, dimension, out, count);
}

void hnswlib_inner_products_by_16(const float* query, const float* points, std::size_t dimension,
                                  float* out, std::size_t count) {
  distances<hnswlib::InnerProductDistanceSIMD16ExtAVX>(query, points, dimension, out, count);
}

void hnswlib_inner_products_by_4(const float* query, const float* points, std::size_t dimension,
                                 float* out, std::size_t count) {
  distances<hnswlib::InnerProductDistanceSIMD4ExtAVX>(query, points, dimension, out, count);
}
