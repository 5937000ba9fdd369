#include "reuse/panels.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

#include <numeric>

#include "reuse/windows.h"

namespace avx2cuda::reuse {
namespace {

constexpr std::int64_t kWidest = 16;  // Of one thread's accesses.
constexpr std::int64_t kBanks = 32;

using Addresses = std::array<std::int64_t, 32>;

std::int64_t extent_of(const Numbers& steps, const std::vector<Spread>& spreads) {
  std::int64_t extent = 0;
  for (std::size_t depth = 0; depth < steps.size(); ++depth)
    extent += std::abs(steps[depth]) * (spreads[depth].extent() - 1);
  return extent;
}

// What divides the distance between any two bases.
std::int64_t base_alignment(const Window& window, const std::vector<Spread>& spreads) {
  std::int64_t alignment = 0;
  for (std::size_t depth = 0; depth < window.steps.size(); ++depth) {
    if (spreads[depth].bases > 1)
      alignment = std::gcd(alignment, window.steps[depth] * spreads[depth].base_step());
  }
  return alignment;
}

// Each of `starts`, at each offset of each counter. Of the loops, only the innermost is unrolled.
Numbers with_offsets(Numbers starts, const Numbers& steps, const std::vector<Spread>& spreads,
                     std::size_t outer_loops) {
  for (std::size_t depth = 0; depth < steps.size(); ++depth) {
    const bool is_outer_loop = depth + 1 < steps.size() && depth + 1 + outer_loops >= steps.size();
    const std::size_t count = is_outer_loop || steps[depth] == 0 ? 0 : starts.size();
    const std::int64_t step = std::abs(steps[depth]) * spreads[depth].offset_step();
    for (std::size_t k = 0; k < count; ++k) {
      for (std::int64_t offset = 1; offset < spreads[depth].offsets; ++offset)
        starts.push_back(starts[k] + (offset * step));
    }
    std::ranges::sort(starts);
    starts.erase(std::unique(starts.begin(), starts.end()), starts.end());
  }
  return starts;
}

std::size_t outer_loops_of(const Window& window) {
  return std::max<std::size_t>(window.loops.size(), 1) - 1;
}

double rows_of_thread(const Window& window, const std::vector<Spread>& spreads) {
  std::size_t rows = 1;
  for (const Window::Axis& axis : window.axes) {
    Numbers own(axis.rows);
    std::iota(own.begin(), own.end(), 0);
    rows *= with_offsets(own, axis.steps, spreads, outer_loops_of(window)).size();
  }
  return static_cast<double>(rows);
}

// Where each thread of the warp finds its first row, and its first byte in that.
std::pair<Addresses, Addresses> places_of(const Window& window, const std::vector<Spread>& spreads,
                                          const Numbers& rows, const Warp& warp,
                                          const ir::Type& type) {
  const std::int64_t share = share_of(type, warp.lanes);
  std::array<std::int64_t, 3> row_steps{};
  std::array<std::int64_t, 3> byte_steps{};
  for (std::size_t level = 0; level < window.steps.size() - window.loops.size(); ++level) {
    for (std::size_t axis = 0; axis < rows.size(); ++axis) {
      row_steps[level] = (row_steps[level] * rows[axis]) +
                         (std::abs(window.axes[axis].steps[level]) * spreads[level].base_step());
    }
    byte_steps[level] = std::abs(window.steps[level]) * spreads[level].base_step();
  }
  std::pair<Addresses, Addresses> places;
  for (unsigned thread = 0; thread < 32; ++thread) {
    const auto& group = warp.groups[thread];
    const auto sum = [&](const auto& steps) {
      return (group[0] * steps[0]) + (group[1] * steps[1]) + (group[2] * steps[2]);
    };
    places.first[thread] = sum(row_steps);
    places.second[thread] =
        sum(byte_steps) + (thread % warp.lanes * share % static_cast<std::int64_t>(type.size));
  }
  return places;
}

// Wide accesses go a part of the warp at a time. Where pairs of threads agree, parts are twice as
// large.
int wavefronts_of(const Addresses& addresses, std::int64_t granule) {
  const auto agree = [&](unsigned partner) {
    for (unsigned thread = 0; thread < 32; ++thread) {
      if (addresses[thread] != addresses[thread ^ partner]) return false;
    }
    return true;
  };
  const std::int64_t unit = std::max<std::int64_t>(granule, 4);
  const std::int64_t banks = 4 * kBanks / unit;
  const std::int64_t part = std::min<std::int64_t>(banks * (agree(1) || agree(2) ? 2 : 1), 32);
  int total = 0;
  for (std::int64_t first = 0; first < 32; first += part) {
    std::int64_t units[32];
    for (std::int64_t k = 0; k < part; ++k) units[k] = addresses[first + k] / unit;
    std::sort(units, units + part);
    int in_bank[kBanks] = {};
    int most = 0;
    for (std::int64_t k = 0; k < part; ++k) {
      if (k == 0 || units[k] != units[k - 1]) most = std::max(most, ++in_bank[units[k] % banks]);
    }
    total += most;
  }
  return total;
}

std::int64_t position(const Panel& panel, std::int64_t byte) {
  return panel.period == 0 ? byte : byte + (byte / panel.period * panel.pad);
}

int wavefronts_in(const Panel& panel, const std::pair<Addresses, Addresses>& places,
                  std::int64_t granule) {
  Addresses addresses;
  for (unsigned thread = 0; thread < 32; ++thread)
    addresses[thread] =
        (places.first[thread] * panel.pitch) + position(panel, places.second[thread]);
  return wavefronts_of(addresses, granule);
}

double distinct(Addresses addresses, std::int64_t unit) {
  for (std::int64_t& address : addresses) address /= unit;
  std::ranges::sort(addresses);
  return static_cast<double>(std::unique(addresses.begin(), addresses.end()) - addresses.begin());
}

}  // namespace

Warp::Warp(const TileShape& shape, unsigned rank) : lanes(shape.lanes) {
  for (unsigned thread = 0; thread < 32; ++thread) {
    const std::int64_t group = thread / lanes;
    std::int64_t rest = group / shape.run;
    for (unsigned level = rank - 1; level-- > 0; rest /= shape.spreads[level].bases)
      groups[thread][level] = rest % shape.spreads[level].bases;
    groups[thread][rank - 1] = (rest * shape.run) + (group % shape.run);
  }
}

std::int64_t share_of(const ir::Type& type, unsigned lanes) {
  const auto bytes = static_cast<std::int64_t>(type.size);
  return type.is(ir::TypeKind::Vector) ? std::min<std::int64_t>(bytes, 32 / lanes) : bytes;
}

Panel lay_out(const Window& window, const std::vector<Spread>& spreads, const Warp& warp) {
  Panel panel{.window = &window, .spreads = spreads};
  for (const Window::Axis& axis : window.axes)
    panel.rows.push_back(axis.rows + extent_of(axis.steps, spreads));
  // A buffer and its rows mostly begin at multiples of 16 bytes.
  std::int64_t lowest = fixed_offset(window);
  for (std::size_t depth = 0; depth < window.steps.size(); ++depth)
    lowest += std::min<std::int64_t>(window.steps[depth], 0) * (spreads[depth].extent() - 1);
  panel.lead = window.writes ? 0 : lowest & (kWidest - 1);
  panel.end = panel.lead + window.bytes + extent_of(window.steps, spreads);
  panel.row_bytes = static_cast<std::int64_t>(llvm::alignTo(panel.end, kWidest));

  const std::int64_t alignment = base_alignment(window, spreads);
  std::size_t widest = 0;
  for (const auto [k, member] : llvm::enumerate(window.members)) {
    const ir::Type& type = *member.node->type;
    const std::int64_t share = share_of(type, warp.lanes);
    std::int64_t granule = std::gcd(alignment, kWidest);
    if (share < member.node->bytes() || window.writes) granule = std::gcd(granule, share);
    if (window.writes) granule = std::gcd(std::gcd(granule, member.byte), window.bytes);
    panel.granules.push_back(granule);
    if (type.size > window.members[widest].node->type->size) widest = k;
  }

  const auto places =
      places_of(window, spreads, panel.rows, warp, *window.members[widest].node->type);
  const bool spans_rows = llvm::any_of(places.first, [](std::int64_t row) { return row != 0; });
  const bool has_long_stride = alignment > kWidest && alignment % kWidest == 0 &&
                               std::ranges::max(places.second) >= 4 * kBanks;
  Panel best;
  std::pair<int, std::int64_t> least{INT_MAX, 0};
  for (std::int64_t pad = 0; pad <= (has_long_stride ? 2 * kWidest : 0); pad += kWidest) {
    panel.period = pad == 0 ? 0 : alignment;
    panel.pad = pad;
    for (std::int64_t spare = 0; spare < (spans_rows ? 4 * kBanks : 1); spare += kWidest) {
      panel.pitch = position(panel, panel.row_bytes - kWidest) + kWidest + spare;
      const std::pair cost(wavefronts_in(panel, places, panel.granules[widest]), panel.pitch);
      if (cost < least) std::tie(least, best) = std::tie(cost, panel);
    }
  }
  return best;
}

Traffic traffic_in(const Panel& panel, const Warp& warp) {
  const Window& window = *panel.window;
  const double rows = rows_of_thread(window, panel.spreads);
  std::map<std::pair<const ir::Type*, std::int64_t>, Numbers> kinds;
  for (const auto [member, granule] : llvm::zip(window.members, panel.granules))
    kinds[{member.node->type, granule}].push_back(panel.lead + member.byte);
  Traffic traffic;
  for (const auto& [kind, bytes] : kinds) {
    const auto [type, granule] = kind;
    const std::int64_t share = share_of(*type, warp.lanes);
    double accesses = 0;
    std::int64_t covered = 0;
    for (const std::int64_t byte :
         with_offsets(bytes, window.steps, panel.spreads, outer_loops_of(window))) {
      const std::int64_t end = (byte + share + granule - 1) / granule;
      accesses += static_cast<double>(end - std::max(covered, byte / granule));
      covered = end;
      if (byte % 4 != 0 || granule < 4) traffic.shifts += rows * static_cast<double>(share + 3) / 4;
    }
    const auto places = places_of(window, panel.spreads, panel.rows, warp, *type);
    traffic.accesses += rows * accesses;
    traffic.wavefronts += rows * accesses * wavefronts_in(panel, places, granule);
    traffic.words += rows * accesses * static_cast<double>(std::max<std::int64_t>(granule / 4, 1));
  }
  return traffic;
}

Traffic direct_traffic(const Window& window, const std::vector<Spread>& spreads, const Warp& warp) {
  constexpr std::int64_t kFarPitch = 1 << 16;
  constexpr double kLooseBytes = 4;
  const double rows =
      rows_of_thread(window, spreads) / static_cast<double>(window.axes.back().rows);
  const double repeats =
      rows *
      static_cast<double>(with_offsets({0}, window.steps, spreads, outer_loops_of(window)).size());
  std::int64_t strides = 0;
  for (const std::int64_t step : window.steps) strides = std::gcd(strides, step);
  Traffic traffic;
  for (const Window::Member& member : window.members) {
    const ir::Type& type = *member.node->type;
    const std::int64_t share = share_of(type, warp.lanes);
    const std::int64_t alignment =
        std::gcd(std::gcd(strides, fixed_offset(window) + member.byte), std::min(share, kWidest));
    const bool is_odd = alignment < std::min<std::int64_t>(share, 4);
    const std::int64_t pieces =
        std::max<std::int64_t>(share / (alignment == kWidest ? kWidest : 4), 1);
    const double accesses = repeats * (static_cast<double>(pieces) + (is_odd ? kLooseBytes : 0));
    auto [addresses, bytes] =
        places_of(window, spreads, Numbers(window.axes.size(), 64), warp, type);
    for (unsigned thread = 0; thread < 32; ++thread)
      addresses[thread] = (addresses[thread] * kFarPitch) + bytes[thread];
    traffic.accesses += accesses;
    traffic.shifts += is_odd ? 2 * accesses : 0;
    traffic.wavefronts +=
        accesses * std::max(distinct(addresses, 128), alignment == kWidest ? 2.0 : 1.0);
    traffic.sectors += accesses * distinct(addresses, 32);
    traffic.words += repeats * static_cast<double>(share + 3) / 4;
  }
  return traffic;
}

}  // namespace avx2cuda::reuse
