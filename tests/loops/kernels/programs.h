// The one signature of the functions in programs.c. This is C.
#pragma once

struct Job {
  float* out;  // `n` times `m` floats, as `in` has.
  const float* in;
  const int* starts;  // Of `m` ragged rows, and their end.
  const int* picks;   // The numbers below `m`, shuffled.
  int n;
  int m;
  int step;
};

// `job` holds the other arguments. `rows` are `m` blocks of `n` floats.
#define PROGRAM(name)                                                                      \
  int name(float* out, const float* in, const int* starts, const int* picks, float** rows, \
           struct Job* job, int n, int m)
