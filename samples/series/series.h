#pragma once

#include <cstddef>

// out[i] = 1 / (1 + 2i): by division, by the 12-bit estimate, and by the estimate and a Newton
// step.
void series_divide(float* out, int n);
void series_estimate(float* out, int n);
void series_newton(float* out, int n);
void series_highway(float* out, int n);

// out[i] = sqrt(in[i]), in the same three ways. The last two need positive, normal input.
void root_exact(const float* in, float* out, std::size_t n);
void root_estimate(const float* in, float* out, std::size_t n);
void root_newton(const float* in, float* out, std::size_t n);
void root_highway(const float* in, float* out, std::size_t n);
