// What a way to run a loop is given, and what it answers. Each is one file in strategies/.
#pragma once

#include "choose/independence.h"
#include "choose/path.h"

namespace avx2cuda::choose {

inline constexpr unsigned kMaxRank = 3;
// A round of launches takes about as long as this many iterations of an inner loop on one group.
inline constexpr std::int64_t kIterationsPerRound = 128;

// A loop whose initialisation has run.
struct Site {
  Pass& pass;
  const wrap::Region& region;
  const ir::Stmt& stmt;  // The region's, or a rewritten copy.
  Path start;            // Leads up to it.
  analysis::Peeks::Mark peeks_before;

  std::shared_ptr<const LoopSummary> summary;
  std::uint64_t effort = 0;  // What the executor has spent on that.
  Footprints accesses{};     // Those of the summary, resolved.
  Footprints checks{};
  Inspection inspection{};
  bool rests_on_inspection = false;  // Without that, its iterations might meet in memory.
  Independence independence{};
  unsigned vouched_levels = 0;
  bool is_short = false;  // As a tail is.
  bool is_rewritten = false;
  Part part = Part::Whole;
  bool is_repeatable = false;  // Its checks show that an iteration reads nothing that it writes.
  LoopOutcome outcome{};

  // Whether later iterations, or later code, need what earlier ones have left in the cell.
  [[nodiscard]] bool hands_on(const LoopCell& cell) const;
  [[nodiscard]] int levels_of_long_loops() const;  // Inside it.
  // Rounds will find enough to spread in it, and each trial of another strategy would take long.
  [[nodiscard]] bool holds_large_nest() const;
  // Why its iterations cannot run at once where it stands, or empty.
  [[nodiscard]] std::string hindrance() const;
  // Why no strategy may rewrite it, or empty.
  [[nodiscard]] std::string hindrance_to_rewriting() const;
  // Why no pass that stores nothing may go through its iterations first, or empty.
  [[nodiscard]] std::string hindrance_to_passes() const;
};

struct Verdict {
  std::optional<Path> path{};  // From the site's start to the end of the loop.
  std::string why_not{};
  std::optional<ir::Diagnostic> objection{};  // If it says more to the user than the site's.

  static Verdict no(std::string reason) { return {.why_not = std::move(reason)}; }
};

struct Strategy {
  std::string_view name;
  Verdict (*judge)(const Site&);
  bool keeps_iterations_whole = true;  // Each is one group's work.
  bool is_one_attempt = true;          // If a call fails one of its checks, none of it has run.
  bool falls_back_to_rounds = false;
  bool falls_back_to_others = false;  // To the next strategy that applies.
};

// Only with its summary.
Site site_at(Pass& pass, const wrap::Region& region, const ir::Stmt& stmt, Path start);

// Appends the first strategy's path. If none applies, only the reasons; it then gives false.
bool follow_loop(Pass& pass, const wrap::Region& loop, Path& path);

// The site as `spread` has it, or else in order if a call fails its checks.
Path or_in_order(const Site& site, Path spread, bool prefers_rounds = false);

// For strategies that build on others. These ask the ones that keep iterations whole.
Verdict judge_whole_iterations(const Site& site);
// For a rewritten loop whose region has its parts. The site needs only its summary.
Verdict judge_as_nest_or_whole(Site& site);
struct Rewriting {
  std::function<Footprints(const LoopSummary&)> checks{};
  bool is_repeatable = false;
  bool may_go_on = false;  // Another strategy may rewrite it again.
  Part part = Part::Whole;
};
Verdict judge_rewritten(const Site& original, const ir::Stmt& stmt, Path start,
                        const Rewriting& rewriting = {});
// A refusal that tells the user which statement is in the way.
Verdict near_miss(const Site& site, const std::string& cause, const ir::Location& location);

// The site's complete iterations as `loop` says, and then the one in which the loop ends.
Path in_parallel(const Site& site, ParallelLoop loop, Path path);

// For two ways to run a loop, of which the user hears of the first alone.
void report_only(Path& heard, Path& other);

// Scales the weights in a path that runs once in each iteration of the site.
void repeat(const Site& site, Path& inner);

}  // namespace avx2cuda::choose
