// Runs `avx2cuda verify` on a source of this folder, and splits its report by function.
#pragma once

#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "support/workspace.h"

namespace avx2cuda::test {

inline std::vector<std::string> verify_command(const std::string& source,
                                               std::vector<std::string> options) {
  options.insert(options.begin(),
                 {"verify", std::string(SOURCES "/") + source, "--backend", "emulator"});
  return options;
}

// What follows `[3/9] NAME: `, with the indented lines below it.
inline std::multimap<std::string, std::string> reports_in(const std::string& text) {
  std::multimap<std::string, std::string> reports;
  auto last = reports.end();
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("[")) {
      const std::size_t name = line.find(' ') + 1;
      const std::size_t colon = line.find(": ");
      last = reports.emplace(line.substr(name, colon - name), line.substr(colon + 2) + "\n");
    } else if (line.starts_with(" ") && last != reports.end()) {
      last->second += line + "\n";
    }
  }
  return reports;
}

inline std::string report_of(const Outcome& outcome, const std::string& function) {
  const auto reports = reports_in(outcome.out);
  const auto found = reports.find(function);
  return found == reports.end() ? "no report in:\n" + outcome.out + outcome.err : found->second;
}

}  // namespace avx2cuda::test
