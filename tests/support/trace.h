// Sends the trace of a test program's calls to a file in memory, from before its first call.
#pragma once

#include <sys/mman.h>

#include <cstdlib>
#include <fstream>
#include <string>

namespace avx2cuda::test {

inline const std::string kTracePath = [] {
  const std::string path = "/proc/self/fd/" + std::to_string(memfd_create("trace", 0));
  setenv("AVX2CUDA_TRACE", path.c_str(), 1);
  return path;
}();

// The JSON object of the last call.
inline std::string last_trace_line() {
  std::string last;
  std::ifstream file(kTracePath);
  for (std::string line; std::getline(file, line);) last = line;
  return last;
}

// A number in it.
inline long traced(const std::string& key) {
  const std::string line = last_trace_line();
  return std::stol(line.substr(line.find('"' + key + '"') + key.size() + 3));
}

}  // namespace avx2cuda::test
