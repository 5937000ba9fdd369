// The stage `outline`: builds what a plan describes. Its kernels become functions of the tree.
#pragma once

#include <avx2cuda/config.h>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "choose/loop_code.h"
#include "choose/plan.h"
#include "dataflow/binding.h"
#include "floats/float_use.h"

namespace avx2cuda::reuse {
struct Blocks;
}

namespace avx2cuda::outline {

using analysis::Term;
using dataflow::Binding, dataflow::KernelFunction;

// Why a call fails a kernel's `requirements`.
inline constexpr std::string_view kMisaligned = "a pointer is not a multiple of 4";

// The stage `configure` gives each kernel these.
struct Settings {
  unsigned lanes = 1;
  std::string reason{};  // Why that width.
  floats::Math math = floats::Math::Strict;
  bool speculates = false;
  bool follows_callers_modes = false;  // It is compiled once more, for a caller with other modes.
  bool uses_estimates = false;
  bool loads_in_loop = false;    // An inner loop gains from overlapping its loads.
  bool runs_in_patches = false;  // Neighbours in both of two counters should share a warp.
  Addressing addressing = Addressing::Direct;
  bool has_guarded_twin = false;      // It is compiled once more, with Addressing::Guarded.
  unsigned alignment = 1;             // What its group may take for granted of unaligned accesses,
  analysis::TermList requirements{};  // if these hold.
};

// The stage `reuse` may give a kernel a second form, for blocks.
struct Reuse {
  std::shared_ptr<const reuse::Blocks> blocks{};
  std::string description{};
  std::string why_plain{};
  // As in reuse/form.h: what was chosen, and what else is worth timing.
  std::string form{};
  std::vector<std::string> alternatives{};
};

struct Kernel {
  // The positions of the functions of a kernel whose groups keep shares.
  enum Part : std::uint8_t { kBody, kIdentity, kCombine, kFinish };
  // If it has a `carry`, these stand between the body and the finish; a search has only the first.
  // Each stage then adds three, and a loop that hands out writes ends with its whole iteration.
  enum CarryPart : std::uint8_t { kStart = kIdentity, kRecord = kCombine };
  // Those of a loop that has a runner, after its start.
  enum RunnerPart : std::uint8_t { kOther = kCombine, kWhole };

  std::string name{};
  ir::Location location{};
  std::size_t rank = 0;  // How many loop counters it takes.
  std::vector<KernelFunction> functions{};
  ir::Variables shares{};  // References to what each group keeps.
  bool is_ordered = false;
  unsigned chain_bits = 0;  // See KernelPlan.
  std::optional<choose::CarryLayout> carry{};

  // What the analysis knows of its code: the loop, if any, and the statements that it replays.
  std::shared_ptr<const choose::ParallelLoop> loop{};
  std::vector<std::shared_ptr<const analysis::Effects>> replayed{};
  // If it runs several loops at once: all of them.
  std::vector<std::shared_ptr<const choose::ParallelLoop>> fused{};
  std::optional<Settings> settings{};
  Reuse reuse{};

  [[nodiscard]] bool keeps_shares() const { return functions.size() > 1; }
  [[nodiscard]] bool has_runner() const { return loop != nullptr && loop->has_runner(); }
  [[nodiscard]] bool searches() const { return carry && carry->searches; }
  [[nodiscard]] std::size_t first_stage() const { return searches() ? kStart + 1 : kFinish + 1; }
};

struct Port {
  const ir::Entry* entry = nullptr;
  bool is_batch = false;
  ir::Variables parameters{};
  const ir::Type* result = nullptr;  // Null if there is none.
  ir::Variables frame{};
  std::map<std::size_t, std::string> field_names{};  // By the plan's numbers.
  std::vector<Kernel> kernels{};
  choose::Schedule schedule{};

  // Set by `configure`.
  bool has_large_arguments = false;  // They travel through device memory.
  bool forbids_fallback = false;
  analysis::TermList first_peeks{};  // What the host reads before any step.
  analysis::TermList kept_peeks{};   // Those that outlive the branch or the loop that reads them.
  bool waits_between_steps = false;
  bool runs_on_device = false;     // For a call that cannot wait, its schedule does.
  bool ignores_addresses = false;  // Its schedule looks only at their low 8 bits.

  // For the report.
  std::vector<choose::LoopOutcome> outcomes{};
  std::optional<ir::Diagnostic> setback{};
  bool has_stale_tuning = false;
};

// All that the host computes for a step, but for the steps within it. The port is configured.
analysis::TermList terms_of(const Port& port, const choose::Step& step);

Port outline_plan(ir::Program& program, const choose::Plan& plan);

}  // namespace avx2cuda::outline
