// Lennard-Jones dynamics in a periodic box, with neighbour lists and velocity Verlet.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  int count;
  float box;  // At least three times the cutoff and the skin.
  float *x, *y, *z, *vx, *vy, *vz;
} Atoms;

typedef struct {
  float time_step, cutoff, skin;
  int steps_per_list;
} Settings;

// Gives the potential energy at the end, or NaN if there is no memory or a list overflows.
double simulate(Atoms* atoms, const Settings* settings, int steps);

#ifdef __cplusplus
}
#endif
