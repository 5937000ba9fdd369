// Sizes, pitches and pointers that a kernel finds in memory. Kernels include this, so it is C.
#pragma once

#include <stddef.h>

enum { kEntries = 8, kIndices = 1120 };

struct Plane {
  void* from;
  int width;
  short height;
  void* to;
  long stride;
};

struct Geometry {
  int count;
  int progress;  // Kernels may write this, `widths`, `order`, `inputs` and `outputs`.
  int widths[kEntries];
  unsigned char heights[kEntries];
  int pitches[kEntries];
  int starts[kEntries];  // Ascending.
  size_t lengths[kEntries];
  void* inputs[kEntries];
  void* outputs[kEntries];
  struct Plane planes[kEntries];
  int offsets[kIndices];  // Of short rows, which mostly ascend.
  int order[kIndices];    // Numbers below kIndices, which mostly differ.
};
