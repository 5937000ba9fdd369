#pragma once

// Filters an image across and then down with the same taps, of which there is at least one.
// `out` is width x height. `in` is wider and taller by tap_count - 1, and `scratch` only taller.
void convolve_separable(const float* in, const float* taps, float* scratch, float* out, int width,
                        int height, int tap_count);
