// Loops whose iterations hand values on. Each takes a length that is a multiple of 32.
#pragma once

#include <cstddef>
#include <cstdint>

float ordered_dot(const float* a, const float* b, std::size_t n);
double sum_of_squares(const double* x, std::size_t n);

void prefix_sum(const std::uint32_t* in, std::uint32_t* out, std::size_t n);

// `sums` has one more row, the first, which it leaves as it is.
void integral_image(const std::uint8_t* pixels, std::uint32_t* sums, std::size_t width,
                    std::size_t height);

// `out` has room for n values. It gives their count.
std::size_t keep_above(const float* in, float* out, std::size_t n, float threshold);

// Adds to 256 counts.
void count_bytes(const std::uint8_t* bytes, std::size_t n, std::uint32_t* counts);

std::uint32_t crc32c(const std::uint64_t* words, std::size_t n);
// Of eight interleaved streams.
std::uint32_t fletcher(const std::uint32_t* words, std::size_t n);

std::uint32_t adler32(const std::uint8_t* bytes, std::size_t n);

// Each point shares its mass between the two cells round its position, which lies inside the grid.
void deposit(const float* positions, const float* masses, std::size_t n, float* grid);
// Adds each point to the sum that its label picks. `dim` is a multiple of 8.
void cluster_sums(const float* points, const int* labels, std::size_t n, std::size_t dim,
                  float* sums, int* counts);

// Keeps the k least squared distances from the query in ascending order, with their rows.
void nearest_rows(const float* rows, const float* query, std::size_t n, std::size_t dim, int k,
                  float* distances, int* found);
// Frames of eight channels, whose gain moves on by a step after each.
void fade(const float* in, float* out, std::size_t n, float gain, float step);
// A low-pass filter of the second order.
void biquad(const float* in, float* out, std::size_t n);

// These give a position, or else n.
std::size_t find_value(const std::uint32_t* values, std::size_t n, std::uint32_t wanted);
// Copies the blocks of 32 bytes before the first that is not ASCII.
std::size_t copy_ascii(const std::uint8_t* in, std::uint8_t* out, std::size_t n);
