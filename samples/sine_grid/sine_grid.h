#pragma once

// In place: t += sqrt(sin(t) + 1) in odd columns, and t += sqrt(cos(t) + 1) in even ones.
// The width is a multiple of 8, and |t| is below 1000.
void sine_grid(float* grid, int width, int height);
void sine_grid_highway(float* grid, int width, int height);
