#include "verify/timer.h"

#include <avx2cuda/host.h>

#include <algorithm>
#include <chrono>
#include <memory>

#include "verify/original.h"
#include "verify/text.h"
#include "verify/watch.h"

namespace avx2cuda::detail::verify {
namespace {

constexpr std::int64_t kPeriod = 1 << 20;  // of the data
constexpr std::int64_t kTimingFuel = 100'000'000;

template <class Action>
double microseconds_of(const Action& action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
      .count();
}

// After one call to warm up: of 21 calls, or of fewer, down to 3, if they are slow.
template <class Action>
double median_microseconds(const Action& action) {
  action();
  std::vector<double> times;
  double total = 0;
  while (times.size() < 3 || (times.size() < 21 && total < kLongMicroseconds)) {
    total += times.emplace_back(microseconds_of(action));
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

double copy_microseconds(std::int64_t bytes) {
  const std::int64_t half = (bytes / 2 / 256 + 1) * 256;
  const std::unique_ptr<char, void (*)(void*)> memory(
      static_cast<char*>(avx2cuda_device_alloc(2 * half)), avx2cuda_device_free);
  if (!memory) throw std::bad_alloc();
  return median_microseconds([&] { avx2cuda_copy(memory.get() + half, memory.get(), half); });
}

std::vector<double> time_variants(const Call& call, const Image& input, Effort effort) {
  const Model& model = call.model();
  Placement placement(call, Side::Port);
  std::vector<double> times;
  for (const Variant& variant : model.subject().variants) {
    placement.load(input);
    const auto run = [&] {
      model.call(variant, placement.frame(), placement.result());
      check_memory_sufficed();
      if (const auto error = take_port_error()) throw PortFailure{*error, sizes_of(call)};
    };
    times.push_back(effort == Effort::Glance ? microseconds_of(run) : median_microseconds(run));
  }
  return times;
}

double time_original(const Call& call, const Image& input) {
  const Model& model = call.model();
  const Watch watch(model.program(), Side::Original, call.description(), kTimingFuel);
  Placement placement(call, Side::Original);
  placement.load(input);
  return median_microseconds(
      [&] { call_original(model, model.subject().optimised, placement.frame()); });
}

}  // namespace

std::string sizes_of(const Call& call) {
  std::vector<std::string> sizes;
  for (std::size_t i = 0; const Knob& knob : call.model().knobs) {
    const std::int64_t value = call.knobs[i++];
    if (knob.role == Role::Size) sizes.push_back(knob.name + "=" + knob.type.decimal(value));
  }
  return joined(sizes);
}

Timing time_call(Call call, Effort effort) {
  const Program& program = call.model().program();
  Timing timing;
  timing.sizes = sizes_of(call);
  for (const Buffer& buffer : call.buffers) {
    timing.bytes_read += (buffer.is_known ? buffer.read : buffer.bytes).size();
    timing.bytes_written += buffer.written.size();
  }
  const Image input = call.image(kPeriod);
  const Watch watch(program, Side::Port, call.description(), kTimingFuel);
  call.recipe.memory = Memory::Device;
  const std::vector<double> times = time_variants(call, input, effort);
  timing.device = times.front();
  if (program.tunes) timing.widths = times;
  if (effort == Effort::Glance) return timing;

  timing.copy = copy_microseconds(timing.bytes_read + timing.bytes_written);
  if (effort == Effort::Device) return timing;

  call.recipe.memory = Memory::Plain;
  timing.with_transfers = time_variants(call, input, effort).front();
  timing.cpu = time_original(call, input);
  return timing;
}

}  // namespace avx2cuda::detail::verify
