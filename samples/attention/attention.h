#pragma once

// For each head, scores = scale * q * transpose(k). `q` is heads x queries x depth, `k` is
// heads x keys x depth, and `scores` is heads x queries x keys. `depth` is a multiple of 8.
void attention_scores(const float* q, const float* k, float* scores, int heads, int queries,
                      int keys, int depth, float scale);
