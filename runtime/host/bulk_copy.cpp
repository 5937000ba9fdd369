#include "host/bulk_copy.h"

#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "host/pages.h"

namespace avx2cuda::detail {
namespace {

template <bool PastCache>
void copy_lines(std::byte* to, const std::byte* from, std::int64_t bytes) {
  std::int64_t at = 0;
#ifdef __SSE2__
  constexpr std::int64_t kLineBytes = 64;
  // The hardware's own prefetching stops at each page's end.
  constexpr std::int64_t kPrefetchDistance = kPageBytes / 2;
  // Less than this is likely to be in the cache already, and to be wanted there afterwards.
  if (bytes >= kMiB / 2) {
    at = round_up(address_of(to), kLineBytes) - address_of(to);
    std::memcpy(to, from, at);
    for (; at + kLineBytes <= bytes; at += kLineBytes) {
      __builtin_prefetch(bytes_at(address_of(from) + at + kPrefetchDistance), 0, 2);
      const auto* source = reinterpret_cast<const __m128i*>(from + at);
      auto* target = reinterpret_cast<__m128i*>(to + at);
      const __m128i line[] = {_mm_loadu_si128(source), _mm_loadu_si128(source + 1),
                              _mm_loadu_si128(source + 2), _mm_loadu_si128(source + 3)};
      const auto store = [&](auto... part) {
        ((PastCache ? _mm_stream_si128(target + part, line[part])
                    : _mm_store_si128(target + part, line[part])),
         ...);
      };
      store(0, 1, 2, 3);
    }
    _mm_sfence();
  }
#endif
  std::memcpy(to + at, from + at, bytes - at);
}

}  // namespace

void copy_into_cache(std::byte* to, const std::byte* from, std::int64_t bytes) {
  copy_lines<false>(to, from, bytes);
}

void copy_past_cache(std::byte* to, const std::byte* from, std::int64_t bytes) {
  copy_lines<true>(to, from, bytes);
}

}  // namespace avx2cuda::detail
