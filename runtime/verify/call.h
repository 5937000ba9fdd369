// A case made concrete: the value of each scalar, and the bytes that each buffer must hold. The
// port's own survey says which those are.
#pragma once

#include <span>

#include "schedule/machine.h"
#include "verify/case.h"

namespace avx2cuda::detail::verify {

inline constexpr std::int64_t kPage = 4096;

// The memory of a region. Ranges count from the region's pointer.
struct Buffer {
  // A region that lies in another one's memory has none of its own.
  int owner = 0;
  std::int64_t shift = 0;  // from the owner's pointer
  std::int64_t skew = 0;   // the pointer's distance from a 64-byte boundary

  Range bytes;   // what the function may touch
  Range window;  // the whole pages around that, between guard pages
  Range read;
  Range written;
  bool is_known = true;  // else `bytes` is a guess, which grows until the original is content
  std::optional<std::int64_t> extent;  // from --extent
};

// What each window holds, and for the frame its record. Pointers in it are nominal. A buffer that
// is shorter than its window stands for as many copies as fill that.
using Image = std::vector<std::vector<std::byte>>;

class Call {
 public:
  // `growth` is empty, or has for each region bytes that it must include if it is not known.
  Call(const Model& model, const Case& recipe, const std::vector<Range>& growth = {});
  // With these values, whatever the knobs' roles.
  Call(const Model& model, std::vector<std::int64_t> values);

  // Nominal addresses do not depend on where memory lies, so they can be compared between runs.
  std::int64_t address_of(int region) const;
  // The owner of the memory near a nominal address, or -1.
  int region_at(std::int64_t address) const;
  int region_of_root(int root) const;

  const Model& model() const { return *model_; }
  bool owns_memory(int region) const { return region != kFrame && buffers[region].owner == region; }
  bool rests_on_promise() const;
  bool all_known() const;
  bool has_extents() const;
  std::int64_t total_bytes() const;
  // A region whose file is too short for the call, or -1.
  int short_file() const;

  // Buffers of plain numbers repeat after about `period` bytes.
  Image image(std::int64_t period = INT64_MAX) const;
  void fill(int region, std::int64_t offset, std::span<std::byte> out) const;

  std::vector<std::string> scalars() const;  // `n=13`
  std::string description() const;

  Case recipe;
  std::vector<std::int64_t> knobs;
  std::vector<Buffer> buffers;
  Queue survey;
  std::int64_t index_limit = 1;
  bool is_endless = false;  // the survey was cut short

 private:
  void choose_pitches();
  void overlap_buffers();
  void misalign_buffers();
  void take_survey();
  void size_buffers(const std::vector<Range>& growth);
  Bits leaf_value(int region, const Leaf& leaf, std::int64_t element) const;
  std::int64_t largest_size() const;
  std::int64_t row_pitch(int region) const;

  const Model* model_;
};

}  // namespace avx2cuda::detail::verify
