#pragma once

// One step of heat diffusion on a row-major grid: out = in + rate * (the four neighbours - 4 * in).
// The border of `out` is left alone.
void diffuse(const float* in, float* out, int width, int height, float rate);
void diffuse_highway(const float* in, float* out, int width, int height, float rate);
