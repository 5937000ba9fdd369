// Hand-written ports, one for each way of touching memory. ports.inc defines them for a back end.
#pragma once

#include <avx2cuda/host.h>

#include <cstddef>
#include <cstdint>

namespace host_test {

using Byte = std::uint8_t;
using Count = std::int64_t;
using Word = std::uint32_t;

avx2cuda_backend backend();

// Counts each run of a port's host code, and each launch of a step or a chunk.
Count passes();
// Runs the action on this thread, at the start of its pass after `skipped` further ones.
void before_pass(int skipped, void (*action)(void*), void* argument);

// out[i] = a[i] + b[i], in blocks and then a serial tail.
void add(const Word* a, const Word* b, Word* out, Count n);
avx2cuda_status add_async(const Word* a, const Word* b, Word* out, Count n, avx2cuda_stream stream);

// A reduction whose result depends on the order in which partial results are combined.
std::uint64_t checksum(const Word* in, Count n);
avx2cuda_status checksum_async(const Word* in, Count n, std::uint64_t* result,
                               avx2cuda_stream stream);

struct Box {
  Count rows;
  Count tiles;  // in each row
  Count width;  // of a tile
};
struct Pitches {
  Count row;
  Count tile;
};
// Copies each byte of the box, plus one.
void copy_box(const Byte* in, Pitches in_pitches, Byte* out, Pitches out_pitches, Box box);

// if (mask[i]) out[i] = in[i]
void copy_where(const Byte* mask, const Byte* in, Byte* out, Count n);

// Each step sets to[i] = from[i - 1] + 2 * from[i + 1] inside the ends, and swaps the arrays.
void diffuse(Word* from, Word* to, Count n, int steps);

// out[i] = table[index[i]]
void look_up(const Word* table, const Word* index, Word* out, Count n);

// Like memchr.
const Byte* find_byte(const Byte* text, Count bound, Byte wanted);

// The number of zeros just before `end`, up to `bound`.
Count zeros_before(const Byte* end, Count bound);

struct Image {
  Word* pixels;
  Count size;
  Count visits;
};
// Adds one to each pixel and to `visits`.
void brighten(Image* image);

// Adds one to each element, through a pointer that an earlier step left in the frame.
void brighten_through_frame(Word* pixels, Count n);

struct PointerFacts {
  Count distance;
  Count low_bits;
};
// Reads *begin, and returns end - begin and the low byte of the address `begin`.
PointerFacts inspect(const Byte* begin, const Byte* end);

// The sum of *rows[i].
Word sum_firsts(const Word* const* rows, Count n);

// A kernel that calls avx2cuda::fail, and one that stores to an address; both return 1.
int fail_in_kernel();
int store_at(std::uintptr_t address);

}  // namespace host_test
