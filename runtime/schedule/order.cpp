#include "schedule/order.h"

#include <algorithm>

namespace avx2cuda::detail {
namespace {

// A launch takes about as long as this many iterations on one group.
constexpr std::int64_t kGroupsWorthALaunch = 8;

// How many columns a cell moves back, at least, from one row to any later one; 0 if it may not.
// That is so if all that meets a write slides with it, as frames do in an overlap-add.
std::int64_t least_slide(std::span<const Access> accesses, const Access& write,
                         const LaunchSite& site) {
  const auto is_whole_nest = [&](const Piece& piece) {
    return piece.rank == 2 && piece.dimensions[0].count == site.count &&
           piece.dimensions[1].count == site.row_groups;
  };
  const std::int64_t row = write.piece.dimensions[0].stride;
  const std::int64_t column = write.piece.dimensions[1].stride;
  Range cell;
  for (const Access& access : accesses) {
    if (!access.addresses().overlaps(write.addresses())) continue;
    const Piece& piece = access.piece;
    if (!is_whole_nest(piece) || piece.dimensions[0].stride != row ||
        piece.dimensions[1].stride != column) {
      return 0;
    }
    cell = covering(cell, shifted({0, piece.width}, access.base + piece.offset));
  }
  return column > 0 && row >= cell.size() ? ((row - cell.size()) / column) + 1 : 0;
}

}  // namespace

std::optional<Order> order_for(std::span<const Access> accesses, const LaunchSite& site,
                               bool has_strays) {
  if (site.rank < 2 || site.reduces) return std::nullopt;
  std::int64_t band = site.launches == 1 && site.rank == 2 && !has_strays ? site.row_groups : 0;
  for (const Access& access : accesses) {
    if (access.piece.write && band > 0) band = std::min(band, least_slide(accesses, access, site));
  }
  if (band > 0 && (site.row_groups - 1) / band < site.count / 2)
    return Order{Order::Kind::ColumnsBackwards, site.row_groups, band};
  if (site.row_groups < kGroupsWorthALaunch) return std::nullopt;
  return Order{Order::Kind::RowByRow};
}

}  // namespace avx2cuda::detail
