// What generated code needs for loops that add to cells which data picks, as a sum of forces does.
// Iterations write a record for each update, in their order, and buckets.h applies those.
//
// Only the device may know how many records fit a slab of iterations, so one resident grid runs
// all passes. The body has:
//
//   forms, common_forms                     see scatter/form.h: the bits of any record, and of all
//   fixed_records                           of each iteration, or 0 if that varies
//   void start(int64_t) const;              puts its accumulators into the frame
//   int64_t records_of(int64_t i) const;    stores nothing
//   void operator()(int64_t i, void* records) const;   the iteration, without its updates
//   void whole(int64_t i) const;            with them
#pragma once

#include <avx2cuda/port/device_grid.h>
#include <avx2cuda/scatter/buckets.h>

namespace avx2cuda {
namespace detail {
inline namespace AVX2CUDA_BACKEND {

// Of an iteration, or of the start if that is negative.
template <class Body>
struct LonePass : BodyPass<Body> {
  AVX2CUDA_DEVICE void operator()(std::int64_t /*group*/) const {
    if (iteration < 0) return this->entered().start(0);
    if constexpr (Body::fixed_records == 0) this->entered().whole(iteration);
  }

  std::int64_t iteration;
};

template <class Body>
struct CountingPass : BodyPass<Body> {
  AVX2CUDA_DEVICE void operator()(std::int64_t k) const {
    const std::int64_t records = k < count ? this->entered().records_of(first + k) : 0;
    if (Body::G::lane() == 0) counts[k] = records;
  }

  std::int64_t first;
  std::int64_t count;
  std::int64_t* counts;
};

template <class Body, class Record>
struct RecordingPass : BodyPass<Body> {
  AVX2CUDA_DEVICE void operator()(std::int64_t k) const {
    Record* const own =
        records + (Body::fixed_records > 0 ? k * Body::fixed_records : places[k] - places[0]);
    this->entered()(first + k, own);
  }

  std::int64_t first;
  const std::int64_t* places;
  Record* records;
};

template <class Body>
class Scatterer {
 public:
  static AVX2CUDA_DEVICE void run(const Body& body, std::int64_t count, void* scratch,
                                  std::size_t room, const GridPasses& passes) {
    // Each record is there twice, and the counts take an eighth of the room at most.
    const auto capacity = static_cast<std::int64_t>(room / 8 * 7 / (2 * sizeof(Record)));
    const std::int64_t window = capacity / 8;
    auto* const records = static_cast<Record*>(scratch);
    auto* const places = reinterpret_cast<std::int64_t*>(records + 2 * capacity);
    auto* const sums = places + window + 1;
    auto* const table = reinterpret_cast<unsigned*>(sums + Places::extra_for(window + 1));
    const Buckets buckets{records, records + capacity, table, table + Buckets::table_for(capacity),
                          modes_of(body)};
    passes(LonePass<Body>{{body}, -1}, 1);
    std::int64_t counted_from = 0;
    std::int64_t counted = 0;
    AVX2CUDA_ROLLED
    for (std::int64_t first = 0; first < count;) {
      std::int64_t taken = count - first;
      std::int64_t made = 0;
      if constexpr (Body::fixed_records > 0) {
        taken = plain_indexing::minimum(taken, capacity / Body::fixed_records);
        made = taken * Body::fixed_records;
      } else {
        if (first == counted_from + counted) {
          counted_from = first;
          counted = plain_indexing::minimum(taken, window);
          passes(CountingPass<Body>{{body}, first, counted, places}, counted + 1);
          Places::run(places, 1, static_cast<unsigned>(counted + 1), sums, passes);
          DeviceGrid::sync();
        }
        const std::int64_t* const own = places + (first - counted_from);
        taken = as_many_as_fit(own, counted_from + counted - first, capacity);
        made = own[taken] - own[0];
      }
      if (taken == 0) {
        passes(LonePass<Body>{{body}, first++}, 1);
        continue;
      }
      passes(RecordingPass<Body, Record>{{body}, first, places + (first - counted_from), records},
             taken);
      if (made > 0) buckets.run(static_cast<unsigned>(made), passes);
      first += taken;
    }
  }

 private:
  using Single = Group<1, kIsModal<typename Body::G> ? Math::Modal : Math::Strict>;
  using Buckets = detail::Buckets<Single, Body::forms, Body::common_forms>;
  using Record = typename Buckets::Record;
  using Places = PrefixSums<Single, std::int64_t>;

  static AVX2CUDA_DEVICE std::int64_t as_many_as_fit(const std::int64_t* places, std::int64_t most,
                                                     std::int64_t capacity) {
    std::int64_t least = 0;
    while (least < most) {
      const std::int64_t middle = (least + most + 1) / 2;
      const bool fits = places[middle] - places[0] <= capacity;
      least = fits ? middle : least;
      most = fits ? most : middle - 1;
    }
    return least;
  }
};

}  // namespace AVX2CUDA_BACKEND
}  // namespace detail

inline namespace AVX2CUDA_BACKEND {

struct ScatterRunner : detail::SteeringRunner {
  static constexpr std::size_t kMostRoom = std::size_t{512} << 20;

  template <class Body>
  static AVX2CUDA_DEVICE void run(const Body& body, std::int64_t count, void* scratch,
                                  std::size_t room, const detail::GridPasses& passes) {
    detail::Scatterer<Body>::run(body, count, scratch, room, passes);
  }
};

}  // namespace AVX2CUDA_BACKEND
}  // namespace avx2cuda
