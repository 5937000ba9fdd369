// Compares a call of a port with what its original does.
#include <cmath>
#include <cstdio>
#include <cstring>
#include <mutex>
#include <optional>
#include <set>
#include <utility>

#include "checked/original_run.h"
#include "host/failure.h"
#include "host/mirror_table.h"
#include "host/mirrors.h"

namespace avx2cuda::detail {
namespace {

// It blames the nearest pointer that lies before the address.
Failure failure_at(const CheckedCall& call, Address address, avx2cuda_status status,
                   const std::string& before, const std::string& after) {
  const CheckedCall::Pointer* nearest = nullptr;
  for (const CheckedCall::Pointer& each : call.pointers) {
    const Address own = address_of(each.address);
    if (own != 0 && own <= address && (nearest == nullptr || own > address_of(nearest->address)))
      nearest = &each;
  }
  if (nearest == nullptr || std::string_view(nearest->name).empty())
    return {status, "", before + "a byte that no argument points to" + after};
  const Address offset = address - address_of(nearest->address);
  return {status, nearest->name, before + "byte " + std::to_string(offset) + after};
}

void check_mirrors(Backend& backend, const CheckedCall& call, const std::vector<Range>& reads) {
  Mirrors& mirrors = process().mirrors();
  const auto report_stale = [&](Address address) {
    throw failure_at(call, address, AVX2CUDA_ERROR_STALE_MIRROR,
                     "its mirror is stale: the host has changed ",
                     " since the last avx2cuda_update_device");
  };
  std::vector<std::byte> copy;
  for (Range rest : reads) {
    while (!rest.empty()) {
      const Range written = mirrors.first_written_in(rest);
      const Range part = common({rest.begin, written.empty() ? rest.end : written.begin},
                                {rest.begin, rest.begin + (16 * kMiB)});
      copy.resize(part.size());
      overlay_mirrors(backend, copy.data(), part, nullptr);
      const auto first = std::ranges::mismatch(copy, std::span(bytes_at(part.begin), part.size()));
      if (first.in1 != copy.end()) report_stale(part.begin + (first.in1 - copy.begin()));
      rest.begin = part.empty() ? written.end : part.end;
    }
  }
}

// Gives the host's side of mirrors what a call writes. A later write of the host's then shows, even
// one that restores the old bytes.
class WriteThrough {
 public:
  void expect(const OriginalRun& run) {
    is_known_ = true;
    earlier_ = all_written();
    for (const auto& [address, page] : run.written) {
      if (address >= kFirstBlock) break;
      for_each_mirror({address, address + kPageBytes}, [&](const Mirror& /*mirror*/, Range part) {
        for (Address at = part.begin, first = at; at <= part.end; ++at) {
          if (at < part.end && page.kinds[at - address] != ByteKind::None) continue;
          own_.add({std::exchange(first, at + 1), at});
        }
      });
    }
  }

  void finish(Backend& backend) const {
    if (!is_known_) return;
    RangeSet agreed = all_written();
    earlier_.for_each_in(kAll, [&](Range run) { agreed.remove(run); });
    std::vector<std::byte> copy;
    own_.for_each_in(kAll, [&](Range run) {
      copy.resize(run.size());
      overlay_mirrors(backend, copy.data(), run, nullptr);
      store_changed_pages(run, copy.data());
      agreed.add(run);
    });
    agreed.for_each_in(kAll, [](Range run) { process().mirrors().note_agreement(run); });
  }

 private:
  static constexpr Range kAll{0, kAddressLimit};

  static RangeSet all_written() {
    RangeSet all;
    Mirrors& mirrors = process().mirrors();
    for (Range run = mirrors.first_written_in(kAll); !run.empty();
         run = mirrors.first_written_in({run.end, kAll.end}))
      all.add(run);
    return all;
  }

  bool is_known_ = false;
  RangeSet earlier_;
  RangeSet own_;
};

// What differs between two runs of the original is no fault of the port's: padding, or a time.
void keep_what_agrees(OriginalRun& first, const OriginalRun& second, std::size_t unit) {
  for (auto& [address, page] : first.written) {
    const auto other = second.written.find(address);
    for (std::size_t at = 0; at < kPageBytes; ++at) {
      const bool agrees = other != second.written.end() &&
                          other->second.kinds[at] == page.kinds[at] &&
                          other->second.bytes[at] == page.bytes[at];
      if (!agrees) std::fill_n(&page.kinds[at / unit * unit], unit, ByteKind::None);
    }
  }
}

template <class T>
T value_at(const std::array<std::byte, kPageBytes>& bytes, std::size_t at) {
  T value{};
  std::memcpy(&value, &bytes[at], std::min(sizeof value, bytes.size() - at));
  return value;
}

class Comparison {
 public:
  Comparison(Backend& backend, const CheckedCall& call, const OriginalRun& wanted, void* result)
      : backend_(backend), call_(call), wanted_(wanted) {
    blocks_.emplace_back(kFirstBlock, address_of(result));
    known_blocks_.insert(kFirstBlock);
  }

  void run() {
    compare({0, kFirstBlock}, 0);
    // NOLINTNEXTLINE(modernize-loop-convert): it grows.
    for (std::size_t next = 0; next < blocks_.size(); ++next) {
      const auto [told, real] = blocks_[next];
      compare({told, told + kBlockSpacing}, real - told);
    }
  }

 private:
  void compare(Range told, Address distance) {
    const auto end = wanted_.written.lower_bound(told.end);
    for (auto at = wanted_.written.lower_bound(told.begin); at != end; ++at)
      compare_page(at->first, at->second, at->first + distance);
  }

