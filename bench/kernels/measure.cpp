#include "measure.h"

#include <cstring>

#include "cpu_timing.h"

namespace bench {
namespace {

constexpr std::size_t kPage = 4096;
// A NaN in every float, so that an element left unwritten fails its check.
constexpr int kPoison = 0xff;
// It has the payload of the NaN that x86 makes, so all NaNs in a result have one.
constexpr std::uint32_t kInputNan = 0x7fc00000;

Buffers carve(void* memory) {
  auto* start = static_cast<std::byte*>(memory);
  start += -reinterpret_cast<std::uintptr_t>(start) % kPage;
  return {{start}, {start + kBufferBytes}, {start + 2 * kBufferBytes}};
}

// SplitMix64, which needs no state and so fills a buffer from all cores.
std::uint32_t random_word(std::uint64_t counter) {
  std::uint64_t x = (counter + 1) * 0x9e3779b97f4a7c15;
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  return static_cast<std::uint32_t>((x ^ (x >> 27)) * 0x94d049bb133111eb >> 32);
}

void reset_on_host(const Case& test, Buffers buffers) {
  if (test.in_place) {
    std::memcpy(buffers.out, buffers.a, test.output_bytes);
  } else {
    std::memset(buffers.out, kPoison, test.output_bytes);
  }
}

}  // namespace

Workbench::Workbench()
    : pageable_memory_(3 * kBufferBytes + kPage),
      device_memory_(allocate_on_device(pageable_memory_.size())),
      expected_(allocate_on_device(kBufferBytes)) {
  void* pinned = nullptr;
  check(cudaMallocHost(&pinned, pageable_memory_.size()));
  pinned_memory_.reset(pinned);
  pageable_ = carve(pageable_memory_.data());
  pinned_ = carve(pinned);
  device_ = carve(device_memory_.get());
}

void Workbench::load_inputs(const Case& test, bool with_nans) {
  constexpr std::size_t kWords = kBufferBytes / sizeof(std::uint32_t);
  const auto load = [&](Fill fill, Address Buffers::* input, std::uint64_t seed) {
    if (fill == nullptr) return;
    std::uint32_t *pageable = pageable_.*input, *pinned = pinned_.*input;
    run_on_all_cores([&](Slice slice) {
      const std::size_t end = slice.start(kWords) + slice.size(kWords);
      for (std::size_t i = slice.start(kWords); i < end; ++i) {
        const std::uint32_t random = random_word(seed + i);
        pageable[i] = pinned[i] = with_nans && random % 100 == 0 ? kInputNan : fill(random, i);
      }
    });
    check(cudaMemcpy(device_.*input, pinned, kBufferBytes, cudaMemcpyHostToDevice));
  };
  load(test.a, &Buffers::a, 0);
  load(test.b, &Buffers::b, kWords);
}

void Workbench::reset_on_device(const Case& test) {
  if (test.in_place) {
    check(cudaMemcpyAsync(device_.out, device_.a, test.output_bytes, cudaMemcpyDeviceToDevice));
  } else {
    check(cudaMemsetAsync(device_.out, kPoison, test.output_bytes));
  }
}

void Workbench::upload_output(const Case& test, Buffers from, void* to) {
  check(cudaMemcpy(to, from.out, test.output_bytes, cudaMemcpyHostToDevice));
}

// Compares the device's output buffer with AVX's output.
void Workbench::verify(const std::string& name, bool exact, Result& result, NanSigns signs) {
  const Case& test = *result.of;
  const Difference difference =
      compare_on_gpu(device_.out, expected_.get(), test.output_bytes / 4, test.element, signs);
  if (difference.identical || (!exact && difference.relative <= test.tolerance)) return;
  result.wrong.push_back(name + " (relative difference " + std::to_string(difference.relative) +
                         ")");
}

void Workbench::measure_port(Variant variant, Result& result) {
  const Case& test = *result.of;
  const auto reset = [&] { reset_on_device(test); };
  const auto run = [&] { test.implementations.ports[variant].enqueue(device_); };
  reset();
  run();
  verify(kVariantNames[variant], test.is_exact(variant), result);
  if (test.formula != Formula::None) {
    result.ulps[variant] = worst_ulps(test.formula, device_.a, device_.out, test.output_bytes / 4);
  }
  result.ports[variant] = time_on_gpu(reset, run);
}

void Workbench::measure_on_device(Result& result) {
  const Case& test = *result.of;
  const auto reset = [&] { reset_on_device(test); };
  result.copy = time_on_gpu([] {},
                            [&] {
                              check(cudaMemcpyAsync(device_.out, device_.a, test.moved_bytes / 2,
                                                    cudaMemcpyDeviceToDevice));
                            });

  for (int variant = 0; variant < VariantCount; ++variant) {
    if (test.has(Variant(variant))) measure_port(Variant(variant), result);
  }

  for (const Baseline& baseline : test.baselines) {
    const auto prepare = [&] {
      reset();
      baseline.prepare(device_);
    };
    const auto run = [&] { baseline.enqueue(device_); };
    prepare();
    run();
    verify(baseline.name, false, result);
    result.baselines.push_back({baseline.name, time_on_gpu(prepare, run)});
  }
}

void Workbench::measure_on_host(Result& result) {
  const Case& test = *result.of;
  const Implementations& code = test.implementations;
  const auto verify_and_time = [&](const char* name, bool exact, Buffers buffers, const auto& run) {
    reset_on_host(test, buffers);
    run();
    upload_output(test, buffers, device_.out);
    verify(name, exact, result);
    return time_on_host(run);
  };
  const auto on_all_cores = [&](const auto& function) {
    return time_on_host(
        [&] { run_on_all_cores([&](Slice slice) { function(pageable_, slice); }); });
  };

  HostTimes& times = result.host;
  times.avx_one_core = time_on_host([&] { code.avx(pageable_, {}); });
  times.avx_all_cores = on_all_cores(code.avx);
  if (code.highway) {
    times.highway_one_core =
        verify_and_time("Highway", false, pageable_, [&] { code.highway(pageable_, {}); });
    times.highway_all_cores = on_all_cores(code.highway);
  }
  times.port_pageable = verify_and_time("auto from pageable memory", test.is_exact(Auto), pageable_,
                                        [&] { code.ports[Auto].call(pageable_); });
  times.port_pinned = verify_and_time("auto from pinned memory", test.is_exact(Auto), pinned_,
                                      [&] { code.ports[Auto].call(pinned_); });
}

void Workbench::compute_expected(const Case& test, const std::function<void()>& original) {
  reset_on_host(test, pinned_);
  original();
  upload_output(test, pinned_, expected_.get());
}

Result Workbench::start_result(const Case& test) {
  Result result;
  result.of = &test;
  load_inputs(test);
  compute_expected(test, [&] { test.implementations.avx(pinned_, {}); });
  if (test.formula != Formula::None) {
    result.avx_ulps = worst_ulps(test.formula, device_.a, expected_.get(), test.output_bytes / 4);
  }
  return result;
}

Result Workbench::measure(const Case& test, bool with_host_times) {
  Result result = start_result(test);
  measure_on_device(result);
  if (with_host_times) measure_on_host(result);
  return result;
}

void Workbench::run_once(const Case& test) {
  load_inputs(test);
  reset_on_device(test);
  for (const Port& port : test.implementations.ports) {
    if (port.enqueue) port.enqueue(device_);
  }
  for (const Baseline& baseline : test.baselines) {
    baseline.prepare(device_);
    baseline.enqueue(device_);
  }
  check(cudaDeviceSynchronize());
}

}  // namespace bench
