// The device's copy of the host data of a call, or of a part of one.
#pragma once

#include <optional>
#include <vector>

#include "host/buffer.h"
#include "host/layout.h"

namespace avx2cuda::detail {

class Stage {
 public:
  explicit Stage(Backend& backend)
      : backend_(backend), device_(backend, Space::Device), sent_(backend, Space::Plain) {}

  Layout& layout() { return layout_; }
  const Layout& layout() const { return layout_; }

  // False if the device has no room.
  bool try_reserve(std::int64_t bytes);
  // Readies the memory and the transfers for the layout as it is arranged.
  void prepare(const Call& call);
  void release();

  std::span<const std::uintptr_t> addresses() const { return addresses_; }
  std::byte* on_device(const Transfer& transfer) const { return device_.data() + transfer.offset; }

  // Move a transfer's bytes between the user's memory and a bounce buffer. Several threads may
  // work on different transfers at once.
  void gather(const Transfer& transfer, std::byte* bounce) const;
  void scatter(const Transfer& transfer, std::byte* bounce) const;

  // The host's pointer for one that a kernel returned; nothing unless it leads into this stage.
  std::optional<Address> to_host(const Call& call, Address result) const;
  bool holds(Address on_device) const;

 private:
  // A peeked pointer, which the device's copy holds in its staged form.
  struct Patch {
    Range bytes;
    std::uintptr_t original;
    std::uintptr_t staged;
  };

  using Form = std::uintptr_t Patch::*;

  void set_traps();
  void scatter_plain(Range host, const std::byte* now, const std::byte* sent) const;
  void scatter_mirrored(const Mirror& mirror, Range host, const std::byte* now,
                        const std::byte* sent) const;
  void replace_pointers(Range host, std::byte* bounce, Form from, Form to) const;

  Backend& backend_;
  // Of the call that it was last prepared for.
  UndoLog* undo_log_ = nullptr;
  Tally* tally_ = nullptr;
  Layout layout_;
  Buffer device_;
  // What was sent of bytes that might be written. The host's own copy will not do for telling what
  // changed, since another thread may own those that the function leaves alone.
  Buffer sent_;
  std::vector<std::uintptr_t> addresses_;
  std::vector<Patch> patches_;
  std::vector<std::int64_t> guard_pages_;
};

}  // namespace avx2cuda::detail
