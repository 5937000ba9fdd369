// How much memory the test process uses.
#pragma once

#include "host/ports.h"

namespace host_test {

struct Usage {
  static Usage now();

  Count allocations;   // calls of operator new so far
  Count live_objects;  // less those of operator delete
  Count mapped_bytes;  // includes pinned memory and the emulator's device
  Count gpu_bytes;
};

// Each back end's ports define this.
Count used_gpu_bytes();

}  // namespace host_test
