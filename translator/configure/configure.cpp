#include "configure/configure.h"

#include <llvm/ADT/STLExtras.h>

#include "analysis/terms/values.h"
#include "configure/addressing.h"
#include "configure/host_code.h"
#include "configure/peeking.h"

namespace avx2cuda::configure {
namespace {

using analysis::Footprint, analysis::Footprints, analysis::Workload;
using analysis::Term, analysis::TermKind, analysis::TermList, analysis::Terms;
using outline::Kernel, outline::Settings;

constexpr std::int64_t kVectorBytes = 32;
constexpr std::int64_t kWidestAccess = 16;  // Of one GPU thread.
constexpr std::int64_t kFar = std::int64_t{1} << 20;
// In vector operations for each vector that is loaded or stored.
constexpr std::uint64_t kSomeArithmetic = 2;
constexpr std::uint64_t kLightArithmetic = 6;
constexpr std::uint64_t kHeavyArithmetic = 12;

// How many bytes an access moves from one iteration to the next.
std::int64_t distance_of(Terms& terms, const Footprint& access, unsigned depth) {
  if (access.offset == nullptr || access.is_indirect) return 0;
  const Term* stride = stride_of(terms, access, depth);
  return stride->is_constant() && stride->range.within({-kFar, kFar}) ? std::abs(stride->value)
                                                                      : kFar;
}

// Whether an access misses the 16-byte boundaries even if its pointer and its rows start on one.
bool is_skewed(Terms& terms, const Footprint& access) {
  const Term* offset = terms.unwrap(access.offset, 4);
  return offset->is(TermKind::Sum) && offset->value % kWidestAccess != 0;
}

struct Traffic {
  std::int64_t bytes = 0;
  std::int64_t widest_stride = 0;  // Of the accesses that are at least a vector wide.
  bool has_inner_loop = false;
  bool has_skewed_store = false;
};

void measure(Terms& terms, const Footprints& accesses, unsigned depth, Traffic& traffic) {
  for (const Footprint& access : accesses) {
    traffic.has_inner_loop |= access.kind == Footprint::Kind::Loop;
    measure(terms, access.children, depth, traffic);
    if (access.kind != Footprint::Kind::Access) continue;
    const bool is_sized =
        access.offset != nullptr && !access.is_indirect && access.bytes->is_constant();
    traffic.bytes += is_sized ? access.bytes->value : kVectorBytes;
    if (is_sized && access.bytes->value >= kVectorBytes) {
      traffic.widest_stride = std::max(traffic.widest_stride, distance_of(terms, access, depth));
      traffic.has_skewed_store |= access.writes && is_skewed(terms, access);
    }
  }
}

struct LaneChoice {
  unsigned lanes = 1;
  std::string reason{};
};

// `accesses` are the resolved footprints of one iteration of the loop at `depth`.
LaneChoice choose_lanes(Terms& terms, const Workload& workload, const Footprints& accesses,
                        unsigned depth) {
  if (workload.widest_vector < 256) return {1, "nothing is wider than 128 bits"};
  Traffic traffic;
  measure(terms, accesses, depth, traffic);
  if (workload.has_loop && !traffic.has_inner_loop)
    return {1, "an inner loop computes in registers"};
  if (workload.indexes_locals) return {1, "it indexes a local array at run time"};
  if (workload.unpacks_vectors && !traffic.has_inner_loop) {
    return {1, "it takes vectors apart in local memory"};
  }

  const std::uint64_t vectors = std::max<std::int64_t>(traffic.bytes / kVectorBytes, 1);
  const std::uint64_t intensity = workload.vector_operations / vectors;
  if (traffic.widest_stride <= kVectorBytes) {
    if (intensity >= kHeavyArithmetic) return {1, "arithmetic outweighs memory traffic"};
    if (traffic.has_skewed_store && traffic.has_inner_loop)
      return {8, "it runs down rows that are not 16-byte aligned"};
    if (traffic.has_skewed_store) return {4, "its stores are not 16-byte aligned"};
  }
  if (traffic.has_inner_loop && traffic.widest_stride > kVectorBytes &&
      intensity < kHeavyArithmetic) {
    return {8, "each iteration streams through its own rows"};
  }
  if (traffic.widest_stride <= 2 * kVectorBytes) {
    return {2, "neighbouring iterations touch neighbouring vectors"};
  }
  // Two lanes stay near memory speed up to four vectors apart, so there less arithmetic decides.
  const bool is_near = traffic.widest_stride <= 4 * kVectorBytes;
  if (intensity >= (is_near ? kSomeArithmetic : kLightArithmetic)) {
    return {2, "much arithmetic, best kept within 128-bit halves"};
  }
  return {8, "iterations lie far apart in memory, and do little arithmetic"};
}

// Whether an iteration has a loop that loads.
bool loads_in_loop(const Footprints& accesses) {
  bool loads = false;
  for (const Footprint& loop : accesses) {
    for_each_access(loop.children, [&](const Footprint& access) { loads |= !access.writes; });
  }
  return loads;
}

// For the inner of two parallel loops: whether iterations that are close in the outer counter too
// should run together.
bool prefers_patches(Terms& terms, const Workload& workload, const Footprints& accesses) {
  constexpr std::int64_t kNear = 2 * kVectorBytes;
  bool runs_across = false;
  for_each_access(accesses, [&](const Footprint& access) {
    const std::int64_t outer = distance_of(terms, access, 0);
    runs_across |= outer != 0 && outer <= kNear && distance_of(terms, access, 1) > kNear;
  });
  return runs_across || workload.has_data_dependent_loop;
}

// The pointers that must be multiples of 4 for every access to be word-aligned. Nothing if that is
// not enough, or if their types allow them not to be. The footprints are as a run records them.
std::optional<TermList> word_aligned_bases(Terms& terms, const Workload& workload,
                                           const Footprints& accesses) {
  TermList bases;
  bool is_aligned = !workload.has_unaligned_local;
  for_each_access(accesses, [&](const Footprint& access) {
    if (access.bytes->equals(1)) return;
    is_aligned =
        is_aligned && is_word_aligned(terms, access.offset, access.bytes) &&
        access.base->is_for_host() &&
        llvm::all_of(access.base->bases, [](const Term* root) { return root->value >= 4; });
    unite(bases, {access.base});
  });
  return is_aligned ? std::optional(bases) : std::nullopt;
}

void choose_math(const Kernel& kernel, floats::Math chosen, floats::Reaches& reaches,
                 Settings& settings) {
  floats::Reach reach;
  for (const outline::KernelFunction& each : kernel.functions)
    reach.add(reaches.of(*each.function));
  // The runtime does a scatter's additions.
  if (kernel.loop != nullptr && kernel.loop->scatter) reach.add(reaches.of(*kernel.loop->stmt));
  settings.math = reach.math(chosen);
  settings.speculates = chosen == floats::Math::Strict && reach.computes;
  settings.follows_callers_modes = reach.follows_modes && !reach.sets_modes;
  settings.uses_estimates = reach.estimates;
}

void choose_layout(Terms& terms, const Kernel& kernel, unsigned lanes, Settings& settings) {
  const choose::ParallelLoop& loop = *kernel.loop;
  const Workload& workload = loop.summary->body.workload;
  const bool hands_out_terms = kernel.carry && !kernel.carry->sums.empty();
  const LaneChoice choice =
      lanes != 0        ? LaneChoice{lanes, "--lanes says so"}
      : loop.skim       ? LaneChoice{1, "each thread tries iterations of its own"}
      : loop.scatter    ? LaneChoice{1, "a thread writes a record for each element"}
      : hands_out_terms ? LaneChoice{1, "neighbouring iterations store neighbouring terms of a sum"}
                        : choose_lanes(terms, workload, loop.accesses, loop.summary->depth);
  settings.lanes = choice.lanes;
  settings.reason = choice.reason;
  settings.loads_in_loop = loads_in_loop(loop.accesses) && !kernel.keeps_shares();
  settings.runs_in_patches = kernel.rank == 2 && prefers_patches(terms, workload, loop.accesses);
}

// Replayed statements run in the same kernel, so they must keep the promise too.
void choose_alignment(Terms& terms, const Kernel& kernel, Settings& settings) {
  Workload workload = kernel.loop->summary->body.workload;
  Footprints accesses = kernel.loop->summary->body.footprints;
  for (const auto& effects : kernel.replayed) {
    workload.has_unaligned_local |= effects->workload.has_unaligned_local;
    llvm::append_range(accesses, effects->footprints);
  }
  const std::optional<TermList> bases = word_aligned_bases(terms, workload, accesses);
  if (!bases || workload.widest_vector == 0) return;
  settings.alignment = 4;
  for (const Term* base : *bases) {
    const Term* low_bits = terms.both(terms.address(base), terms.constant(3));
    settings.requirements.push_back(terms.equal(low_bits, terms.constant(0)));
  }
}

// Whether they might not fit a launch. See <avx2cuda/port/large_arguments.h>.
bool are_large(const ir::Variables& parameters) {
  constexpr std::uint64_t kSurelyFits = 3072;
  std::uint64_t bytes = 0;
  for (const ir::Variable* each : parameters) bytes += each->type->size + each->type->alignment;
  return bytes > kSurelyFits;
}

// Only the main work has to be spread: the heaviest loop, and those that come near it.
void forbid_fallbacks(const outline::Port& port, std::vector<choose::Step>& steps) {
  const auto is_main = [&](const choose::Launch& launch) {
    const auto own = std::ranges::find(port.outcomes, port.kernels[launch.kernel].loop,
                                       &choose::LoopOutcome::loop);
    return port.kernels[launch.kernel].loop != nullptr && own != port.outcomes.end() &&
           llvm::all_of(port.outcomes,
                        [&](const auto& other) { return other.weight <= 2 * own->weight; });
  };
  for (choose::Step& step : steps) {
    forbid_fallbacks(port, step.children);
    if (step.kind != choose::Step::Kind::Attempt || step.is_quiet) {
      forbid_fallbacks(port, step.otherwise);
      continue;
    }
    for_each_step(step.children, [&](const choose::Step& inner) {
      step.forbids_fallback |= llvm::any_of(inner.launches, is_main);
    });
  }
}

}  // namespace

outline::Port configure_port(outline::Port port, const Options& options) {
  port.has_large_arguments = are_large(port.parameters);
  port.forbids_fallback = options.forbids_fallback;
  floats::Reaches reaches;
  for (Kernel& kernel : port.kernels) {
    Settings settings{.lanes = std::max(options.lanes, 1U)};
    // One thread would take longer to issue a chain's vector operations than they take.
    if (options.lanes == 0 && kernel.chain_bits >= 128) settings.lanes = kernel.chain_bits / 32;
    choose_math(kernel, options.math, reaches, settings);
    if (kernel.loop != nullptr) {
      choose_layout(*port.schedule.terms, kernel, options.lanes, settings);
      choose_alignment(*port.schedule.terms, kernel, settings);
    }
    kernel.settings = settings;
  }
  if (port.forbids_fallback) forbid_fallbacks(port, port.schedule.steps);
  place_peeks(port);
  describe_host_code(port);
  choose_addressing(port);
  return port;
}

}  // namespace avx2cuda::configure
