// The steps of a call that wait to be launched, and what they will touch.
#pragma once

#include <avx2cuda/port/erased_port.h>
#include <avx2cuda/port/recorder.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "schedule/range.h"

namespace avx2cuda::detail {

// In place of a root's number.
inline constexpr int kNoRoot = -1;
inline constexpr int kLoadedPointer = -2;  // one that only kernels know

// A pointer argument, or a pointer that the host has read.
struct Root {
  struct Origin {
    static constexpr int kInspector = -1;

    std::int64_t location = 0;
    int site = INT32_MIN;  // in the host code

    bool operator==(const Origin&) const = default;
  };

  const char* name = nullptr;
  std::uintptr_t address = 0;
  std::int64_t slot = -1;  // its offset among the arguments
  Origin origin{};         // if it was read
  // The lowest root that `same_object` joins this one with; itself if there is none.
  int object = 0;
  // Accesses that no piece describes. Both are set by `needs_address`, and for every non-null root
  // of an untrusted queue. A root with either cannot be staged.
  bool reads_anywhere = false;
  bool writes_anywhere = false;
  bool needs_address = false;
  bool holds_pointers = false;
  std::uint64_t tag = 0;          // of its window, if kernels read it through one
  std::int64_t user_extent = -1;  // bytes given by --extent, or -1

  bool is_inspected() const { return origin.site == Origin::kInspector; }
  bool unknown_extent() const { return reads_anywhere || writes_anywhere; }
};

// An integer or pointer that the host has read from memory.
struct Peek {
  int root = 0;
  std::int64_t offset = 0;
  int bytes = 0;
  std::uint64_t value = 0;
  bool readable = false;
  int new_root = -1;  // for a pointer: a staged copy of these bytes must hold this root's address
};

struct Dimension {
  std::int64_t stride = 0;  // bytes, of any sign
  std::int64_t count = 1;   // at least 1
};

// The `width` bytes at root + offset + sum(dimensions[d].stride * k[d]), for all
// 0 <= k[d] < dimensions[d].count. Dimension 0 is always the step's outer counter, whose value is
// first_iteration + k[0]; in a serial step it is {0, 1}. All offsets lie within +-2^60.
struct Piece {
  int root = 0;
  bool write = false;
  bool maybe = false;  // the original might leave these bytes alone
  int rank = 1;
  std::int64_t offset = 0;
  std::int64_t width = 0;
  std::int64_t first_iteration = 0;
  std::array<Dimension, kMaxRank> dimensions{};
};

// The smallest range of offsets from the root that holds the piece.
Range hull(const Piece& piece);

// The part of the piece that these iterations of its step touch.
std::optional<Piece> restrict_to(const Piece& piece, Range iterations);

// The same bytes in the fewest dimensions: strides are positive and ascending, counts exceed 1, and
// what is contiguous is folded into `width`. Rank 0 is one run of bytes, and rank 1 has
// stride > width. Dimension 0 no longer stands for the outer counter.
Piece normalized(const Piece& piece);

// An access at an unknown offset from a root, or through a loaded pointer.
struct StrayAccess {
  int root = 0;
  bool write = false;
  std::array<std::optional<std::int64_t>, kMaxRank> only_iteration{};  // of each loop around it
};

// In which order the iterations of a nest run. Its outer loop counts rows, and its inner columns.
struct Order {
  enum class Kind {
    AtOnce,
    RowByRow,
    ColumnsBackwards,  // all rows at once, in bands of columns from the last launch's last back
  };

  Kind kind = Kind::AtOnce;
  std::array<std::int64_t, LaunchSite::kMostNoted> columns{};  // of each launch
  std::array<std::int64_t, LaunchSite::kMostNoted> bands{};
};

// A call of `parallel` or `serial`.
struct Step {
  const char* where = nullptr;  // null for a serial step
  decltype(Launches::run) run = nullptr;
  std::size_t closure = 0;  // where that of `run` begins in the queue's
  Order order{};
  bool launches = false;  // false: it has nothing to do
  bool reduces = false;   // when run in chunks, it needs a last launch with Part::Finish
  bool carries = false;   // each chunk's kernels must wait for those of the one before
  // False if it holds several launches, or accesses that no piece ties to an iteration.
  bool chunkable = false;
  bool rests_on_promise = false;  // only the user's word makes its iterations independent
  double inspected_bytes = 0;     // that its inspector has found it to touch
  std::int64_t count = 1;         // of outer iterations
  std::int64_t granule = 1;       // a chunk begins at a multiple of this
  std::size_t room = 0;           // see LaunchSite
  std::size_t first_piece = 0;
  std::size_t piece_count = 0;
  std::size_t first_stray = 0;
  bool is_guarded = false;  // it reads its strays through windows
  bool is_paged = false;    // it gets the caller's addresses, and fetches what it needs
  bool needs_host = false;  // it is paged, and may ask for more than pages
  bool is_watched = false;  // it is paged, and its writes are compared with the queue's `watched`
  // It is a search that the host runs in growing chunks, by the result at this place in the frame.
  std::optional<std::size_t> found_at{};

