// Keeps the child of a fork from changing anything outside itself.
#pragma once

#include <vector>

#include "host/pages.h"

namespace avx2cuda::detail {

struct Mapping {
  Range addresses;
  bool is_shared = false;  // And writable.
};

// For the parent, since a child lacks some of them.
std::vector<Mapping> list_mappings();

// Both run in a signal handler.
struct ConfinementHandlers {
  // For memory that is the GPU's or is shared. If it returns, the access is tried again.
  void (*on_fault)(Address address);
  // For a system call whose result cannot be made up. It must not return.
  void (*on_refusal)(int number);
};

// For the calling thread. Its output seems to succeed, and only `socket` really works. False if
// the system cannot do that.
bool confine(const std::vector<Mapping>& mappings, int socket, ConfinementHandlers handlers);

}  // namespace avx2cuda::detail
