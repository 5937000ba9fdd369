#include "schedule/order.h"

#include <algorithm>

namespace avx2cuda::detail {
namespace {

// A launch takes about as long as this many iterations on one group.
constexpr std::int64_t kGroupsWorthALaunch = 8;

// What the iterations of one launch touch of a buffer, in the first row.
struct Cells {
  Range first;
  std::int64_t stride = 0;
};

// Narrows the bands until no two iterations of one meet in the write's buffer, and each that meets
// a later row's lies in an earlier band. That can be done if all that meets the write slides with
// it, as frames do in an overlap-add, and each launch goes on where the one before has stopped.
bool narrow_bands(std::span<const Access> accesses, const Access& write, const LaunchSite& site,
                  Order& order) {
  const std::int64_t row = write.piece.dimensions[0].stride;
  const std::span columns = std::span(site.columns).first(site.launches);
  std::array<Cells, LaunchSite::kMostNoted> all{};
  Range buffer = write.addresses();
  for (Range before; before.size() != buffer.size();) {
    before = buffer;
    for (const Access& access : accesses) {
      if (access.addresses().overlaps(buffer)) buffer = covering(buffer, access.addresses());
    }
  }
  for (const Access& access : accesses) {
    if (access.is_only_checked || !access.addresses().overlaps(buffer)) continue;
    const Piece& piece = access.piece;
    const auto [stride, count] = piece.dimensions[1];
    // Only its count tells which launch an access belongs to.
    if (piece.rank != 2 || piece.dimensions[0].count != site.count ||
        piece.dimensions[0].stride != row || access.loop_count != count ||
        std::ranges::count(columns, count) != 1) {
      return false;
    }
    Cells& cells = all[std::ranges::find(columns, count) - columns.begin()];
    if ((count > 1 && stride <= 0) || (!cells.first.empty() && cells.stride != stride))
      return false;
    cells = {covering(cells.first, shifted({0, piece.width}, access.base + piece.offset)), stride};
  }
  std::int64_t end = INT64_MIN;
  for (std::size_t launch = 0; launch < columns.size(); ++launch) {
    const auto [first, stride] = all[launch];
    if (first.empty()) continue;
    if (first.begin < end || row < first.size()) return false;
    end = first.end + (stride * (columns[launch] - 1));
    if (stride > 0)
      order.bands[launch] = std::min(order.bands[launch], ((row - first.size()) / stride) + 1);
  }
  return true;
}

}  // namespace

std::optional<Order> order_for(std::span<const Access> accesses, const LaunchSite& site,
                               bool has_strays) {
  if (site.rank < 2 || site.reduces) return std::nullopt;
  Order order{Order::Kind::ColumnsBackwards, std::to_array(site.columns),
              std::to_array(site.columns)};
  const bool slides =
      !has_strays &&
      std::ranges::count(order.columns, 0) == LaunchSite::kMostNoted - site.launches &&
      std::ranges::all_of(accesses, [&](const Access& access) {
        return !access.piece.write || access.is_only_checked ||
               narrow_bands(accesses, access, site, order);
      });
  std::int64_t launches = 0;
  for (int launch = 0; slides && launch < site.launches; ++launch)
    launches += (order.columns[launch] - 1) / order.bands[launch];
  if (slides && launches < site.count / 2) return order;
  if (site.row_groups < kGroupsWorthALaunch) return std::nullopt;
  return Order{Order::Kind::RowByRow};
}

}  // namespace avx2cuda::detail
