// What a piece of code does, as a symbolic run records it.
#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "analysis/terms/state.h"

namespace avx2cuda::analysis {

// The accesses to memory other than local variables, as a tree of loops.
struct Footprint {
  enum class Kind : std::uint8_t { Access, Loop, Requirement, Span };

  Kind kind = Kind::Access;
  ir::Location location{};
  TermList guard{};  // Within the enclosing loop's iteration.

  // Access.
  const Term* base = nullptr;
  const Term* offset = nullptr;  // Null if it could be anything.
  const Term* bytes = nullptr;
  // In a batch: where the current item's `--extent` of a root begins.
  std::map<const Term*, const Term*> extent_starts{};
  bool writes = false;
  bool is_indirect = false;     // Its place depends on data.
  bool is_inspected = false;    // The step's inspector describes it better.
  bool stores_address = false;  // Which must be the caller's, and not that of a copy.
  bool needs_host = false;      // It stands for all that the host does for the kernel.
  bool is_uncertain = false;    // Some of the bytes may be left alone. Set on a Loop too.

  // Where a sketch allocates or frees. Only an allocation has a size.
  const ir::Expr* heap_call = nullptr;
  const Term* block = nullptr;
  const Term* block_bytes = nullptr;
  const Term* block_alignment = nullptr;

  // Loop.
  unsigned depth = 0;
  const Term* count = nullptr;  // An upper bound if uncertain. Null if there is none.
  bool is_independent = false;
  std::vector<Footprint> children{};

  // Requirement: unless it holds, the analysis does not describe the call.
  const Term* condition = nullptr;
  bool is_only_for_parallel = false;
  std::string_view cause{};  // What the user is told if it does not hold.

  // Span: `base` and this are subtracted or compared, so they must keep their distance.
  const Term* other_base = nullptr;

  // Whether the host may be unable to tell where an access lies.
  [[nodiscard]] bool may_stray() const {
    return kind == Kind::Access && (offset == nullptr || (is_indirect && !bytes->is_constant()));
  }
};

using Footprints = std::vector<Footprint>;

// Unless the condition holds, the call runs on one group.
Footprint parallel_requirement(const Term* condition, const ir::Location& location,
                               std::string_view cause, const TermList& guard = {});

// Of no loop of the source.
inline constexpr unsigned kMadeUpDepth = 63;

// A made-up loop with one iteration for each side, so that the call checks that no two conflict.
Footprint kept_apart(Terms& terms, const std::vector<Footprints>& sides);
Footprints reads_apart_from_writes(Terms& terms, const Footprints& footprints);

// With the loops around them, which are not spread.
Footprints only_accesses(Footprints footprints, bool writes);

void for_each_access(const Footprints& footprints,
                     const std::function<void(const Footprint&)>& visit);

// By how many bytes the second iteration of a loop moves an access whose offset is known.
const Term* stride_of(Terms& terms, const Footprint& access, unsigned depth);

// The first access that stands for work of the host; else null.
const Footprint* find_host_work(const Footprints& footprints);

// The bases of all that is written.
TermList written_roots(const Footprints& footprints);

// Adds each term that the footprints mention, but for those in their guards.
void add_terms(const Footprints& footprints, TermList& terms);
void add_guards(const Footprints& footprints, TermList& terms);

struct LocalUse {
  const ir::Variable* variable = nullptr;
  Bytes bytes{};
  Time written = 0;  // Reads: when the value was written.
  ir::Location location{};
  const ir::Type* type = nullptr;  // Writes: null unless a whole scalar or vector is written.
};

// What the choice of a group width rests on.
struct Workload {
  std::uint64_t operations = 0;
  std::uint64_t vector_operations = 0;
  unsigned widest_vector = 0;  // In bits.
  bool has_loop = false;       // One that was not unrolled.
  bool has_data_dependent_loop = false;
  bool indexes_locals = false;
  bool unpacks_vectors = false;      // It stores one in a local union or array of scalars.
  bool has_unaligned_local = false;  // An access to one may not be word-aligned.
};

// What could go wrong if code ran on values that the source would never have let it see.
struct Hazards {
  TermList overrun{};  // The variables and constants that an index might leave.
  bool divides = false;
  bool may_never_end = false;
};

struct Effects {
  std::vector<LocalUse> reads{};
  std::vector<LocalUse> writes{};
  Footprints footprints{};
  TermList observed{};  // The Carried terms that reach memory, an address or a failure.
  TermList failures{};  // Known conditions, one of which holds whenever an assertion fails.
  TermList premises{};  // Known conditions, without which the standard library would throw.
  TermList refuted{};   // Conditions at which its loops would end, and which are therefore false.
  bool writes_memory = false;
  Workload workload{};
  Hazards hazards{};

  void append(const Effects& later);
  [[nodiscard]] bool reads_older(const ir::Variable& variable, Bytes bytes, Time time) const;
  // Those whose values from that time, or before, are read. Each once.
  [[nodiscard]] ir::Variables variables_read(Time time) const;
};

// Two roots that are compared or subtracted.
struct RelatedRoots {
  const Term* first = nullptr;
  const Term* second = nullptr;
  const Term* condition = nullptr;  // If there is one, their distance matters only when it holds.

  bool operator==(const RelatedRoots&) const = default;
};

// Facts about the whole function's pointers.
struct PointerFacts {
  std::vector<RelatedRoots> related{};
  TermList revealed{};                  // Roots whose address reaches a result.
  TermList tables{};                    // Roots through which a pointer is loaded.
  TermList escaped{};                   // Bases that are stored, returned or given to host code.
  bool are_peeked_past_writes = false;  // Past those through loaded pointers.
  bool are_in_frame = false;            // One step hands a pointer to another.
  bool reveals_foreign = false;         // A pointer that was loaded at run time reaches a result.
};

}  // namespace avx2cuda::analysis
