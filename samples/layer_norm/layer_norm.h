#pragma once

// Brings each row to mean 0 and variance 1, then applies each column's gain and bias.
// `epsilon` is added to the variance. `out` may be `in`.
void layer_norm(const float* in, const float* gain, const float* bias, float* out, int rows,
                int columns, float epsilon);
