// What an original does to memory, as the hooks that the translator has put into it report.
#pragma once

#include <avx2cuda/port/checked.h>

#include <array>
#include <functional>
#include <vector>

#include "host/pages.h"

namespace avx2cuda::detail {

// The result, and the blocks that a call leaves allocated, have other addresses in each run. They
// are told at these, and so are pointers to them. The result has the number 0.
inline constexpr Address kFirstBlock = Address{1} << 58;
inline constexpr Address kBlockSpacing = Address{1} << 38;

struct WrittenPage {
  std::array<std::byte, kPageBytes> bytes;
  std::array<ByteKind, kPageBytes> kinds;
};

struct RecordingSink {
  std::function<void(Address, const WrittenPage&)> written;
  std::function<void(Range)> read_in_mirror;
  // It must not return.
  std::function<void()> meets_foreign_code;
};

// Once in a process. Memory that the original has not set holds `fill`. True if it has thrown.
bool record_original(const CheckedCall& call, SideOfCall original, void* result,
                     std::vector<Range> mirrors, unsigned char fill, const RecordingSink& sink);

bool is_in_original();

}  // namespace avx2cuda::detail
