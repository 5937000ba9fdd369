// Reads and writes that C++'s own syntax cannot do for a group: stores to memory that its lanes may
// share, misaligned scalars, bit-fields, and moves between the two forms of a vector.
//
// A struct that holds vectors has two forms too. The one in registers has a member function
// `avx2cuda_transfer` that calls `transfer` on each field of either.
#pragma once

#include <avx2cuda/device/bytes.h>
#include <avx2cuda/memory.h>

namespace avx2cuda {
namespace detail {

template <class T, class = void>
inline constexpr bool kIsInRegisters = false;
template <class T>
inline constexpr bool
    kIsInRegisters<T, std::void_t<decltype(&T::template avx2cuda_transfer<T, T>)>> = true;

// Longer arrays are not kept in registers anyway.
inline constexpr std::size_t kLongestUnrolledArray = 64;

template <std::size_t Count, class F>
AVX2CUDA_DEVICE void for_each_index(F visit) {
  if constexpr (Count <= kLongestUnrolledArray) {
    AVX2CUDA_UNROLL
    for (std::size_t i = 0; i < Count; ++i) visit(i);
  } else {
    for (std::size_t i = 0; i < Count; ++i) visit(i);
  }
}

template <class T>
AVX2CUDA_DEVICE void assign_object(T& to, const T& from) {
  if constexpr (std::is_array_v<T>) {
    for_each_index<std::extent_v<T>>([&](std::size_t i) { detail::assign_object(to[i], from[i]); });
  } else {
    to = from;
  }
}

template <class T>
AVX2CUDA_DEVICE unsigned char* bytes_of(const T& object) {
  return reinterpret_cast<unsigned char*>(const_cast<T*>(&object));
}

}  // namespace detail

namespace memory {

template <class T, std::size_t Count>
using Array = T[Count];

// The value of a scalar or a struct that may lie in the caller's memory.
template <class G, class T>
AVX2CUDA_DEVICE decltype(auto) read(const T& object) {
  if constexpr (detail::kIsIndirect<G>) {
    return detail::is_indirect<G>(&object) ? load_unaligned<T, G>(&object) : T(object);
  } else if constexpr (G::addressing == Addressing::FixedPointers && std::is_pointer_v<T>) {
    return detail::machine::load_fixed_pointer(object);
  } else {
    return (object);
  }
}

template <class G, class Element, int Bits>
AVX2CUDA_DEVICE Vec<Element, Bits, G> load(const Stored<Element, Bits>* address) {
  return load_aligned_vector<Element, Bits, G>(address);
}

template <class V>
AVX2CUDA_DEVICE V load_bytes(const void* address) {
  return load_vector<typename V::ElementType, V::kBits, typename V::GroupType>(address);
}

// `to = from`, where each has either form and may be an array. A vector that changes form may be
// at any address.
template <class G, class Element, int Bits>
AVX2CUDA_DEVICE void transfer(Vec<Element, Bits, G>& to, const Stored<Element, Bits>& from) {
  to = load_vector<Element, Bits, G>(&from);
}

template <class G, class Element, int Bits>
AVX2CUDA_DEVICE void transfer(Stored<Element, Bits>& to, const Vec<Element, Bits, G>& from) {
  store_vector(&to, from);
}

template <class G, class To, class From>
AVX2CUDA_DEVICE void transfer(To& to, const From& from) {
  if constexpr (std::is_same_v<To, From>) {
    write_once<G>(&to, [&] {
      if (!detail::moves_indirectly<G>(&to, &from, sizeof to)) detail::assign_object(to, from);
    });
  } else if constexpr (std::is_array_v<To>) {
    detail::for_each_index<std::extent_v<To>>(
        [&](std::size_t i) { memory::transfer<G>(to[i], from[i]); });
  } else if constexpr (std::is_class_v<To>) {
    std::conditional_t<detail::kIsInRegisters<To>, To, From>::avx2cuda_transfer(to, from);
  } else {
    store_scalar<G>(&to, memory::read<G>(from));
  }
}

// The value in its other form.
template <class To, class G, class From>
AVX2CUDA_DEVICE To as(const From& from) {
  To to;
  memory::transfer<G>(to, from);
  return to;
}

// Of a local variable.
template <class T>
AVX2CUDA_DEVICE void clear(T& object) {
  if constexpr (std::is_array_v<T>) {
    detail::for_each_index<std::extent_v<T>>([&](std::size_t i) { memory::clear(object[i]); });
  } else {
    object = T{};
  }
}

template <class To, class From>
AVX2CUDA_DEVICE To bit_cast(From from) {
  // nvcc turns integer operations on a float's sign into arithmetic, which may flush a denormal.
  if constexpr (std::is_same_v<From, float>) {
    return detail::bit_cast<To>(detail::machine::opaque(detail::to_bits(from)));
  } else {
    return detail::bit_cast<To>(from);
  }
}

// A table of words, as the object whose bits they are.
template <class T>
AVX2CUDA_DEVICE const T& view(const Word* words) {
  return *reinterpret_cast<const T*>(words);
}

// The address of a field that its struct cannot declare.
template <class T, std::size_t Offset, class Object>
AVX2CUDA_DEVICE T* field(const Object& object) {
  return reinterpret_cast<T*>(detail::bytes_of(object) + Offset);
}

}  // namespace memory

namespace detail {

template <class G, class T>
struct SharedPlace {
  T* address;