  bool runs_alone() const { return is_paged || found_at; }
};

enum class Verdict {
  Parallel,   // run the steps
  Dependent,  // the pieces hold, but run the whole function; this is never chunked
  Untrusted,  // run the whole function; every non-null root is of unknown extent
};

// What has spoiled a verdict: the cause, which may be said of a root, or else two roots through
// which iterations may meet.
struct Setback {
  const char* cause = "";
  const char* where = nullptr;  // if it was a loop
  std::array<int, 2> roots{kNoRoot, kNoRoot};
};

struct FallenLoop {
  std::string where{};  // `kernel.c:12`
  std::string cause{};
  bool spreads_inner_loops = false;
};

class Machine;
struct RecorderMemory;

// Filling one again allocates nothing.
struct Queue {
  // These last for the call.
  std::vector<Root> roots;
  struct {
    decltype(Launches::run) run = nullptr;
    Fallback fallback = Fallback::Allowed;
    bool is_paged = false;
  } whole;
  std::vector<std::uint64_t> whole_closure;
  ArgumentStore argument_store = nullptr;
  std::size_t frame_bytes = 0;
  bool frame_holds_pointers = false;
  std::vector<FallenLoop> fallen_loops;  // those that fell back alone
  Verdict verdict = Verdict::Parallel;
  Setback setback;
  bool is_cut_short = false;    // a survey has come to a value that only a kernel could give
  bool runs_on_device = false;  // a call that cannot wait leaves its schedule to a kernel
  bool keeps_pinned_in_place = false;
  bool stores_addresses = false;
  bool uses_host = false;
  bool follows_from_arguments = false;      // and from nothing that was found in memory or of it
  bool ignores_addresses = false;           // but for their low bits and their overlaps
  std::vector<std::uintptr_t> moved_roots;  // if they are no longer where the closures have them

  // These last until the steps are launched.
  std::vector<Peek> peeks;
  std::vector<Range> watched;  // peeks that a stray write might hit
  std::vector<Step> steps;
  std::vector<std::uint64_t> closures;
  std::vector<Piece> pieces;  // in step order
  std::vector<StrayAccess> strays;
  Range written;  // holds the addresses of all pieces that are written
  std::size_t partial_bytes = 0;
  bool unknown_pointers = false;

  // Copies share it, so two threads must not fill copies at once.
  std::shared_ptr<RecorderMemory> memory;

  std::span<const Piece> pieces_of(const Step& step) const {
    return std::span(pieces).subspan(step.first_piece, step.piece_count);
  }
};

// The bytes between two pointers, which one copy must hold for them to keep their distance. Nothing
// if that is too many. A null pointer stays apart from all others anyway.
std::optional<Range> span_between(std::int64_t a, std::int64_t b);

void add_piece(Queue& queue, const Piece& piece);
// Addresses that any of a step's `count` iterations may touch.
void add_hull(Queue& queue, int root, Range addresses, bool write, std::int64_t count);

// Sets what follows from the strays and the verdict: the roots' unknown extents, and
// `unknown_pointers`.
void note_strays(Queue& queue);

// Gives `part`, which is otherwise a copy of `whole`, only these of its steps.
void take_steps(const Queue& whole, std::size_t first, std::size_t end, Queue& part);

bool is_plain(Machine& machine, const Root& root);
// Whether kernels that do not page get another address for it.
bool is_moved(Machine& machine, const Root& root);

// Whether an access at an unknown offset from the root could reach these addresses.
bool may_stray_into(Machine& machine, const Root& root, Range addresses);

struct Writers {
  std::size_t first_piece = 0;
  std::size_t first_stray = 0;
  int but_root = kNoRoot;
  bool counts_loaded_pointers = true;
};

// Whether the queued steps may write any of these addresses.
bool may_write(const Queue& queue, Machine& machine, Range addresses, const Writers& writers = {});

// As much scratch memory as the queue's last step has data, within limits.
std::size_t room_for(const Queue& queue, const Step& step, Machine& machine);

}  // namespace avx2cuda::detail
