#include "verify/call.h"

#include <algorithm>
#include <numeric>
#include <stdexcept>

#include "schedule/form.h"
#include "verify/values.h"

namespace avx2cuda::detail::verify {
namespace {

constexpr int kRegionBits = 44;
// With arguments that the function does not take, a host loop may never end.
constexpr std::size_t kMostGuessedSteps = 1 << 12;
constexpr std::size_t kMostSteps = 1 << 17;
// Rows of four floats a pixel, with the pitch in bytes, still stay apart.
constexpr std::int64_t kSafePitchFactor = 16;

std::int64_t modulo(std::int64_t number, std::int64_t positive) {
  return number - floor_quotient(number, positive) * positive;
}

// Answers the survey from memory that does not exist yet.
class ImaginedMemory final : public Machine {
 public:
  explicit ImaginedMemory(const Call& call) : call_(call) {}

  bool can_wait() const override { return true; }

  bool peek(std::uintptr_t address, void* out, std::size_t bytes) override {
    const auto at = static_cast<std::int64_t>(address);
    const int region = call_.region_at(at);
    if (region < 0) return false;
    call_.fill(region, at - call_.address_of(region), {static_cast<std::byte*>(out), bytes});
    return true;
  }

  Range allocation(std::uintptr_t address) override {
    const int region = call_.region_at(static_cast<std::int64_t>(address));
    if (region < 0) return {};
    constexpr std::int64_t kReach = std::int64_t{1} << (kRegionBits - 2);
    return {call_.address_of(region) - kReach, call_.address_of(region) + kReach};
  }

