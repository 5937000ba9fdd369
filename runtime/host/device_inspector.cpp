#include "host/device_inspector.h"

#include <bit>

#include "host/mirrors.h"

namespace avx2cuda::detail {
namespace {

using Hull = DeviceInspection::Hull;
using Pass = DeviceInspection::Pass;

bool overlap(const Hull& a, const Hull& b) {
  return std::max(a.begin, b.begin) < std::min(a.end, b.end);
}

bool meets_a_write(std::span<const Hull> hulls, const DeviceInspection::Findings& found) {
  return std::ranges::any_of(hulls, [&](const Hull& hull) {
    return std::ranges::any_of(found.written,
                               [&](const Hull& written) { return overlap(hull, written); });
  });
}

}  // namespace

bool InspectionRunner::run(const Inspect& inspect, std::int64_t count, Tally* tally,
                           DeviceInspection::Findings& found) {
  // Each thread ends with some atomic operations on the same few words.
  constexpr std::int64_t kMostThreads = std::int64_t{1} << 17;
  // One thread claims all the cells of an iteration.
  constexpr std::uint64_t kLongestIteration = std::uint64_t{1} << 16;
  DeviceInspection job;
  for (const Place& table : inspect.tables) {
    if (table.root < 0 || table.root >= DeviceInspection::kMostRoots) return false;
    const Range allocation = backend_.allocation(table.address);
    job.loadable[table.root] = {allocation.begin, allocation.end};
    job.distances[table.root] = mirror_at(table.address).distance;
  }
  if (count >= DeviceInspection::kNoOwner || !findings_.try_reserve(sizeof found)) return false;
  job.threads = std::min(count, kMostThreads);
  job.findings = reinterpret_cast<DeviceInspection::Findings*>(findings_.data());
  const auto launch = [&](Pass pass) {
    job.pass = pass;
    inspect.on_device(inspect.code, job, backend_.thread_stream());
    if (tally != nullptr) tally->add_launches(1, 0, 0);
  };
  const auto download = [&] {
    backend_.copy(&found, job.findings, sizeof found);
    backend_.wait();
  };
  backend_.copy(job.findings, &found, sizeof found);
  launch(Pass::Measure);
  download();
  if (found.has_failed != 0 || meets_a_write(found.loaded, found)) return false;
  if (found.write_edges == 0) return true;
  if (found.bytes_touched / static_cast<std::uint64_t>(count) > kLongestIteration ||
      !lay_out_owners(found, job))
    return false;
  launch(Pass::ClaimWrites);
  if (meets_a_write(found.read, found)) launch(Pass::CheckReads);
  download();
  return true;
}

// A cell is as large as the ends of all writes allow. Where two roots' writes overlap, both regions
// see both.
bool InspectionRunner::lay_out_owners(const DeviceInspection::Findings& found,
                                      DeviceInspection& job) {
  // Clearing them must take time in proportion to what the step does.
  constexpr std::uint64_t kMostCellsForAByte = 4;
  job.cell_bits = std::countr_zero(found.write_edges);
  const auto cells_of = [&](const Hull& hull) { return (hull.end - hull.begin) >> job.cell_bits; };
  std::int64_t cells = 0;
  for (int root = 0; root < DeviceInspection::kMostRoots; ++root) {
    const Hull& written = found.written[root];
    if (written.end <= written.begin) continue;
    job.regions[job.region_count++] = {written, root};
    cells += cells_of(written);
  }
  const auto bytes = cells * static_cast<std::int64_t>(sizeof(std::uint32_t));
  if (static_cast<std::uint64_t>(cells) > (kMostCellsForAByte * found.bytes_touched) + kMiB ||
      !owners_.try_reserve(bytes))
    return false;
  backend_.fill(owners_.data(), 0xff, bytes);
  auto* next = reinterpret_cast<std::uint32_t*>(owners_.data());
  for (DeviceInspection::Region& region : std::span(job.regions).first(job.region_count)) {
    region.owners = next;
    next += cells_of(region.addresses);
  }
  return true;
}

}  // namespace avx2cuda::detail
