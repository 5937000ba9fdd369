// Runs a port's schedule inside one kernel, for an `_async` call whose sizes, pointers or results
// steer it. Every thread follows the schedule. One of each block makes the checks.
//
// The classes here have those functions of Schedule and Launcher that it calls.
#pragma once

#include <avx2cuda/port/device_grid.h>

#include <algorithm>

namespace avx2cuda::detail {
inline namespace AVX2CUDA_BACKEND {

inline constexpr std::size_t kRoomOnDevice = std::size_t{16} << 20;

template <class Arguments, bool IsModal>
class DeviceLauncher {
 public:
  AVX2CUDA_DEVICE DeviceLauncher(const Arguments& arguments, LaunchSite& site, unsigned modes,
                                 std::int64_t count)
      : arguments_(arguments), site_(site), grid_(site), modes_(modes), count_(count) {}

  template <class Same>
  AVX2CUDA_DEVICE const Same& arguments() const {
    return arguments_;
  }
  template <class Frame>
  AVX2CUDA_DEVICE Frame* frame() const {
    return static_cast<Frame*>(DeviceGrid::global(reinterpret_cast<std::int64_t>(site_.frame)));
  }
  template <class Result>
  AVX2CUDA_DEVICE Result* result() const {
    return static_cast<Result*>(site_.result);
  }
  AVX2CUDA_DEVICE char* address(const indexing::DevicePointer<indexing::Integer>& pointer) const {
    return static_cast<char*>(DeviceGrid::global(fixed_address(pointer).value));
  }

  template <class Body>
  AVX2CUDA_DEVICE void on_one_group(const Body& body) const {
    DeviceGrid::sync();
    if constexpr (kMayPage<typename Body::G>) {
      grid_.on_one_group(Paged<decltype(in_mode(body))>{in_mode(body), {}});
    } else {
      grid_.on_one_group(in_mode(body));
    }
  }

  template <class Body, class... Counts>
  AVX2CUDA_DEVICE void for_each(const Body& body, const Counts&... inner) const {
    const std::int64_t counts[] = {indexing::Integer(inner).value..., 1, 1};
    if (count_ <= 0 || counts[0] <= 0 || counts[1] <= 0) return;
    DeviceGrid::sync();
    grid_.template for_each<1 + sizeof...(inner)>(in_mode(body), count_, counts[0], counts[1]);
  }

  template <class Body>
  AVX2CUDA_DEVICE void for_each_in_patches(const Body& body,
                                           const indexing::Integer& second) const {
    for_each(body, second);
  }

  template <class Body>
  AVX2CUDA_DEVICE void reduce(const Body& body) const {
    DeviceGrid::sync();
    grid_.reduce(in_mode(body), ReductionShape::of(plain_indexing::maximum(count_, 0)));
  }

  template <class Body>
  AVX2CUDA_DEVICE void carry(const Body& body) const {
    const Carrier<decltype(in_mode(body))> carrier(
        in_mode(body), Carrier<Body>::room_on_device(),
        DeviceGrid::global(reinterpret_cast<std::int64_t>(site_.partials)));
    const GridPasses passes{grid_};
    carrier.run(0, count_, count_, passes);
    carrier.finish(count_, passes);
  }

  template <class Body>
  AVX2CUDA_DEVICE void search(const Body& body, std::size_t field) const {
    Searcher<decltype(in_mode(body))>::run(
        in_mode(body), reinterpret_cast<std::int64_t*>(frame<char>() + field),
        DeviceGrid::global(reinterpret_cast<std::int64_t>(site_.partials)), 0, count_,
        GridPasses{grid_});
  }

  template <class Body>
  AVX2CUDA_DEVICE void hand_over(const Body& body) const {
    Body::Runner::run(in_mode(body), plain_indexing::maximum(count_, 0),
                      DeviceGrid::global(reinterpret_cast<std::int64_t>(site_.partials)),
                      kRoomOnDevice, GridPasses{grid_});
  }

 private:
  template <class Body>
  AVX2CUDA_DEVICE Body in_mode(const Body& body) const {
    return body;
  }

  template <template <Math> class Body, Math Mode>
  AVX2CUDA_DEVICE auto in_mode(const Body<Mode>& body) const {
    if constexpr (IsModal) {
      return InMode<Body<Math::Modal>>{detail::bit_cast<Body<Math::Modal>>(body), modes_};
    } else {
      return body;
    }
  }

  const Arguments& arguments_;
  LaunchSite& site_;
  DeviceGrid grid_;
  unsigned modes_;
  std::int64_t count_;
};

// The schedule is first rehearsed, with the first rounds of each loop and made-up results. If
// a check outside an attempt fails there, the whole function runs on one group, in a launch of its
// own.
template <class Arguments, bool IsModal>
class DeviceSchedule {
 public:
  using Integer = indexing::Integer;
  using Index = indexing::Estimate;
  using Pointer = indexing::DevicePointer<Integer>;
  using Launcher = DeviceLauncher<Arguments, IsModal>;

  AVX2CUDA_DEVICE DeviceSchedule(const Arguments& arguments, LaunchSite& site,
                                 const KnownAllocations& allocations, unsigned modes)
      : arguments_(arguments), site_(site), allocations_(allocations), modes_(modes) {}

  template <class Code>
  AVX2CUDA_DEVICE void run() {
    AVX2CUDA_ROLLED
    for (int pass = 0; pass < 3 && verdict_ == kParallel; ++pass) {
      if (pass == 1 && !has_fetched_) continue;
      is_rehearsal_ = pass < 2;
      made_up_result_ = pass * kMostRehearsed;
      roots_ = peek_count_ = 0;
      frame_bytes_ = 0;
      Code::schedule(*this, arguments_);
    }
    if (verdict_ != kParallel && has_run_)
      DeviceGrid::fail(
          "the call cannot go on: it overwrites what it depends on, or a counter wraps");
    if (verdict_ != kParallel && is_whole_forbidden_) DeviceGrid::fail(kForbidden);
    if (DeviceGrid::is_leader()) *site_.gate = verdict_ != kParallel ? 1 : 0;
  }

  template <class T>
  AVX2CUDA_DEVICE Pointer pointer(const char* /*name*/, T* const& slot) {
    return {roots_++, reinterpret_cast<std::int64_t>(slot), 0};
  }

  template <class T>
  AVX2CUDA_DEVICE Integer peek(const Pointer& at) {
    return static_cast<T>(peek_bytes(at, sizeof(T)));
  }
  AVX2CUDA_DEVICE Pointer peek_pointer(const char* /*name*/, const Pointer& at, int site) {
    return {kPeekedRoots + site, static_cast<std::int64_t>(peek_bytes(at, sizeof(void*))), 0};
  }

  template <class T>
  AVX2CUDA_DEVICE Integer fetch(std::size_t offset) {
    has_fetched_ = true;
    return static_cast<T>(
        is_over() || is_rehearsal_
            ? made_up_result_
            : load(reinterpret_cast<std::int64_t>(site_.frame) + offset, sizeof(T)));
  }

  template <class Frame>
  AVX2CUDA_DEVICE void use_frame() {
    frame_bytes_ = sizeof(Frame);
  }
  AVX2CUDA_DEVICE Pointer scratch(const char* /*name*/, std::size_t bytes) {
    const std::size_t offset = scratch_offset(frame_bytes_);
    frame_bytes_ = offset + bytes;
    return {roots_++,
            static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(site_.frame) + offset), 0};
  }

  AVX2CUDA_DEVICE void forbid_whole() { is_whole_forbidden_ = true; }

  template <class Footprint, class Closure>
  AVX2CUDA_DEVICE void serial(const Footprint& footprint, const Closure& launches,
                              bool /*always*/) {
    check(footprint);
    launch(launches, 1);
  }

  template <class Footprint>
  AVX2CUDA_DEVICE void touch(const Footprint& footprint) {
    promise_ = Promise::None;
    check(footprint);
  }

  template <class Footprint, class Closure>
  AVX2CUDA_DEVICE void parallel(const char* /*where*/, const Integer& count,
                                const Footprint& footprint, const Closure& launches,
                                Promise promise = Promise::None) {
    promise_ = promise;
    check([&] { loop(count, footprint, promise != Promise::InOrder); });
    launch(launches, count.value);
  }

  template <class Footprint, class Closure>
  AVX2CUDA_DEVICE void search(const char* /*where*/, const Integer& most,
                              const Footprint& footprint, const Closure& launches) {
    std::int64_t count = 0;
    check([&] {
      loop(most, footprint);
      count = checker().readable_iterations(most.value);
    });
    launch(launches, static_cast<std::int64_t>(DeviceGrid::from_leader(count)));
  }

  template <class Steps>
  AVX2CUDA_DEVICE bool attempt(const Steps& steps, Fallback fallback = Fallback::Allowed) {
    if (is_over()) return true;
    const bool was_rehearsal = is_rehearsal_;
    is_in_attempt_ = true;
    AVX2CUDA_ROLLED
    for (int pass = 0; pass < (was_rehearsal ? 1 : 2) && verdict_ == kParallel; ++pass) {
      is_rehearsal_ = pass == 0;
      is_checked_ = pass == 1;
      steps();
    }
    is_rehearsal_ = was_rehearsal;
    is_checked_ = is_in_attempt_ = false;
    if (verdict_ != kDependent) return true;
    if (fallback == Fallback::Forbidden && !was_rehearsal) DeviceGrid::fail(kForbidden);
    verdict_ = kParallel;
    return false;
  }

  struct Rounds {
    int earlier_peeks;
    int rehearsed;
  };
  AVX2CUDA_DEVICE Rounds begin_rounds() { return {peek_count_, 0}; }
  AVX2CUDA_DEVICE bool next_round(Rounds& rounds) {
    if (is_over() || (is_rehearsal_ && ++rounds.rehearsed > kMostRehearsed)) return false;
    peek_count_ = rounds.earlier_peeks;
    return true;
  }

  template <class At>
  AVX2CUDA_DEVICE void read(const At& at, const Index& bytes, Certainty /*certainty*/ = Surely) {
    checker().access(varying(at), bytes, false);
  }
  template <class At>
  AVX2CUDA_DEVICE void write(const At& at, const Index& bytes, Certainty /*certainty*/ = Surely) {
    checker().access(varying(at), bytes, true);
  }
  template <class At>
  AVX2CUDA_DEVICE void read_anywhere(const At& root) {
    read(root, Index::anything());
  }
  template <class At>
  AVX2CUDA_DEVICE void write_anywhere(const At& root) {
    write(root, Index::anything());
  }
  AVX2CUDA_DEVICE void read_through_loaded_pointer() { read_anywhere(Pointer()); }
  AVX2CUDA_DEVICE void write_through_loaded_pointer() { write_anywhere(Pointer()); }

  template <class Body>
  AVX2CUDA_DEVICE void loop(const Index& count, const Body& body, bool is_independent = false) {
    if (count.high() <= 0) return;
    const int first = checker().mark();
    body(checker().enter_loop(count.high()));
    checker().leave_loop(first, is_independent, promise_);
  }
  template <class Body>
  AVX2CUDA_DEVICE void independent(const Index& count, const Body& body) {
    loop(count, body, true);
  }

  template <class Body>
  AVX2CUDA_DEVICE void apart(int sides, const Body& body) {
    const int first = checker().mark();
    AVX2CUDA_ROLLED
    for (int side = 0; side < sides; ++side) {
      const int later = checker().mark();
      body(Index(side));
      checker().keep_apart(first, later);
    }
  }

  template <class Number, class Body>
  AVX2CUDA_DEVICE void when(const Number& condition, const Body& body) {
    if (!holds_always(!condition)) body();
  }

  template <class Number>
  AVX2CUDA_DEVICE void require(const Number& condition, const char* /*where*/,
                               const char* /*cause*/) {
    if (!holds_always(condition)) spoil(kUntrusted);
  }
  template <class Number>
  AVX2CUDA_DEVICE void require_for_parallel(const Number& condition, const char* /*where*/,
                                            const char* /*cause*/) {
    if (!holds_always(condition)) spoil(kDependent);
  }

 private:
  enum Verdict { kParallel, kDependent, kUntrusted };
  static constexpr int kMostRehearsed = 32;  // rounds of a loop
  static constexpr int kPeekedRoots = 1 << 20;
  static constexpr const char* kForbidden =
      "a loop falls back to one group, and --require-parallel forbids that";

  static AVX2CUDA_DEVICE DeviceCheck& checker() { return DeviceGrid::memory().check; }
  static AVX2CUDA_DEVICE bool holds_always(const Index& flag) {
    return flag.low() > 0 || flag.high() < 0;
  }
  template <class Number>
  static AVX2CUDA_DEVICE bool holds_always(const Number& flag) {
    return static_cast<bool>(flag);
  }

  AVX2CUDA_DEVICE bool is_over() const { return verdict_ != kParallel; }
  AVX2CUDA_DEVICE void spoil(Verdict verdict) {
    if (!is_checked_ && verdict > verdict_) verdict_ = verdict;
  }

  // Inlined into the schedule's loops, these two can keep nvcc busy for many minutes.
  template <class Footprint>
  AVX2CUDA_DEVICE_CALL void check(const Footprint& footprint) {
    if (is_over() || is_checked_) return;
    if (DeviceGrid::is_leader()) {
      checker().begin_step(allocations_, peek_count_);
      footprint();
      if (checker().has_met()) spoil(kDependent);
      if (checker().may_overwrite_peek()) spoil(is_in_attempt_ ? kDependent : kUntrusted);
    }
    verdict_ = static_cast<Verdict>(DeviceGrid::from_leader(verdict_));
  }

  template <class Closure>
  AVX2CUDA_DEVICE_CALL void launch(const Closure& launches, std::int64_t count) {
    if (is_over() || is_rehearsal_) return;
    has_run_ = is_unsynced_ = true;
    Launcher launcher(arguments_, site_, modes_, count);
    launches(launcher);
  }

  // Zero outside the root's allocation, and near null: the original may never get that far.
  AVX2CUDA_DEVICE_CALL std::uint64_t peek_bytes(Pointer at, int bytes) {
    constexpr std::int64_t kNearNull = 1 << 16;
    const std::int64_t address = fixed_address(at).value;
    const bool is_known =
        at.root >= 0 && at.root < KnownAllocations::kMost && allocations_.end[at.root] != 0;
    const bool is_readable = is_known ? address >= allocations_.begin[at.root] &&
                                            address <= allocations_.end[at.root] - bytes
                                      : at.base >= kNearNull && address >= kNearNull;
    if (peek_count_ == DeviceCheck::kMostPeeks) spoil(kUntrusted);
    if (is_over() || !is_readable) return 0;
    if (DeviceGrid::is_leader()) checker().peeks[peek_count_] = {address, bytes, at.root};
    ++peek_count_;
    return load(address, bytes);
  }

  AVX2CUDA_DEVICE_CALL std::uint64_t load(std::int64_t address, int bytes) {
    if (is_unsynced_) DeviceGrid::sync();
    is_unsynced_ = false;
    std::uint64_t value = 0;
    if (DeviceGrid::is_leader()) {
      const auto* const first =
          static_cast<const volatile std::uint8_t*>(DeviceGrid::global(address));
      for (int k = 0; k < bytes; ++k) value |= std::uint64_t{first[k]} << 8 * k;
    }
    return DeviceGrid::from_leader(value);
  }

  const Arguments& arguments_;
  LaunchSite& site_;
  const KnownAllocations& allocations_;
  unsigned modes_;
  Verdict verdict_ = kParallel;
  Promise promise_ = Promise::None;
  std::size_t frame_bytes_ = 0;
  int roots_ = 0;
  int peek_count_ = 0;
  unsigned made_up_result_ = 0;
  bool has_fetched_ = false;
  bool is_rehearsal_ = false;
  bool is_in_attempt_ = false;
  bool is_checked_ = false;  // by the rehearsal of the attempt
  bool is_unsynced_ = false;
  bool has_run_ = false;
  bool is_whole_forbidden_ = false;
};

template <class Body, class = void>
inline constexpr bool kSearches = false;
template <class Body>
inline constexpr bool kSearches<Body, std::void_t<decltype(&Body::goes_on)>> = true;

template <class Body, class = void>
inline constexpr bool kCarries = false;
template <class Body>
inline constexpr bool kCarries<Body, std::void_t<typename Body::Sums>> = true;

template <class Body, class = void>
inline constexpr bool kHasRunner = false;
template <class Body>
inline constexpr bool kHasRunner<Body, std::void_t<typename Body::Runner>> = true;

template <class Body, class = void>
inline constexpr bool kReduces = false;
template <class Body>
inline constexpr bool kReduces<Body, std::void_t<typename Body::Partial>> = true;

template <class Body>
constexpr std::size_t most_partial_bytes() {
  if constexpr (kSearches<Body>) {
    return Searcher<Body>::bytes();
  } else if constexpr (kCarries<Body>) {
    return Carrier<Body>::room_on_device().bytes;
  } else if constexpr (kHasRunner<Body>) {
    return std::min(Body::Runner::kMostRoom, kRoomOnDevice);
  } else if constexpr (kReduces<Body>) {
    return sizeof(typename Body::Partial) * Body::G::lanes * kMaxTiles;
  } else {
    return 0;
  }
}

template <class Body>
inline constexpr bool kFollowsModes = false;
template <template <Math> class Body, Math Mode>
inline constexpr bool kFollowsModes<Body<Mode>> = true;

template <class Port, int Lanes, bool IsModal>
struct DeviceProgram {
  using G = Group<Lanes>;

