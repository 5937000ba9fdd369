#pragma once

// out[i * columns + j] is the squared distance from point i of `a` to point j of `b`.
// `a` holds `rows` points of `dimensions` floats, and `b` holds `columns`.
void squared_distances(const float* a, const float* b, float* out, int rows, int columns,
                       int dimensions);
