// What generated code needs for kernels whose groups work together in blocks.
#pragma once

#include <avx2cuda/reuse/idioms.h>
#include <avx2cuda/reuse/row.h>
#include <avx2cuda/reuse/tile.h>
