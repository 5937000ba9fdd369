#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "comparison.h"

namespace bench {

constexpr std::size_t kBufferBytes = std::size_t{256} << 20;
constexpr std::size_t kFloats = kBufferBytes / sizeof(float);

// The options that the samples are translated with. Those up to Auto have the default math mode.
enum Variant { Lanes8, Lanes4, Lanes2, Lanes1, Auto, Strict, Precise, Fast, VariantCount };
constexpr std::array<const char*, VariantCount> kVariantNames = {
    "8 lanes", "4 lanes", "2 lanes", "1 lane", "auto", "strict", "precise", "fast"};

// An address that converts to whatever pointer a kernel takes.
struct Address {
  void* base;
  template <class T>
  operator T*() const {
    return static_cast<T*>(base);
  }
  template <class T>
  T* at(std::size_t index) const {
    return static_cast<T*>(base) + index;
  }
};

// Two inputs and an output, all on the host or all on the device.
struct Buffers {
  Address a, b, out;
};

// One of `count` equal parts of a case's work, for one CPU thread. `count` is a power of two.
struct Slice {
  std::size_t index = 0, count = 1;
  std::size_t size(std::size_t total) const { return total / count; }
  std::size_t start(std::size_t total) const { return index * size(total); }
};

struct Port {
  std::function<void(Buffers)> call;
  std::function<void(Buffers)> enqueue;
};

// One sample function, bound to a case's arguments. The Highway version and any port may be empty.
struct Implementations {
  std::function<void(Buffers, Slice)> avx, highway;
  std::array<Port, VariantCount> ports;
};

struct Baseline {
  std::string name;
  std::function<void(Buffers)> enqueue;
  std::function<void(Buffers)> prepare = [](Buffers) {};
};

// A variant's time should be at most `limit` times that of a baseline, kBest or kCopy.
struct Target {
  std::string against;
  double limit;
  Variant variant = Auto;
};
inline const std::string kCopy = "device copy";
inline const std::string kBest = "best baseline";

// Makes the word at `index` of an input from 32 random bits.
using Fill = std::uint32_t (*)(std::uint32_t random, std::size_t index);

// What keeps a port from having AVX's bits.
enum class Inexact { Nothing, Estimates, Reassociation };

struct Case {
  std::string name;
  std::string size;
  Implementations implementations;
  Fill a = nullptr, b = nullptr;
  bool in_place = false;  // The output starts as a copy of `a`.
  Element element = Element::Float;
  std::size_t output_bytes = kBufferBytes;
  std::size_t moved_bytes = 2 * kBufferBytes;  // Read plus written.
  // The relative difference from AVX allowed to the baselines, Highway and inexact ports.
  double tolerance = 1e-6;
  Inexact inexact = Inexact::Nothing;
  Formula formula = Formula::None;
  std::vector<Baseline> baselines;
  std::vector<Target> targets;

  bool has(Variant variant) const { return implementations.ports[variant].enqueue != nullptr; }
  // Strict math is the default, so not every sample is translated again for it.
  Variant strict() const { return has(Strict) ? Strict : Auto; }

  bool is_exact(Variant variant) const {
    if (variant == Fast || inexact == Inexact::Reassociation) return false;
    return variant != Precise || inexact == Inexact::Nothing;
  }
};

// Something that may send strict math, the default, down a slower path.
struct Condition {
  const char* name;
  unsigned mxcsr = 0;  // Bits set in the calling thread's.
  bool has_nans = false;
};

class Cublas;
using Cases = std::vector<Case>;
void add_streaming_cases(Cases& cases, Cublas& cublas);
void add_arithmetic_cases(Cases& cases, Cublas& cublas);
void add_reuse_cases(Cases& cases, Cublas& cublas);

}  // namespace bench
