// Keeps host data on the device while the host waits for results, as it does between time steps.
#pragma once

#include "host/channel.h"

namespace avx2cuda::detail {

class Residence {
 public:
  // Launches the call's queue on the resident copy, which it first makes if `may_move_in`. False,
  // with no copy left, if it has not launched.
  bool launch(const Call& call, LaunchRequest request, Station& station, bool may_move_in);

  bool has_changed(Range addresses) const;
  // Writes back what has changed, and drops the copy.
  void move_out(Station& station);
  void forget() { is_held_ = false; }

 private:
  struct Hull {
    Range touched;
    Range written;
    Range sure;  // a byte that belongs to the root's buffer, if one is known
  };

  void measure(const Call& call);
  bool holds(const Call& call) const;
  void widen();
  bool move_in(const Call& call, Station& station);
  Call held_call(const Call& call) const {
    return {call.backend, call.port, call.arguments, queue_, placement_, call.tally, call.undo_log};
  }

  std::vector<Hull> wanted_;  // for each root
  std::vector<Hull> held_;
  Queue queue_;  // has no steps, and the held hulls for its pieces
  Placement placement_;
  bool is_held_ = false;
};

}  // namespace avx2cuda::detail
