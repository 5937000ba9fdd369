#include "checked/recording.h"

#include <malloc.h>

#include <cstring>
#include <map>
#include <unordered_map>
#include <utility>

#include "host/mirror_table.h"

namespace avx2cuda::detail {
namespace {

using Kinds = std::array<ByteKind, kPageBytes>;

Range span_at(const void* pointer, std::size_t bytes) {
  return shifted({0, static_cast<std::int64_t>(bytes)}, address_of(pointer));
}

class Recording {
 public:
  Recording(std::vector<Range> mirrors, unsigned char fill, const RecordingSink& sink)
      : mirrors_(std::move(mirrors)), fill_(fill), sink_(sink) {}

  Address stack_top = 0;
  std::unordered_map<const void*, void*> targets;
  RangeSet own;  // The original's own constants and functions, of which a port has others.

  void note_read(Range bytes) {
    const auto mirror = std::ranges::upper_bound(mirrors_, bytes.begin, {}, &Range::end);
    if (mirror == mirrors_.end() || !mirror->overlaps(bytes)) return;
    const auto page = written_.find(round_down(bytes.begin, kPageBytes));
    const bool is_own_value = page != written_.end() && bytes.end <= page->first + kPageBytes &&
                              page->second[bytes.begin - page->first] != ByteKind::None;
    if (!is_own_value) read_.add(common(bytes, *mirror));
  }

  void note_write(Range bytes, ByteKind kind) {
    if (bytes.begin >= address_of(__builtin_frame_address(0)) && bytes.begin < stack_top) return;
    const std::int64_t size = kind == ByteKind::Float ? 4 : 8;
    for (Address at = bytes.begin; at < bytes.end;) {
      const Address page = round_down(at, kPageBytes);
      Kinds& kinds = written_[page];
      for (const Address end = std::min(bytes.end, page + kPageBytes); at < end; ++at)
        kinds[at - page] = ((at - bytes.begin) & (size - 1)) == 0 ? kind : ByteKind::Plain;
    }
  }

  void fill(void* memory, std::size_t bytes) const { std::memset(memory, fill_, bytes); }

  void add_block(Range bytes) { blocks_[bytes.begin] = {bytes, made_blocks_++}; }

  void free_block(void* block) {
    const auto made = blocks_.find(address_of(block));
    if (made == blocks_.end()) return forget(span_at(block, malloc_usable_size(block)));
    forget(made->second.bytes);
    blocks_.erase(made);
  }

  [[noreturn]] void give_up() const {
    sink_.meets_foreign_code();
    std::abort();
  }

  void send() {
    read_.for_each_in({0, kAddressLimit}, sink_.read_in_mirror);
    own.for_each_in({0, kAddressLimit}, [&](Range run) { forget(run); });
    number_blocks();
    std::map<Address, WrittenPage> pages;
    for (const auto& [page, kinds] : written_) copy_page(page, kinds, pages);
    for (const auto& [address, page] : pages) sink_.written(address, page);
  }

 private:
  struct MadeBlock {
    Range bytes;
    std::int64_t number = 0;
  };

  void forget(Range bytes) {
    for (Address page = round_down(bytes.begin, kPageBytes); page < bytes.end; page += kPageBytes) {
      const auto kinds = written_.find(page);
      const Range part = shifted(common(bytes, {page, page + kPageBytes}), -page);
      if (kinds != written_.end())
        std::fill_n(kinds->second.begin() + part.begin, part.size(), ByteKind::None);
    }
  }

  void number_blocks() {
    std::map<std::int64_t, MadeBlock*> in_order;
    for (auto& [address, block] : blocks_) in_order[block.number] = &block;
    for (std::int64_t number = 0; const auto& [made, block] : in_order) block->number = number++;
  }

  // A pointer may also lead to a block's end.
  Address told_as(Address address, bool is_pointer) const {
    auto next = blocks_.upper_bound(address);
    if (next == blocks_.begin()) return address;
    const MadeBlock& block = (--next)->second;
    if (address >= block.bytes.end + (is_pointer ? 1 : 0)) return address;
    return kFirstBlock + (block.number * kBlockSpacing) + (address - block.bytes.begin);
  }

