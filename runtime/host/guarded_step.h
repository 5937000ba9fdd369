// Runs a parallel step that reads plain memory at unforeseen places: see
// <avx2cuda/detail/read_windows.h>.
#pragma once

#include <optional>
#include <vector>

#include "host/channel.h"

namespace avx2cuda::detail {

class GuardedStep {
 public:
  explicit GuardedStep(Backend& backend)
      : backend_(backend),
        device_(backend, Space::Device),
        partials_(backend, Space::Device),
        bounce_(backend, Space::Pinned) {}

  // Nothing if it has run. Otherwise memory is as good as it was, and a setback with roots says
  // where iterations meet.
  std::optional<Setback> run(const Call& call, std::size_t step, LaunchRequest request,
                             Station& station);

 private:
  struct Window {
    int root = 0;
    Range held;
  };

  bool set_strays_apart();
  bool find_writes(ReadWindows& windows);
  bool upload(const Call& call, ReadWindows& windows, std::int64_t room);
  bool widen(const ReadWindows& windows);

  Backend& backend_;
  Buffer device_;  // the windows' description, and then their bytes
  Buffer partials_;
  Buffer bounce_;
  Queue queue_;  // the step alone, without what it reads through windows
  Placement placement_;
  std::vector<Window> windows_;
  std::vector<int> written_roots_;
  std::vector<Range> mirrored_writes_;  // which no window may hold
};

}  // namespace avx2cuda::detail
