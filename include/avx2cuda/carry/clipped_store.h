// A store without the bytes that a later iteration would overwrite.
#pragma once

#include <avx2cuda/reuse/share.h>

namespace avx2cuda {

template <class G, class Value>
AVX2CUDA_DEVICE void store_before(std::uint64_t limit, std::uint64_t address, const Value& value) {
  using Own = detail::Share<Value, G>;
  const std::uint64_t room = limit > address ? limit - address : 0;
  const int bytes =
      (room < Own::kWholeBytes ? static_cast<int>(room) : Own::kWholeBytes) - Own::offset();
  auto* const own = reinterpret_cast<std::uint8_t*>(address) + Own::offset();
  const auto parcel = detail::Parcel<Value>::of(value);
  // Another lane may have stored here in the same iteration.
  G::sync();
  if (!Own::writes()) return;
  if (Own::kBytes >= 4 && ((address | bytes) & 3) == 0) {
    AVX2CUDA_UNROLL
    for (int k = 0; k < Own::kBytes / 4; ++k) {
      if (4 * k < bytes)
        __builtin_memcpy(__builtin_assume_aligned(own + 4 * k, 4), &parcel.words[k], 4);
    }
    return;
  }
  AVX2CUDA_UNROLL
  for (int k = 0; k < Own::kBytes; ++k) {
    if (k < bytes) own[k] = static_cast<std::uint8_t>(parcel.words[k / 4] >> 8 * (k % 4));
  }
}

}  // namespace avx2cuda
