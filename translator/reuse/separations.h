// Collects what the host must check before accesses may change their order.
#pragma once

#include "reuse/plan.h"

namespace avx2cuda::reuse {

// A Load or a Store, with the loops around it.
struct Access {
  Node* node = nullptr;
  Nodes loops{};
};

// In the order of the text. Loads from constants are left out.
std::vector<Access> accesses_in(const Nodes& list, const Nodes& around = {});

bool is_same_place(const Node& a, const Node& b);

class Separations {
 public:
  Separations(Terms& terms, unsigned rank) : terms_(&terms), rank_(rank) {}

  // Throws Declined if they surely meet, or if the host cannot tell.
  void keep_apart(const Access& a, const Access& b);
  // For two in one loop, whose steps are to run at once. They may be at one place in each step.
  void keep_steps_apart(const Access& a, const Access& b);
  [[nodiscard]] std::vector<Separation> all() const;

 private:
  Reach reach_of(const Access& access);
  // The same for the host, in all laps.
  std::vector<Reach> reaches_of(const Access& access);
  void keep_apart(const Reach& first, const Reach& second);
  // Null unless they move together, at a constant distance.
  const Term* distance(const Reach& from, const Reach& to);
  void add(const Reach& a, const Reach& b, bool may_be_in_step);

  Terms* terms_;
  unsigned rank_;
  std::vector<Separation> pairs_;
};

}  // namespace avx2cuda::reuse
