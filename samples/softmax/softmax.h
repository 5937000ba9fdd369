#pragma once

// Each row of `out` is the exponentials of that row of `in`, over their sum. `out` may be `in`.
void softmax(const float* in, float* out, int rows, int columns);
