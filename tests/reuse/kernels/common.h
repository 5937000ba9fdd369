// Every kernel takes three buffers and three sizes. reuse_test.cpp has the extents.
#pragma once

#include <immintrin.h>
#include <stddef.h>
#include <stdint.h>

#define KERNEL(name) void name(void* a_bytes, void* b_bytes, void* c_bytes, int m, int n, int k)
#define BUFFERS(T)                                        \
  const T *a = (const T*)a_bytes, *b = (const T*)b_bytes; \
  T* c = (T*)c_bytes
#define MIN(x, y) ((x) < (y) ? (x) : (y))
