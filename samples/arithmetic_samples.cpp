// The part of all_samples.cpp that arithmetic bounds, which reuse_bench translates alone.
// The guard is for scripts/lint, which checks a folder's files as one.
#ifndef ARITHMETIC_SAMPLES_CPP
#define ARITHMETIC_SAMPLES_CPP

#include "mandelbrot/mandelbrot.cpp"
#include "matrix_product/matrix_product.cpp"
#include "n_body/n_body.cpp"

#endif
