// Inference for a Llama-style transformer with 8-bit weights, one token at a time.
#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { BLOCK = 32 };

typedef struct {
  uint16_t scale;  // Half precision.
  int8_t values[BLOCK];
} Block;

typedef struct {
  int dim, hidden_dim, layers, heads, kv_heads, vocabulary, context;
} Config;

typedef struct {
  const float *attention_norm, *feed_norm;
  const Block *query, *key, *value, *output, *gate, *up, *down;
} Layer;

typedef struct {
  Config config;
  const Block *embedding, *classifier;
  const Layer* layers;
  const float* final_norm;
} Model;

typedef struct {
  float *x, *normed, *branch, *gate, *up, *query, *scores, *keys, *values, *logits;
  Block* quantised;
} State;

// Leaves the next token's logits in the state.
void transformer_forward(const Model* model, State* state, int token, int position);

#ifdef __cplusplus
}
#endif
