#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

#include "lists.h"

static void advance(float* value, const float* rate, float time, int n) {
#pragma omp parallel for
  for (int i = 0; i < n; ++i) value[i] += time * rate[i];
}

static void kick(Atoms* atoms, const Forces* forces, float time) {
  advance(atoms->vx, forces->x, time, atoms->count);
  advance(atoms->vy, forces->y, time, atoms->count);
  advance(atoms->vz, forces->z, time, atoms->count);
}

static bool run(Atoms* atoms, const Settings* settings, int steps, Lists* lists, Forces* forces) {
  const float time = settings->time_step;
  for (int step = 0; step <= steps; ++step) {
    if (step > 0) {
      kick(atoms, forces, 0.5f * time);
      advance(atoms->x, atoms->vx, time, atoms->count);
      advance(atoms->y, atoms->vy, time, atoms->count);
      advance(atoms->z, atoms->vz, time, atoms->count);
    }
    if (step % settings->steps_per_list == 0) {
      const int longest = build_lists(atoms, settings->cutoff + settings->skin, lists);
      if (longest < 0 || longest > MOST_NEIGHBOURS) return false;
    }
    compute_forces(atoms, lists, settings->cutoff, forces);
    if (step > 0) kick(atoms, forces, 0.5f * time);
  }
  return true;
}

double simulate(Atoms* atoms, const Settings* settings, int steps) {
  const size_t n = atoms->count;
  Lists lists = {malloc(n * sizeof(int)), malloc(n * MOST_NEIGHBOURS * sizeof(int))};
  float* block = malloc(4 * n * sizeof(float));
  double energy = NAN;
  if (lists.lengths && lists.neighbours && block) {
    Forces forces = {block, block + n, block + 2 * n, block + 3 * n};
    if (run(atoms, settings, steps, &lists, &forces)) {
      energy = 0;
      for (size_t i = 0; i < n; ++i) energy += forces.energy[i];
    }
  }
  free(block);
  free(lists.neighbours);
  free(lists.lengths);
  return energy;
}
