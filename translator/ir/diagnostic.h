// What the translator has to say about a place in the source.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace avx2cuda::ir {

struct Location {
  std::string_view file{};  // Owned by the Program.
  unsigned line = 0;
  unsigned column = 0;
};

enum class Severity : std::uint8_t { Note, Warning, Error };

struct CallSite {
  std::string caller{};
  Location location{};
};

struct Diagnostic {
  std::string id{};  // Stable; a heading in the diagnostics reference.
  Severity severity = Severity::Error;
  Location location{};
  std::string message{};
  std::string remedy{};
  std::vector<CallSite> call_chain{};  // Innermost first, ending in the chosen function.
};

}  // namespace avx2cuda::ir
