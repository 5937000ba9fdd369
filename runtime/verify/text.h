// Building the strings of a report.
#pragma once

#include <sstream>
#include <string>
#include <vector>

namespace avx2cuda::detail::verify {

template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream out;
  (out << ... << parts);
  return out.str();
}

inline std::string joined(const std::vector<std::string>& parts, const char* separator = ", ") {
  std::string whole;
  for (const std::string& part : parts) whole += (&part == parts.data() ? "" : separator) + part;
  return whole;
}

}  // namespace avx2cuda::detail::verify
