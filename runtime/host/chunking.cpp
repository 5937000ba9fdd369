#include "host/chunking.h"

#include <bit>

#include "host/crew.h"

namespace avx2cuda::detail {
namespace {

struct Pace {
  std::int64_t least_bytes;  // of a chunk; below this, the calls into the driver dominate
  std::int64_t most_bytes;
  int members;
};

// Bounced data moves fastest in chunks that stay in a core's cache between the two copies, on every
// core. Direct copies need only enough threads to keep both directions of the bus busy.
constexpr Pace kBouncedPace{kMiB / 4, 4 * kMiB, INT32_MAX};
constexpr Pace kDirectPace{4 * kMiB, 8 * kMiB, 8};
constexpr std::int64_t kChunksToFillPipeline = 16;

// Iterations are the GPU's parallelism, so a chunk should have this many, however large they are.
constexpr std::int64_t kBusyIterations = 128;

// Many large stages could exhaust a device that one of them would fit.
constexpr std::int64_t kMostBytesInFlight = 512 * kMiB;

// A chunk's bytes are taken to be what one granule needs, plus so much for each further one.
struct ChunkCost {
  std::int64_t least = 0;
  std::int64_t per_granule = 0;
  bool bounces = false;

  // What every chunk needs again, such as a table or a halo.
  std::int64_t repeated() const { return std::max<std::int64_t>(least - per_granule, 0); }
};

ChunkCost sample_cost(const Call& call, int index, Layout& layout) {
  const Step& step = call.queue.steps[index];
  const std::int64_t first = (step.count - 1) / step.granule / 2 * step.granule;
  const auto bytes_of_granules = [&](std::int64_t granules) {
    const Range iterations{first, std::min(first + (granules * step.granule), step.count)};
    layout.arrange(call, part_of_call({}, Part::Chunk, index, iterations));
    return std::min(layout.data_bytes(), INT64_MAX / (4 * kBusyIterations));
  };
  ChunkCost cost;
  cost.least = bytes_of_granules(1);
  cost.per_granule = std::max<std::int64_t>(bytes_of_granules(2) - cost.least, 0);
  cost.bounces = call.placement.stages_plain || layout.bounces(call);
  return cost;
}

// Keeps a count's leading bits, so that chunks begin at well-aligned addresses.
std::int64_t round_off(std::int64_t count) {
  const auto unit = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(count)));
  return round_down(count, std::max<std::int64_t>(unit / 16, 1));
}

}  // namespace

Chunking cut_step(const Call& call, int index, std::int64_t limit, Layout& layout) {
  const Step& step = call.queue.steps[index];
  Chunking chunking;
  layout.arrange(call, part_of_call({}, Part::Step, index));
  chunking.step_bytes = layout.data_bytes();
  if (!step.chunkable || step.count <= step.granule) return chunking;

  const ChunkCost cost = sample_cost(call, index, layout);
  const Pace& pace = cost.bounces ? kBouncedPace : kDirectPace;
  const int members = std::min(pace.members, Crew::largest());
  const std::int64_t paced =
      std::clamp(chunking.step_bytes / kChunksToFillPipeline, pace.least_bytes, pace.most_bytes);
  const std::int64_t amortised = 8 * cost.repeated();
  const std::int64_t busy = cost.per_granule * (kBusyIterations / step.granule);
  const std::int64_t allowed = std::max(limit / members, std::min(amortised, limit));
  chunking.bytes = std::max(std::min(std::max({paced, amortised, busy}), allowed), cost.least);
  if (chunking.bytes >= chunking.step_bytes) return chunking;

  const std::int64_t further_granules = (step.count - 1) / step.granule;
  const auto added = static_cast<std::int64_t>(
      static_cast<double>(chunking.bytes - cost.least) * static_cast<double>(further_granules) /
      static_cast<double>(chunking.step_bytes - cost.least));
  chunking.iterations = round_off(1 + added) * step.granule;
  chunking.chunks = ((step.count - 1) / chunking.iterations) + 1;
  const std::int64_t fitting =
      std::min(limit, kMostBytesInFlight) / std::max<std::int64_t>(chunking.bytes, 1);
  chunking.members =
      static_cast<int>(std::clamp<std::int64_t>(std::min(fitting, chunking.chunks), 1, members));
  // A few large chunks would leave most of the copying threads idle.
  chunking.is_faster =
      chunking.members > 1 && (chunking.bytes <= paced || 2 * chunking.members >= members);
  return chunking;
}

}  // namespace avx2cuda::detail
