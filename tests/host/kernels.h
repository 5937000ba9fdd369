// The device code of the ports.
#pragma once

#include <avx2cuda/device.h>

#include "host/ports.h"

namespace host_test {

inline constexpr Count kBlock = 16;  // elements in an iteration of `add`

struct OneLane {
  using G = avx2cuda::Group<1>;
};

struct OnDemand {
  using G = avx2cuda::Group<1, avx2cuda::Math::Strict, 1, avx2cuda::Addressing::OnDemand>;

  template <class T>
  static AVX2CUDA_DEVICE T read(const T& object) {
    return avx2cuda::memory::read<G>(object);
  }
};

// Runs a body's iterations in order.
template <class Body>
struct InOrder : OneLane {
  AVX2CUDA_DEVICE void operator()() const {
    for (Count i = first; i < end; ++i) body(i);
  }
  Body body;
  Count first, end;
};

struct Add : OneLane {
  AVX2CUDA_DEVICE void operator()(Count block) const {
    for (Count i = block * size; i < (block + 1) * size; ++i) out[i] = a[i] + b[i];
  }
  const Word *a, *b;
  Word* out;
  Count size;
};

struct Checksum : OneLane {
  using Partial = std::uint64_t;
  static constexpr bool ordered = false;  // NOLINT(readability-identifier-naming)
  AVX2CUDA_DEVICE Partial identity() const { return 7; }
  AVX2CUDA_DEVICE void operator()(Partial& sum, Count i) const { sum = (sum * 31) + in[i]; }
  AVX2CUDA_DEVICE Partial combine(Partial earlier, Partial later) const {
    return (earlier * 33) + later;
  }
  AVX2CUDA_DEVICE void finish(Partial total) const { *result = total; }
  const Word* in;
  std::uint64_t* result;
};

struct CopyRow : OneLane {
  AVX2CUDA_DEVICE void operator()(Count row) const {
    for (Count tile = 0; tile < box.tiles; ++tile) {
      const Byte* from = in + (row * in_pitches.row) + (tile * in_pitches.tile);
      Byte* to = out + (row * out_pitches.row) + (tile * out_pitches.tile);
      for (Count i = 0; i < box.width; ++i) to[i] = from[i] + 1;
    }
  }
  const Byte* in;
  Byte* out;
  Pitches in_pitches, out_pitches;
  Box box;
};

struct CopyWhere : OneLane {
  AVX2CUDA_DEVICE void operator()(Count i) const {
    if (mask[i] != 0) out[i] = in[i];
  }
  const Byte *mask, *in;
  Byte* out;
};

struct Diffuse : OneLane {
  AVX2CUDA_DEVICE void operator()(Count i) const { to[i + 1] = from[i] + (2 * from[i + 2]); }
  const Word* from;
  Word* to;
};

struct LookUp : OneLane {
  AVX2CUDA_DEVICE void operator()(Count i) const { out[i] = table[index[i]]; }
  const Word *table, *index;
  Word* out;
};

struct LookUpInOrder : OnDemand {
  AVX2CUDA_DEVICE void operator()() const {
    for (Count i = 0; i < n; ++i)
      avx2cuda::memory::at<G>(&each.out[i]) = read(each.table[read(each.index[i])]);
  }
  LookUp each;
  Count n;
};

struct FindByte : OneLane {
  AVX2CUDA_DEVICE void operator()() const {
    Count i = 0;
    while (i < bound && text[i] != wanted) ++i;
    *result = i < bound ? text + i : nullptr;
  }
  const Byte* text;
  Count bound;
  Byte wanted;
  const Byte** result;
};

struct ZerosBefore : OneLane {
  AVX2CUDA_DEVICE void operator()() const {
    Count zeros = 0;
    while (zeros < bound && end[-1 - zeros] == 0) ++zeros;
    *result = zeros;
  }
  const Byte* end;
  Count bound;
  Count* result;
};

struct Brighten : OneLane {
  AVX2CUDA_DEVICE void operator()(Count i) const { ++image->pixels[i]; }
  const Image* image;
};

struct KeepPointer : OneLane {
  AVX2CUDA_DEVICE void operator()() const { frame->pixels = pixels; }
  Word* pixels;
  Image* frame;
};

struct CountVisit : OneLane {
  AVX2CUDA_DEVICE void operator()() const { ++image->visits; }
  Image* image;
};

struct Inspect : OneLane {
  AVX2CUDA_DEVICE void operator()() const {
    *result = {end - begin, static_cast<Count>(reinterpret_cast<std::uintptr_t>(begin) % 256)};
  }
  const Byte *begin, *end;
  PointerFacts* result;
};

struct SumFirsts : OnDemand {
  AVX2CUDA_DEVICE void operator()() const {
    Word sum = 0;
    for (Count i = 0; i < n; ++i) sum += read(*read(rows[i]));
    *result = sum;
  }
  const Word* const* rows;
  Count n;
  Word* result;
};

// With no address, it fails.
struct Misbehave : OneLane {
  AVX2CUDA_DEVICE void operator()() const {
    *result = 1;
    if (address == 0) avx2cuda::fail("the test asked for it");
    *reinterpret_cast<volatile int*>(address) = 1;
  }
  std::uintptr_t address;
  int* result;
};

}  // namespace host_test
