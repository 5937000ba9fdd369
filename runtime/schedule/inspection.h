// Runs a step's inspector, and says what the step touches and whether it can be spread.
#pragma once

#include <array>
#include <span>
#include <unordered_map>
#include <vector>

#include "schedule/dependence.h"
#include "schedule/machine.h"
#include "schedule/roots.h"

namespace avx2cuda::detail {

class Inspection final : public Inspector {
 public:
  enum class Outcome {
    Done,
    Early,   // it has read what a queued step is yet to write
    Failed,  // it does not describe the step
  };

  // Hulls of the caller's addresses.
  struct Use {
    int root = 0;
    Range read;
    Range written;
    Range loaded;  // by the inspector itself
    Range spanned{};
  };

  Inspection(Queue& queue, PeekedRoots& peeked_roots, Machine& machine, const Inspect& inspect,
             bool is_parallel);

  Outcome run(std::int64_t count);
  std::span<const Use> uses() const { return uses_; }
  double bytes_touched() const { return bytes_touched_; }
  // The pointers that it has loaded.
  std::span<const Peek> peeks() const { return peeks_; }

  // These two take the step's other accesses.
  bool steers_itself(std::span<const Access> others) const;
  Conflict find_conflict(std::span<const Access> others);

  Place load_pointer(const char* name, Place at) override;
  void begin_iteration(std::int64_t iteration) override { iteration_ = iteration; }
  void read(Place at, std::int64_t bytes) override;
  void write(Place at, std::int64_t bytes) override;
  void spans(Place a, Place b) override;
  void require(bool condition) override;

 private:
  struct Write {
    Range bytes;
    std::int64_t iteration = 0;
    int root = 0;
  };

  bool run_on_device(std::int64_t count);
  std::uint64_t load_bytes(Place at, int bytes) override;
  const Machine::View& view_of(Range bytes);
  Use& use_of(Place at);
  void join_writes();
  // The first of the joined writes that ends after this address.
  std::vector<Write>::const_iterator first_write_after(std::int64_t address) const;
  bool is_written(Range bytes) const;

  Queue& queue_;
  PeekedRoots& peeked_roots_;
  Machine& machine_;
  const Inspect& inspect_;
  bool is_parallel_;

  std::vector<Use> uses_;
  std::vector<int> use_numbers_;  // by root; -1 for none
  std::vector<bool> is_peeked_;   // by root
  std::vector<Peek> peeks_;
  std::vector<Write> writes_;
  Conflict conflict_;
  double bytes_touched_ = 0;
  bool checks_reads_ = false;  // the second run, which holds each read against the writes
  std::int64_t iteration_ = 0;

  std::unordered_map<std::int64_t, Machine::View> views_;  // by page
  std::array<Machine::View, 16> recent_views_{};
};

}  // namespace avx2cuda::detail
