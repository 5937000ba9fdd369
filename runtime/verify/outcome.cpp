#include "verify/outcome.h"

#include <algorithm>

namespace avx2cuda::detail::verify {

Outcome failure(std::string message, std::string call) {
  Outcome outcome;
  outcome.verdict = Verdict::Different;
  outcome.message = std::move(message);
  outcome.call = std::move(call);
  return outcome;
}

Tolerated spread_of(std::vector<Bits> units) {
  std::ranges::sort(units);
  return {units[units.size() / 2], units.back()};
}

const Timing* break_even(const std::vector<Timing>& timings, double Timing::* port) {
  const Timing* first = nullptr;
  for (auto each = timings.rbegin(); each != timings.rend() && (*each).*port < each->cpu; ++each) {
    first = &*each;
  }
  return first;
}

const char* verdict_name(Verdict verdict) {
  constexpr const char* kNames[] = {"passed", "different", "unverified", "refused", "skipped"};
  return kNames[static_cast<int>(verdict)];
}

std::vector<std::string> tolerance_causes(const Subject& subject) {
  constexpr std::pair<unsigned, const char*> kCauses[] = {{kEstimates, "rcp/rsqrt estimates"},
                                                          {kLibrary, "libm calls"},
                                                          {kReassociation, "--reassociate"},
                                                          {kFastMath, "--math fast"}};
  std::vector<std::string> causes;
  for (const auto& [flag, name] : kCauses) {
    if ((subject.inexact & flag) != 0) causes.emplace_back(name);
  }
  return causes;
}

}  // namespace avx2cuda::detail::verify