  AVX2CUDA_DEVICE T operator=(T value) const {
    store_scalar<G>(address, value);
    return value;
  }

  template <class InRegisters, std::enable_if_t<kIsInRegisters<InRegisters>, int> = 0>
  AVX2CUDA_DEVICE InRegisters operator=(InRegisters value) const {
    memory::transfer<G>(*address, value);
    return value;
  }
};

template <class G, class Element, int Bits>
struct SharedPlace<G, Stored<Element, Bits>> {
  Stored<Element, Bits>* address;

  AVX2CUDA_DEVICE Vec<Element, Bits, G> operator=(Vec<Element, Bits, G> value) const {
    store_aligned_vector(address, value);
    return value;
  }
};

template <class G, class T>
struct UnalignedPlace {
  void* address;

  static constexpr bool kGoesInPieces = sizeof(T) > 8 && sizeof(T) <= 128;

  AVX2CUDA_DEVICE T get() const {
    if constexpr (kGoesInPieces) {
      T value;
      memory::copy<G, sizeof(T)>(&value, address);
      return value;
    } else {
      return load_unaligned<T, G>(address);
    }
  }

  AVX2CUDA_DEVICE T operator=(T value) const {
    if constexpr (kGoesInPieces) {
      memory::copy<G, sizeof(T)>(address, &value);
    } else {
      store_unaligned<G>(address, value);
    }
    return value;
  }
};

template <class G, class Element, int Bits>
struct UnalignedPlace<G, Stored<Element, Bits>> {
  void* address;

  AVX2CUDA_DEVICE Vec<Element, Bits, G> get() const {
    return load_vector<Element, Bits, G>(address);
  }
  AVX2CUDA_DEVICE Vec<Element, Bits, G> operator=(Vec<Element, Bits, G> value) const {
    store_vector(address, value);
    return value;
  }
};

// Touches only the bytes that hold part of the field. `Shift` is less than 8.
template <class G, class T, int Shift, int Width>
struct BitFieldPlace {
  static_assert(Shift + Width <= 64);
  static constexpr int kBytes = (Shift + Width + 7) / 8;
  static constexpr std::uint64_t kMask = ~std::uint64_t{0} >> (64 - Width) << Shift;

  unsigned char* bytes;

  AVX2CUDA_DEVICE T get() const { return field_of(unit()); }
  AVX2CUDA_DEVICE T operator=(T value) const {
    const std::uint64_t bits = static_cast<std::uint64_t>(value) << Shift & kMask;
    write_once<G>(bytes, [&] {
      const std::uint64_t merged = (unit() & ~kMask) | bits;
      if (!stores_indirectly<G, kBytes>(bytes, &merged)) __builtin_memcpy(bytes, &merged, kBytes);
    });
    return field_of(bits);
  }

  AVX2CUDA_DEVICE std::uint64_t unit() const {
    std::uint64_t bits = 0;
    if (!loads_indirectly<G, kBytes>(&bits, bytes)) __builtin_memcpy(&bits, bytes, kBytes);
    return bits;
  }

  static AVX2CUDA_DEVICE T field_of(std::uint64_t bits) {
    using Wide = std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>;
    return static_cast<T>(static_cast<Wide>(bits << (64 - Shift - Width)) >> (64 - Width));
  }
};

}  // namespace detail

namespace memory {

// `at<G>(p) = value` is `*p = value`, whether or not the lanes share *p.
template <class G, class T>
AVX2CUDA_DEVICE detail::SharedPlace<G, T> at(const T* address) {
  return {const_cast<T*>(address)};
}

// A store that only later kernels read, so that no lane waits for another.
template <class G, class T>
AVX2CUDA_DEVICE void hand_on(T* address, detail::Exactly<T> value) {
  if (G::lane() == 0) *address = value;
}

template <class G, class T, class Element, int Bits>
AVX2CUDA_DEVICE void hand_on(T* address, const Vec<Element, Bits, G>& value) {
  using V = Vec<Element, Bits, G>;
  if (V::active())
    detail::store_aligned_words<V::kLaneWords>(
        reinterpret_cast<std::uint8_t*>(address) + 4 * V::first_word(), value.w);
}

// These two have `get()` and `=`.
template <class G, class T>
AVX2CUDA_DEVICE detail::UnalignedPlace<G, T> unaligned(const T* address) {
  return {const_cast<T*>(address)};
}

template <class G, class T, std::size_t FirstBit, int Width, class Object>
AVX2CUDA_DEVICE detail::BitFieldPlace<G, T, FirstBit % 8, Width> bit_field(const Object& object) {
  return {detail::bytes_of(object) + FirstBit / 8};
}

}  // namespace memory
}  // namespace avx2cuda
