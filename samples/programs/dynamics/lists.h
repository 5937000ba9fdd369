#pragma once

#include "dynamics.h"

enum { MOST_NEIGHBOURS = 128 };

// Each atom has MOST_NEIGHBOURS places, of which the first `lengths[i]` are used.
typedef struct {
  int* lengths;
  int* neighbours;
} Lists;

typedef struct {
  float *x, *y, *z, *energy;
} Forces;

// Gives the length of the longest list, which may not have had room, or -1 if there is no memory.
int build_lists(const Atoms* atoms, float reach, Lists* lists);
void compute_forces(const Atoms* atoms, const Lists* lists, float cutoff, Forces* forces);