  void compare_page(Address told, const WrittenPage& page, Address real) {
    std::array<std::byte, kPageBytes> found{};
    const auto is_written = [](ByteKind kind) { return kind != ByteKind::None; };
    const auto first = std::ranges::find_if(page.kinds, is_written) - page.kinds.begin();
    const auto end =
        page.kinds.rend() - std::find_if(page.kinds.rbegin(), page.kinds.rend(), is_written);
    for (Address at = first; at < end;) {
      // Several allocations on the device may share a page.
      Range part = shifted({at, end}, real);
      if (const Range own = common(backend_.allocation(part.begin), part); !own.empty()) part = own;
      read_anywhere(backend_, &found[at], part);
      at = std::find_if(page.kinds.begin() + (part.end - real), page.kinds.end(), is_written) -
           page.kinds.begin();
    }
    for (Address at = first; at < end;) {
      const std::size_t agreed = agreeing_bytes(page, found, at);
      if (agreed == 0) throw difference(told + at, page.bytes[at], found[at]);
      at += static_cast<Address>(agreed);
    }
  }

  // Which of two NaNs an operation keeps is the compiler's choice.
  std::size_t agreeing_bytes(const WrittenPage& page,
                             const std::array<std::byte, kPageBytes>& found, std::size_t at) {
    const ByteKind kind = page.kinds[at];
    if (kind == ByteKind::Pointer) {
      const auto told = value_at<Address>(page.bytes, at);
      const Address block = round_down(told, kBlockSpacing);
      if (known_blocks_.insert(block).second)
        blocks_.emplace_back(block, value_at<Address>(found, at) - (told - block));
      return sizeof told;
    }
    if (kind == ByteKind::Float && std::isnan(value_at<float>(page.bytes, at)) &&
        std::isnan(value_at<float>(found, at)))
      return sizeof(float);
    if (kind == ByteKind::Double && std::isnan(value_at<double>(page.bytes, at)) &&
        std::isnan(value_at<double>(found, at)))
      return sizeof(double);
    return kind == ByteKind::None || page.bytes[at] == found[at] ? 1 : 0;
  }

  Failure difference(Address told, std::byte wanted, std::byte found) const {
    const std::string before = "the port differs from the original in ";
    const std::string after = ", which is " + std::to_string(std::to_integer<int>(found)) +
                              " and should be " + std::to_string(std::to_integer<int>(wanted));
    if (told < kFirstBlock) return failure_at(call_, told, AVX2CUDA_ERROR_DIFFERENT, before, after);
    const char* const owner =
        told < kFirstBlock + kBlockSpacing ? " of the result" : " of a block that it allocates";
    return {AVX2CUDA_ERROR_DIFFERENT, "",
            before + "byte " + std::to_string(told % kBlockSpacing) + owner + after};
  }

  Backend& backend_;
  const CheckedCall& call_;
  const OriginalRun& wanted_;
  std::vector<std::pair<Address, Address>> blocks_;  // As they are told, and the port's.
  std::set<Address> known_blocks_;
};

void warn_once(const CheckedCall& call, const std::string& obstacle) {
  static std::mutex mutex;
  static std::set<std::string> said;
  const std::lock_guard lock(mutex);
  if (said.insert(call.function + obstacle).second) {
    std::fprintf(stderr, "avx2cuda: warning: %s: --checked cannot compare a call, since %s\n",
                 call.function, obstacle.c_str());
  }
}

// Nothing if only mirrors can be checked.
std::optional<OriginalRun> find_wanted(Backend& backend, const CheckedCall& call,
                                       SideOfCall original, void* result,
                                       WriteThrough& write_through) {
  if (!call.is_exact && !has_mirrors()) return std::nullopt;
  backend.enter();
  backend.wait_for_earlier_work();
  OriginalRun first = run_original(backend, call, original, result, false);
  check_mirrors(backend, call, first.read_in_mirrors);
  if (first.obstacle.empty() && call.is_exact) {
    write_through.expect(first);
    const OriginalRun second = run_original(backend, call, original, result, true);
    keep_what_agrees(first, second, call.has_host_code ? sizeof(double) : 1);
    first.obstacle = second.obstacle;
    if (first.obstacle.empty()) return first;
  }
  if (!first.obstacle.empty()) warn_once(call, first.obstacle);
  return std::nullopt;
}

}  // namespace

void check_call(Backend& backend, const CheckedCall& call, SideOfCall original, SideOfCall port,
                void* result) {
  if (is_in_original()) return original(result);
  const int callers_errno = errno;
  std::optional<OriginalRun> wanted;
  WriteThrough write_through;
  if (attempt_and_report(call.function, [&] {
        wanted = find_wanted(backend, call, original, result, write_through);
      }) != AVX2CUDA_SUCCESS)
    return;

  const std::uint64_t errors = errors_reported();
  std::exception_ptr thrown;
  errno = callers_errno;
  try {
    port(result);
  } catch (...) {
    thrown = std::current_exception();
  }
  const int ports_errno = errno;
  const Failure failure = attempt([&] {
    if (!wanted || errors_reported() != errors) return;
    if (wanted->has_thrown != (thrown != nullptr)) {
      throw Failure{AVX2CUDA_ERROR_DIFFERENT, "",
                    std::string("only the ") + (thrown ? "port" : "original") + " has thrown"};
    }
    Comparison(backend, call, *wanted, result).run();
    write_through.finish(backend);
  });
  if (failure.status != AVX2CUDA_SUCCESS) {
    if (result != nullptr) std::memset(result, 0, std::strlen(call.result_kinds));
    report(call.function, failure);
  }
  errno = ports_errno;
  if (thrown) std::rethrow_exception(thrown);
}

}  // namespace avx2cuda::detail
