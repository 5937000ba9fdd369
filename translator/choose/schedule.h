// What the host does in one call of a port: the steps that check and launch its kernels.
#pragma once

#include <avx2cuda/detail/host_requests.h>
#include <avx2cuda/detail/mxcsr.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/terms/effects.h"

namespace avx2cuda::choose {

// NOLINTBEGIN(misc-unused-using-decls)
using analysis::Footprint, analysis::Footprints, analysis::State;
using analysis::Term, analysis::TermKind, analysis::TermList, analysis::Terms;
// NOLINTEND(misc-unused-using-decls)

// An integer or a pointer that the host carries from one round of a loop to the next.
struct HostVariable {
  const Term* term = nullptr;
  std::string name{};
  const Term* initial = nullptr;
  const Term* next = nullptr;
  const Term* last = nullptr;     // In place of `next`, in a round that ends the loop.
  bool stands_for_break = false;  // It is set by a jump out of the loop, whose test looks at it.
};

struct Launch {
  std::size_t kernel = 0;
  TermList inner_counts{};  // The trip counts of all its loops but the outermost.
  std::size_t field = 0;    // Of a search: where it leaves its result.
};

struct Step {
  enum class Kind : std::uint8_t {
    Serial,    // At most one kernel, on one group.
    Parallel,  // `term` iterations of each kernel in turn.
    Attempt,   // `children`, or `otherwise` if one of them fails its check.
    Fetch,     // The one of `variables` gets what a kernel has left in `field` of the frame.
    Allocate,  // The one of `variables` gets the address of `term` new bytes.
    Release,   // Of the block at `term`.
    Fence,     // Peeks that depend on the one of `variables` come after this.
    If,        // `children` if `term` holds, else `otherwise`.
    Repeat,    // `children`, until an Exit among them, or a round after which `term` holds.
    Exit,      // Leaves the Repeat unless `term` holds.
    Check,     // Has only `footprints`, which must not conflict. Other steps make the accesses.
    Require,   // Has only `footprints`, which are requirements.
  };

  Kind kind = Kind::Serial;
  ir::Location location{};
  const Term* term = nullptr;
  Footprints footprints{};
  Footprints inspection{};  // Serial and Parallel: what the footprints cannot tell.
  std::vector<Launch> launches{};
  std::size_t field = 0;
  bool falls_back_to_rounds = false;  // Attempt: `otherwise` has parallel loops.
  bool is_quiet = false;              // Attempt: `otherwise` is spread too.
  bool is_fusion = false;             // Attempt: and `children` do its work in fewer loops.
  bool goes_through_slabs = false;    // Repeat: see Rounds.
  bool runs_always = false;           // Serial: even if it writes no memory.
  bool is_promised = false;           // Parallel: the user vouches for it.
  bool is_rearranged =
      false;                 // Parallel: its iterations cannot stand in for the source's in order.
  bool is_in_order = false;  // Parallel: its kernel keeps the order of all that may meet.
  bool searches = false;     // Parallel: see Search. Fetch: of its result.
  bool ends_soon = false;    // Serial: see Run.
  bool keeps_addresses = false;  // Serial: the frame has the caller's own pointers for it.
  // Allocate and Release.
  Allocator allocator = Allocator::Malloc;
  const Term* alignment = nullptr;
  const Term* block = nullptr;  // Its root.
  bool is_temporary = false;    // Only kernels see it.
  std::vector<HostVariable> variables{};
  std::vector<Step> children{};
  std::vector<Step> otherwise{};

  // Set by `configure`.
  TermList peeks{};  // What the host reads before it.
  bool forbids_fallback = false;
};

// Every term in it is known. The last kernel is the whole function, for a call that fails a check
// outside an attempt.
struct Schedule {
  std::shared_ptr<Terms> terms = std::make_shared<Terms>();
  TermList roots{};  // The pointers among the arguments.
  // Roots of local arrays that lie in the frame, with their sizes.
  std::vector<std::pair<const Term*, std::uint64_t>> scratch{};
  // Roots, with the user's byte counts.
  std::vector<std::pair<const Term*, const Term*>> extents{};
  analysis::PointerFacts pointers{};
  // What the call does to the calling thread's floating-point modes. Nothing if that is not known.
  std::optional<detail::mxcsr::ModeChange> mode_change{};
  std::vector<Step> steps{};
};

void for_each_step(const std::vector<Step>& steps, const std::function<void(const Step&)>& visit);

// Those without which the host could not tell what a step touches, or how often a loop runs.
void add_essential_terms(const Step& step, TermList& terms);
// All that the step itself uses, once for each use.
void add_all_terms(const Step& step, TermList& terms);
// Those of the extents and the pointer facts.
void add_pointer_terms(const Schedule& schedule, TermList& terms);

}  // namespace avx2cuda::choose