  void copy_page(Address page, Kinds kinds, std::map<Address, WrittenPage>& pages) const {
    constexpr std::int64_t kWord = sizeof(Address);
    for (Address word = 0; word < kPageBytes; word += kWord) {
      const auto own_kinds = std::span(kinds).subspan(word, kWord);
      const auto unwritten = std::ranges::count(own_kinds, ByteKind::None);
      if (unwritten == kWord) continue;
      Address value = 0;
      std::memcpy(&value, bytes_at(page + word), kWord);
      if (unwritten == 0 && is_plausible(value)) {
        if (!own.first_in({value, value + 1}).empty()) continue;
        value = told_as(value, true);
        if (value >= kFirstBlock) own_kinds[0] = ByteKind::Pointer;
      }
      WrittenPage* to = nullptr;
      for (Address at = 0, last = 0; at < kWord; ++at) {
        if (own_kinds[at] == ByteKind::None) continue;
        const Address told = told_as(page + word + at, false);
        const Address told_page = round_down(told, kPageBytes);
        if (std::exchange(last, told_page) != told_page) to = &pages[told_page];
        to->bytes[told - told_page] = static_cast<std::byte>(value >> (8 * at));
        to->kinds[told - told_page] = own_kinds[at];
      }
    }
  }

  std::vector<Range> mirrors_;
  unsigned char fill_;
  const RecordingSink& sink_;
  std::unordered_map<Address, Kinds> written_;
  RangeSet read_;
  std::map<Address, MadeBlock> blocks_;
  std::int64_t made_blocks_ = 0;
};

Recording* recording = nullptr;

}  // namespace

bool record_original(const CheckedCall& call, SideOfCall original, void* result,
                     std::vector<Range> mirrors, unsigned char fill, const RecordingSink& sink) {
  recording = new Recording(std::move(mirrors), fill, sink);
  recording->stack_top = address_of(__builtin_frame_address(0));
  const std::size_t result_bytes = std::strlen(call.result_kinds);
  recording->add_block(span_at(result, result_bytes));
  bool has_thrown = false;
  try {
    original(result);
    for (std::size_t at = 0; at < result_bytes; ++at) {
      recording->note_write(span_at(static_cast<char*>(result) + at, 1),
                            static_cast<ByteKind>(call.result_kinds[at] - '0'));
    }
  } catch (...) {
    has_thrown = true;
  }
  recording->send();
  return has_thrown;
}

bool is_in_original() { return recording != nullptr; }

// The hooks, which translator/verify/checked_hooks.cpp calls.
extern "C" {

void avx2cuda_checked_own(void* start, std::size_t bytes) {
  recording->own.add(span_at(start, bytes));
  recording->targets[start] = start;
}

void avx2cuda_checked_stands_for(void* own, const void* programs) {
  recording->targets[programs] = own;
}

void avx2cuda_checked_overrides(void* own, const void* const* table, std::size_t entry) {
  recording->targets[table[entry]] = own;
}

void* avx2cuda_checked_target(const void* function) {
  const auto own = recording->targets.find(function);
  if (own == recording->targets.end()) recording->give_up();
  return own->second;
}

void avx2cuda_checked_read(const void* start, std::size_t bytes) {
  recording->note_read(span_at(start, bytes));
}

void avx2cuda_checked_write(const void* start, std::size_t bytes, std::size_t kind) {
  recording->note_write(span_at(start, bytes), static_cast<ByteKind>(kind));
}

void avx2cuda_checked_fill(void* start, std::size_t bytes) { recording->fill(start, bytes); }

void avx2cuda_checked_allocated(void* block, std::size_t bytes, std::size_t is_unset) {
  if (block == nullptr) return;
  if (is_unset != 0) recording->fill(block, bytes);
  recording->add_block(span_at(block, bytes));
}

void avx2cuda_checked_freeing(void* block) {
  if (block != nullptr) recording->free_block(block);
}
}

}  // namespace avx2cuda::detail
