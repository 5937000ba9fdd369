// What --checked knows of a byte that the original has written.
#pragma once

namespace avx2cuda::detail {

enum class ByteKind : unsigned char {
  None,
  Plain,
  Float,   // The first byte of one.
  Double,  // Likewise.
  Pointer,
};

}  // namespace avx2cuda::detail