  AVX2CUDA_DEVICE void operator()(LaunchSite& site, const KnownAllocations& allocations) const {
    DeviceSchedule<typename Port::Arguments, IsModal>(arguments, site, allocations, modes)
        .template run<typename Port::OnDevice>();
  }

  typename Port::Arguments arguments;
  unsigned modes;
};

}  // namespace AVX2CUDA_BACKEND
}  // namespace avx2cuda::detail

namespace avx2cuda {
inline namespace AVX2CUDA_BACKEND {

// The base of a port's `OnDevice`, with the bodies that its steps launch. That class has the
// schedule as device code, and as a template over the classes here. Nothing is staged, so it states
// no facts about pointers, and it has no inspectors.
template <class Port, class... Bodies>
struct ScheduleOnDevice {
  static void enqueue(detail::LaunchSite& site, const detail::KnownAllocations& allocations) {
    site.partial_bytes = std::max({detail::most_partial_bytes<Bodies>()...});
    site.searches = (detail::kSearches<Bodies> || ...);
    if (site.count == 0) return;
    const unsigned modes = detail::callers_mxcsr() & detail::mxcsr::kModes;
    if constexpr ((detail::kFollowsModes<Bodies> || ...)) {
      if (((detail::kFollowsModes<Bodies> &&
            detail::needs_modal_instance(Bodies::G::math, modes)) ||
           ...))
        return launch<true>(site, allocations, modes);
    }
    launch<false>(site, allocations, modes);
  }

 private:
  template <bool IsModal>
  static void launch(detail::LaunchSite& site, const detail::KnownAllocations& allocations,
                     unsigned modes) {
    (detail::prepare_estimates<Bodies, IsModal ? Math::Modal : Bodies::G::math>(), ...);
    using Program = detail::DeviceProgram<Port, std::max({Bodies::G::lanes...}), IsModal>;
    detail::launch_schedule(
        Program{*static_cast<const typename Port::Arguments*>(site.arguments), modes}, site,
        allocations);
  }
};

}  // namespace AVX2CUDA_BACKEND
}  // namespace avx2cuda
