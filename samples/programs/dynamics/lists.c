#include "lists.h"

#include <math.h>
#include <stdlib.h>

static int cell_along(float x, float box, int side) {
  const int cell = (int)((x / box - floorf(x / box)) * (float)side);
  return cell < side ? cell : side - 1;
}

static float nearest_image(float gap, float box) { return gap - box * rintf(gap / box); }

int build_lists(const Atoms* atoms, float reach, Lists* lists) {
  const int n = atoms->count;
  const float box = atoms->box;
  const int side = (int)(box / reach);
  const int cells = side * side * side;
  int* starts = calloc((size_t)cells + 1 + cells + n + n, sizeof(int));
  if (!starts) return -1;
  int* filled = starts + cells + 1;
  int* cell_of = filled + cells;
  int* sorted = cell_of + n;

  for (int i = 0; i < n; ++i) {
    cell_of[i] =
        (cell_along(atoms->z[i], box, side) * side + cell_along(atoms->y[i], box, side)) * side +
        cell_along(atoms->x[i], box, side);
    ++starts[cell_of[i] + 1];
  }
  for (int cell = 0; cell < cells; ++cell) starts[cell + 1] += starts[cell];
  for (int i = 0; i < n; ++i) sorted[starts[cell_of[i]] + filled[cell_of[i]]++] = i;

  int longest = 0;
#pragma omp parallel for reduction(max : longest)
  for (int i = 0; i < n; ++i) {
    int* own = lists->neighbours + (size_t)i * MOST_NEIGHBOURS;
    int length = 0;
    for (int near = 0; near < 27; ++near) {
      const int cx = (cell_of[i] % side + near % 3 + side - 1) % side;
      const int cy = (cell_of[i] / side % side + near / 3 % 3 + side - 1) % side;
      const int cz = (cell_of[i] / side / side + near / 9 + side - 1) % side;
      const int cell = (cz * side + cy) * side + cx;
      for (int at = starts[cell]; at < starts[cell + 1]; ++at) {
        const int j = sorted[at];
        const float dx = nearest_image(atoms->x[i] - atoms->x[j], box);
        const float dy = nearest_image(atoms->y[i] - atoms->y[j], box);
        const float dz = nearest_image(atoms->z[i] - atoms->z[j], box);
        if (j == i || dx * dx + dy * dy + dz * dz >= reach * reach) continue;
        if (length < MOST_NEIGHBOURS) own[length] = j;
        ++length;
      }
    }
    lists->lengths[i] = length;
    if (length > longest) longest = length;
  }
  free(starts);
  return longest;
}
