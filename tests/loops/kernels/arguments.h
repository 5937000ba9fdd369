// Kernels whose sizes and pointers are not plain arguments, and ones for --extent and --batch.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

struct Image {
  float* pixels;
  int width;
  int height;
  int pitch;
};

struct Ramp {
  float* data;
  std::size_t size;
  std::size_t done;

  void add_to(float amount);
};

struct Node {
  float values[8];
  Node* next;
};

void brighten(const Image& image, float amount);
void copy_image(Image to, Image from);
void mix_channels(float* const* out, const float* const* in, int channels, int n, float gain);
void fill_planes(float* out, const int* width, const int* height, int planes, int pitch);
void add_planes(const Image* to, const Image* from, int planes);
void double_and_mark(float* const* rows, int n);
void count_to_size(int* sized);
void look_up(float* out, const int* indices, int n, const float* table, int size);
int keep_negative(float* packed, const float* samples, int n);
float square(float* product, const float* matrix);
std::uint64_t sum_bytes(const std::uint8_t* bytes, std::size_t n);
void float_ramp(float* out, std::size_t n);
void double_all(std::vector<float>& values);
void double_rows(std::vector<std::vector<float>>& rows);
void colour(float* values, int n, const Image* palette);
void scale_list(Node* first, float gain);
void follow(float* to, const float* from, int n);
void pack_between_loops(int* kept, float* values, const int* count);
void add_present_rows(float* out, const float* const* rows, int count);
void flip_case(std::string& text);
void add_picked_rows(std::uint64_t* out, const std::uint64_t* const* rows,
                     const std::uint64_t* keys, int n);
