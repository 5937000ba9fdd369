// The functions of <avx2cuda/host.h> for mirrors.
#include <avx2cuda/host.h>

#include <optional>
#include <vector>

#include "host/device_memory.h"
#include "host/failure.h"
#include "host/mirrors.h"
#include "host/safe_read.h"

namespace avx2cuda::detail {
namespace {

avx2cuda_status report_bad_range(const char* function, const std::string& cause) {
  return report(function, {AVX2CUDA_ERROR_INVALID_ARGUMENT, "memory", cause});
}

Range range_at(const void* memory, std::size_t bytes) {
  const Address begin = std::clamp<Address>(address_of(memory), 0, kAddressLimit);
  return {begin, begin + static_cast<Address>(std::min<std::size_t>(bytes, kAddressLimit))};
}

std::optional<std::string> why_no_mirror_of(Range host) {
  if (host.begin == 0) return "it is null";
  if (const Mirror other = first_mirror_in(host); !other.host.empty())
    return "it overlaps a mirror of " + std::to_string(other.host.size()) + " bytes";
  GpuServices* gpu = working_gpu();
  if (process().find(host.begin).kind == BlockKind::EmulatedDevice ||
      (gpu != nullptr && gpu->holds(host.begin)))
    return "it is device memory";
  if (!is_plausible(host.end) || !is_readable(host.end - 1) ||
      readable_around(host.begin, host).size() != host.size())
    return "not all of its " + std::to_string(host.size()) + " bytes can be read";
  return std::nullopt;
}

// Lets `copy(mirror)` make both sides of a part of one agree.
template <class Copy>
avx2cuda_status update_mirror(const char* function, Range part, const Copy& copy) {
  if (part.empty()) return AVX2CUDA_SUCCESS;
  const Mirror mirror = mirror_at(part.begin);
  if (mirror.host.empty()) return report_bad_range(function, "it lies in no mirror");
  if (part.end > mirror.host.end) {
    return report_bad_range(function, "the update runs " +
                                          std::to_string(part.end - mirror.host.end) +
                                          " bytes past the end of its mirror");
  }
  const avx2cuda_status status = copy(mirror);
  if (status == AVX2CUDA_SUCCESS) process().mirrors().note_agreement(part);
  return status;
}

avx2cuda_status download_changes(const char* function, const Mirror& mirror, Range part) {
  constexpr std::int64_t kBatchBytes = 4 * kMiB;
  std::vector<std::byte> arrived(std::min(part.size(), kBatchBytes));
  for (Address begin = part.begin; begin < part.end; begin += kBatchBytes) {
    const Range batch = common({begin, begin + kBatchBytes}, part);
    if (const avx2cuda_status status =
            copy_and_wait(function, arrived.data(), mirror.on_device(begin), batch.size()))
      return status;
    store_changed_pages(batch, arrived.data());
  }
  return AVX2CUDA_SUCCESS;
}

}  // namespace
}  // namespace avx2cuda::detail

using namespace avx2cuda::detail;

avx2cuda_status avx2cuda_mirror(const void* memory, size_t bytes) {
  if (bytes == 0) return AVX2CUDA_SUCCESS;
  const Range host = range_at(memory, bytes);
  if (const auto cause = why_no_mirror_of(host)) return report_bad_range(__func__, *cause);
  // The copy keeps the address's low bits, which code may test.
  const std::int64_t lead = Mirror::kMargin + (host.begin % kDeviceAlignment);
  void* block = allocate_on_device(__func__, lead + bytes + Mirror::kMargin);
  if (block == nullptr) {
    const bool has_device =
        avx2cuda_backend_available(AVX2CUDA_BACKEND_EMULATOR) != 0 || working_gpu() != nullptr;
    return has_device ? AVX2CUDA_ERROR_OUT_OF_MEMORY : AVX2CUDA_ERROR_NO_GPU;
  }
  const Mirror mirror{host, address_of(block) + lead - host.begin, block};
  const avx2cuda_status status =
      copy_and_wait(__func__, mirror.on_device(host.begin), memory, bytes);
  if (status == AVX2CUDA_SUCCESS && process().mirrors().add(mirror)) return status;
  avx2cuda_device_free(block);
  return status != AVX2CUDA_SUCCESS ? status : report_bad_range(__func__, "it overlaps a mirror");
}

avx2cuda_status avx2cuda_update_device(const void* memory, size_t bytes) {
  const char* const function = __func__;
  return update_mirror(function, range_at(memory, bytes), [&](const Mirror& mirror) {
    return copy_and_wait(function, mirror.on_device(address_of(memory)), memory, bytes);
  });
}

avx2cuda_status avx2cuda_update_host(void* memory, size_t bytes) {
  const char* const function = __func__;
  const Range part = range_at(memory, bytes);
  return update_mirror(function, part, [&](const Mirror& mirror) {
    return download_changes(function, mirror, part);
  });
}

avx2cuda_status avx2cuda_unmirror(const void* memory) {
  const Mirror mirror = mirror_at(address_of(memory));
  if (mirror.host.empty() || mirror.host.begin != address_of(memory))
    return report_bad_range(__func__, "no mirror begins there");
  Mirrors& mirrors = process().mirrors();
  for (Range run = mirrors.first_written_in(mirror.host); !run.empty();
       run = mirrors.first_written_in({run.end, mirror.host.end})) {
    if (const avx2cuda_status status = download_changes(__func__, mirror, run)) return status;
  }
  mirrors.remove(mirror);
  avx2cuda_device_free(mirror.block);
  return AVX2CUDA_SUCCESS;
}