 private:
  const Call& call_;
};

// A struct may lie on one of its own type, or on an array of the numbers that it is made of.
bool can_share_memory(const Region& a, const Region& b) {
  if (a.leaves.size() > 1 && b.leaves.size() > 1 && a.element != b.element) return false;
  const auto is_like_first = [&](const Leaf& leaf) {
    return leaf.type == a.leaves.front().type && leaf.knob < 0;
  };
  return !a.leaves.empty() && std::ranges::all_of(a.leaves, is_like_first) &&
         std::ranges::all_of(b.leaves, is_like_first);
}

}  // namespace

Call::Call(const Model& model, const Case& recipe, const std::vector<Range>& growth)
    : recipe(recipe), buffers(model.regions.size()), model_(&model) {
  for (int region = 0; Buffer & buffer : buffers) buffer.owner = region++;
  choose_pitches();
  if (recipe.overlap != Overlap::None) overlap_buffers();
  size_buffers(growth);
  if (recipe.misaligned) {
    misalign_buffers();
    size_buffers(growth);
  }
}

Call::Call(const Model& model, std::vector<std::int64_t> values)
    : knobs(std::move(values)), buffers(model.regions.size()), model_(&model) {
  for (int region = 0; Buffer & buffer : buffers) buffer.owner = region++;
  recipe.narrowing = Narrowing::WideIntegers;
  take_survey();
}

std::int64_t Call::address_of(int region) const {
  const Buffer& buffer = buffers[region];
  if (buffer.owner != region) return address_of(buffer.owner) + buffer.shift;
  return (std::int64_t{region} << kRegionBits) + buffer.skew;
}

int Call::region_at(std::int64_t address) const {
  const std::int64_t region = ((address >> (kRegionBits - 1)) + 1) >> 1;
  return region > kFrame && region < std::ssize(buffers) ? static_cast<int>(region) : -1;
}

int Call::region_of_root(int root) const {
  return region_at(static_cast<std::int64_t>(survey.roots[root].address));
}

bool Call::rests_on_promise() const {
  return survey.verdict == detail::Verdict::Parallel &&
         std::ranges::any_of(survey.steps, &Step::rests_on_promise);
}

bool Call::all_known() const { return std::ranges::all_of(buffers, &Buffer::is_known); }

bool Call::has_extents() const {
  return std::ranges::any_of(buffers, [](const Buffer& each) { return each.extent.has_value(); });
}

std::int64_t Call::total_bytes() const {
  std::int64_t total = 0;
  for (const Buffer& buffer : buffers) {
    total += std::min(buffer.bytes.size(), std::int64_t{1} << kRegionBits);
  }
  return total;
}

int Call::short_file() const {
  for (int region = 0; region < std::ssize(buffers); ++region) {
    const Given* file = model_->regions[region].file;
    const Range bytes = buffers[region].bytes;
    if (file != nullptr && (bytes.begin < 0 || bytes.end > file->size)) return region;
  }
  return -1;
}

std::int64_t Call::largest_size() const {
  std::int64_t largest = 1;
  for (std::size_t i = 0; i < knobs.size(); ++i) {
    if (model_->knobs[i].role == Role::Size) largest = std::max(largest, knobs[i]);
  }
  return std::min(largest, std::int64_t{1} << 36);
}

// In an array of pointers, each leads to a row of one buffer.
std::int64_t Call::row_pitch(int region) const {
  return ceil_quotient<std::int64_t>(4 * largest_size() + 64, 64) * 64 *
         model_->regions[region].element_size;
}

// Takes the smallest pitch with which rows provably stay apart, and an odd one where that keeps
// the elements aligned.
void Call::choose_pitches() {
  const auto rows_stay_apart = [&](std::int64_t factor, std::int64_t padding) {
    knobs = draw_knobs(*model_, recipe, factor, padding);
    take_survey();
    const auto is_aligned = [&](const Piece& piece) {
      const int region = region_of_root(piece.root);
      return region < 0 || std::ranges::all_of(
                               piece.dimensions,
                               [&](const Dimension& each) {
                                 return each.stride % model_->regions[region].alignment == 0;
                               });
    };
    return survey.verdict == detail::Verdict::Parallel && !rests_on_promise() && all_known() &&
           !has_extents() && (padding % 32 == 0 || std::ranges::all_of(survey.pieces, is_aligned));
  };
  const bool has_pitch = std::ranges::any_of(model_->knobs, &Knob::is_free_pitch);
  const std::int64_t padding = recipe.is_square || recipe.seed % 4 == 0 ? 0 : 32;
  for (const std::int64_t factor : {1, 2, 3, 4, 8, 32, 64}) {
    if (!has_pitch) break;
    if ((recipe.misaligned && rows_stay_apart(factor, 3)) || rows_stay_apart(factor, padding)) {
      return;
    }
  }
  rows_stay_apart(kSafePitchFactor, padding);
}

// Lets an output lie in the memory of another argument.
void Call::overlap_buffers() {
  const auto may_overlap = [&](int index) {
    const Region& region = model_->regions[index];
    const Buffer& buffer = buffers[index];
    return region.parent == kFrame && !region.is_restrict && !region.has_pointers &&
           region.file == nullptr && region.controls.empty() && buffer.is_known && !buffer.extent &&
           !buffer.bytes.empty();
  };
  std::vector<std::pair<int, int>> pairs;
  for (int output = 0; output < std::ssize(buffers); ++output) {
    for (int input = 0; input < std::ssize(buffers); ++input) {
      if (input != output && may_overlap(input) && may_overlap(output) &&
          !buffers[output].written.empty() && !buffers[input].read.empty() &&
          can_share_memory(model_->regions[input], model_->regions[output])) {
        pairs.emplace_back(output, input);
      }
    }
  }
  if (pairs.empty() || rests_on_promise()) {
    recipe.overlap = Overlap::None;
    return;
  }
  const auto [output, input] = pairs[(recipe.seed >> 24) % pairs.size()];
  // By whole elements, since no object lies partly inside another.
  const std::int64_t step =
      std::lcm(std::lcm(model_->regions[output].element_size, model_->regions[input].element_size),
               recipe.misaligned ? 1 : 32);
  const bool is_shifted = recipe.overlap == Overlap::Shifted;
  buffers[output].owner = input;
  buffers[output].shift = !is_shifted ? 0 : recipe.seed >> 40 & 3 ? step : -step;
  take_survey();
}

// Ends each buffer right at its guard page, if that misaligns it.
void Call::misalign_buffers() {
  for (int region = 0; region < std::ssize(buffers); ++region) {
    if (!owns_memory(region)) continue;
    Buffer& buffer = buffers[region];
    std::int64_t alignment = 1;
    for (int guest = 0; guest < std::ssize(buffers); ++guest) {
      if (buffers[guest].owner != region) continue;
      alignment = std::max(alignment, model_->regions[guest].alignment);
    }
    buffer.skew = modulo(-buffer.bytes.end, 64) / alignment * alignment;
    if (buffer.skew % 32 == 0 && !buffer.extent) buffer.skew = modulo(-alignment, 64);
  }
  take_survey();
}

void Call::take_survey() {
  for (int region = 0; region < std::ssize(buffers); ++region) {
    const Region& shape = model_->regions[region];
    Buffer& buffer = buffers[region];
    if (shape.end_of >= 0) {
      buffer.owner = shape.end_of;
      buffer.shift = std::clamp<std::int64_t>(knobs[shape.length_knob], 0, largest_size()) *
                     model_->regions[shape.end_of].element_size;
    }
    buffer.bytes = buffer.read = buffer.written = {};
    buffer.is_known = true;
    buffer.extent.reset();
  }
  index_limit = largest_size();
  std::vector<std::byte> frame(model_->regions[kFrame].element_size);
  fill(kFrame, 0, frame);
  ImaginedMemory memory(*this);
  try {
    const bool is_guessed = std::ranges::none_of(
        model_->knobs, [](const Knob& knob) { return knob.given.has_value(); });
    model_->with_port(frame.data(), [&](const ErasedPort& port, const void* arguments) {
      record_call(port, arguments, memory, survey, is_guessed ? kMostGuessedSteps : kMostSteps);
    });
    is_endless = false;
  } catch (const std::length_error&) {
    is_endless = true;
  }

  const auto note = [&](int root, Range offsets, Range Buffer::* use) {
    const auto address = static_cast<std::int64_t>(survey.roots[root].address);
    const int region = region_at(address);
    if (region < 0) return;
    const std::int64_t shift = address - address_of(region);
    Buffer& buffer = buffers[region];
    buffer.*use = covering(buffer.*use, shifted(offsets, shift));
    buffer.bytes = covering(buffer.read, buffer.written);
  };
  for (const Piece& piece : survey.pieces) {
    note(piece.root, hull(piece), piece.write ? &Buffer::written : &Buffer::read);
  }
  for (const Peek& peek : survey.peeks) {
    note(peek.root, {peek.offset, peek.offset + peek.bytes}, &Buffer::read);
  }
  for (const Root& root : survey.roots) {
    const int region = region_at(static_cast<std::int64_t>(root.address));
    if (region < 0) continue;
    if (root.unknown_extent()) buffers[region].is_known = false;
    if (root.user_extent >= 0) buffers[region].extent = root.user_extent;
  }
  for (int region = 0; region < std::ssize(buffers); ++region) {
    const int parent = model_->regions[region].parent;
    if (parent > kFrame && (survey.unknown_pointers || !buffers[parent].is_known)) {
      buffers[region].is_known = false;
    }
  }
}

void Call::size_buffers(const std::vector<Range>& growth) {
  std::optional<std::int64_t> shortest_table;
  for (int index = 0; index < std::ssize(buffers); ++index) {
    if (!owns_memory(index)) continue;
    const Region& region = model_->regions[index];
    Buffer& buffer = buffers[index];
    // In a batch, --extent speaks of one item.
    if (buffer.extent && model_->subject().is_batch) {
      buffer.extent = std::max(*buffer.extent, buffer.bytes.end);
    }
    if (buffer.extent) {
      buffer.bytes = {0, *buffer.extent};
    } else if (!buffer.is_known && region.file != nullptr) {
      buffer.bytes = covering(buffer.bytes, {0, region.file->size});
    } else if (!buffer.is_known) {
      const bool is_one = region.is_single || region.has_pointers;
      buffer.bytes =
          covering(buffer.bytes, {0, (is_one ? 1 : largest_size()) * region.element_size});
    }
    if (buffer.extent || (!buffer.is_known && region.file != nullptr)) {
      const std::int64_t elements = buffer.bytes.end / region.element_size;
      shortest_table = std::min(elements, shortest_table.value_or(elements));
    }
    if (!growth.empty()) buffer.bytes = covering(buffer.bytes, growth[index]);

    const Range bytes = buffer.bytes.empty() ? Range{} : buffer.bytes;
    const std::int64_t alignment = std::max<std::int64_t>(region.alignment, 64);
    const std::int64_t first = bytes.begin - modulo(bytes.begin + buffer.skew, alignment);
    const std::int64_t last = bytes.end + modulo(-bytes.end - buffer.skew, alignment);
    const std::int64_t size = std::max(ceil_quotient(last - first, kPage) * kPage, kPage);
    buffer.window = recipe.guards_start ? Range{first, first + size} : Range{last - size, last};
  }
  if (shortest_table) index_limit = std::max<std::int64_t>(*shortest_table, 1);
}

}  // namespace avx2cuda::detail::verify
