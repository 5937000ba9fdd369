#include "host/call_heap.h"

#include <bit>
#include <cstdlib>
#include <new>
#include <utility>

#include "host/failure.h"
#include "host/process.h"

namespace avx2cuda::detail {
namespace {

void* take_from_program(const HeapRequest& request) {
  const auto& [allocator, alignment, address, bytes] = request;
  const std::align_val_t aligned{alignment};
  if (alignment != 0 && !std::has_single_bit(alignment)) return nullptr;
  if (allocator == Allocator::New) {
    return alignment == 0 ? ::operator new(bytes, std::nothrow)
                          : ::operator new(bytes, aligned, std::nothrow);
  }
  if (allocator == Allocator::NewArray) {
    return alignment == 0 ? ::operator new[](bytes, std::nothrow)
                          : ::operator new[](bytes, aligned, std::nothrow);
  }
  if (alignment <= alignof(std::max_align_t)) return std::malloc(bytes);
  void* block = nullptr;
  return posix_memalign(&block, alignment, bytes) == 0 ? block : nullptr;
}

void give_to_program(const HeapRequest& request) {
  void* const block = bytes_at(static_cast<Address>(request.address));
  const std::align_val_t aligned{request.alignment};
  if (request.allocator == Allocator::New)
    return request.alignment == 0 ? ::operator delete(block) : ::operator delete(block, aligned);
  if (request.allocator == Allocator::NewArray)
    return request.alignment == 0 ? ::operator delete[](block)
                                  : ::operator delete[](block, aligned);
  std::free(block);
}

void require_programs_own(Backend& backend, const HeapRequest& request) {
  const MemoryKind kind = backend.kind_of(static_cast<Address>(request.address));
  if (kind == MemoryKind::Plain) return;
  throw Failure{AVX2CUDA_ERROR_INVALID_ARGUMENT, "",
                kind == MemoryKind::Mirrored
                    ? "the function frees memory that is still mirrored"
                    : "the function frees device or pinned memory as if it were the heap's"};
}

}  // namespace

CallHeap::Temporary* CallHeap::find_room(std::int64_t bytes) {
  Temporary* best = nullptr;
  for (Temporary& each : temporaries_) {
    const std::int64_t capacity = each.buffer.capacity();
    if (each.state != Temporary::State::Taken && capacity >= bytes &&
        (best == nullptr || capacity < best->buffer.capacity()))
      best = &each;
  }
  if (best != nullptr) return best;
  temporaries_.remove_if(
      [](const Temporary& each) { return each.state == Temporary::State::Idle; });
  std::size_t held = bytes;
  for (const Temporary& each : temporaries_) held += each.buffer.capacity();
  if (const std::size_t limit = process().memory_limit(); limit != 0 && held > limit)
    return nullptr;
  Temporary& added = temporaries_.emplace_back(backend_);
  if (added.buffer.try_reserve(bytes)) return &added;
  temporaries_.pop_back();
  return nullptr;
}

Address CallHeap::allocate_temporary(const HeapRequest& request) {
  // Each takes 64 KiB at least, and finding one takes time for all.
  constexpr std::size_t kMostTemporaries = 1024;
  const bool fits = request.bytes < kAddressLimit && request.alignment <= kDeviceAlignment &&
                    temporaries_.size() < kMostTemporaries;
  const auto bytes = std::max<std::int64_t>(static_cast<std::int64_t>(request.bytes), 1);
  Temporary* room = fits ? find_room(bytes) : nullptr;
  if (room == nullptr) return allocate(request);
  if (backend_.is_hostile() && room->state == Temporary::State::Idle)
    poison(room->buffer.data(), bytes);
  room->state = Temporary::State::Taken;
  return address_of(room->buffer.data());
}

Address CallHeap::allocate(const HeapRequest& request) {
  const Address address =
      request.bytes < kAddressLimit ? address_of(take_from_program(request)) : 0;
  if (address == 0) return 0;
  (made_[address] = request).address = address;
  uncommitted_.push_back(address);
  return address;
}

Address CallHeap::reallocate(const HeapRequest& request) {
  const auto old = static_cast<Address>(request.address);
  if (old != 0) require_programs_own(backend_, request);
  made_.erase(old);
  return address_of(std::realloc(bytes_at(old), request.bytes));
}

bool CallHeap::is_temporary(Address address) const {
  return std::ranges::any_of(temporaries_, [&](const Temporary& each) {
    return shifted({0, each.buffer.capacity()}, address_of(each.buffer.data()))
        .overlaps({address, address + 1});
  });
}

void CallHeap::release(const HeapRequest& request) {
  const auto address = static_cast<Address>(request.address);
  if (address == 0) return;
  for (Temporary& each : temporaries_) {
    if (address_of(each.buffer.data()) != address) continue;
    each.state = Temporary::State::Released;
    return;
  }
  require_programs_own(backend_, request);
  released_.push_back(request);
  const auto made = made_.find(address);
  released_bytes_ += kPageBytes + (made != made_.end() ? made->second.bytes : 0);
}

void CallHeap::commit() {
  for (const HeapRequest& request : released_) {
    made_.erase(static_cast<Address>(request.address));
    give_to_program(request);
  }
  released_.clear();
  uncommitted_.clear();
  released_bytes_ = 0;
}

void CallHeap::roll_back() {
  released_.clear();
  for (const Address address : uncommitted_) released_.push_back(made_.at(address));
  commit();
}

void CallHeap::end_call() {
  for (const auto& [address, request] : std::exchange(made_, {})) {
    if (request.allocator == Allocator::Stack) give_to_program(request);
  }
  released_.clear();
  uncommitted_.clear();
  released_bytes_ = 0;
  for (Temporary& each : temporaries_) each.state = Temporary::State::Idle;
}

}  // namespace avx2cuda::detail
