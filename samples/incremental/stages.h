/* Three stages of an audio filter. Each takes `n` samples. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* 16-bit samples to floats between -1 and 1. */
void decode(const int16_t* in, float* out, size_t n);
/* Averages each sample with its neighbours. The first and the last pass through. */
void smooth(const float* in, float* out, size_t n);
/* Amplifies, and rounds to 16 bits with clipping. */
void encode(const float* in, int16_t* out, size_t n, float gain);

/* The whole pipeline. Each of the other source files is one version of it. */
void process(const int16_t* in, int16_t* out, size_t n, float gain);
