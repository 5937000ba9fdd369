// Runs a loop whose iterations each have a slot of scratch memory. The host takes it through slabs
// of as many iterations as there are slots.
#pragma once

#include "choose/strategy.h"

namespace avx2cuda::choose {

class OwnSlots {
 public:
  explicit OwnSlots(const Site& site);

  // Why no loop like the site's can run so, or empty.
  [[nodiscard]] static std::string hindrance(const Site& site);

  // Adds to each slot, and gives the offset there. All of it comes before the rest.
  const Term* reserve(const Term* bytes);
  // Where a place in an iteration's slot lies.
  [[nodiscard]] const Term* place_in(const Term* iteration, const Term* offset) const;
  // The same for the iteration in whose body it stands.
  ir::Node own_place(const Term* offset, const ir::Type* pointer, Path& path) const;

  // The site's loop with that body. Nothing if it would not be parallel, or if `is_sound` objects.
  std::optional<Path> spread(const ir::Stmt& body, Path path,
                             const std::function<bool(const LoopSummary&)>& is_sound);
  // Likewise on one group, with the first slot for all iterations.
  void run_in_order(const ir::Stmt& body, Path& path) const;

  // After `spread`: whether the slots have room, and are enough to fill the GPU better than rounds.
  [[nodiscard]] const Term* pay_off() const;

 private:
  [[nodiscard]] const Term* slot_count() const;
  void advance(const Term* iterations, Path& path) const;
  ir::Variables forget_carried(Path& path) const;
  [[nodiscard]] const ir::Stmt* loop_over_slab(const ir::Stmt& body,
                                               const ir::Variable& count) const;

  const Site& site_;
  Pass& pass_;
  Terms& terms_;
  ir::Builder& make_;
  const ir::Variable* slot_;
  const Term* stride_;
  const Term* prefers_rounds_;
};

}  // namespace avx2cuda::choose
