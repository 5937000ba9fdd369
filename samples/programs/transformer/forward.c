#include <assert.h>
#include <math.h>
#include <string.h>

#include "operations.h"

static void attend(const Config* config, State* state, int layer, int position) {
  const int head_size = config->dim / config->heads;
  const int kv_dim = head_size * config->kv_heads;
  const size_t cache = (size_t)layer * config->context * kv_dim;
#pragma omp parallel for
  for (int head = 0; head < config->heads; ++head) {
    const size_t first = cache + head / (config->heads / config->kv_heads) * head_size;
    float* scores = state->scores + head * config->context;
    for (int t = 0; t <= position; ++t) {
      scores[t] =
          dot(state->query + head * head_size, state->keys + first + t * kv_dim, head_size) /
          sqrtf((float)head_size);
    }
    softmax(scores, position + 1);
    float* mixed = state->normed + head * head_size;
    memset(mixed, 0, sizeof(float) * head_size);
    for (int t = 0; t <= position; ++t)
      add_scaled(mixed, state->values + first + t * kv_dim, scores[t], head_size);
  }
}

void transformer_forward(const Model* model, State* state, int token, int position) {
  const Config* config = &model->config;
  assert(position < config->context && token < config->vocabulary);
  const int dim = config->dim;
  const int hidden_dim = config->hidden_dim;
  const int head_size = dim / config->heads;
  const int kv_dim = head_size * config->kv_heads;

  dequantise(state->x, model->embedding + (size_t)token * (dim / BLOCK), dim);
  for (int l = 0; l < config->layers; ++l) {
    const Layer* layer = &model->layers[l];
    float* key = state->keys + ((size_t)l * config->context + position) * kv_dim;
    float* value = state->values + ((size_t)l * config->context + position) * kv_dim;

    rms_norm(state->normed, state->x, layer->attention_norm, dim);
    quantise(state->quantised, state->normed, dim);
    multiply(state->query, layer->query, state->quantised, dim, dim);
    multiply(key, layer->key, state->quantised, kv_dim, dim);
    multiply(value, layer->value, state->quantised, kv_dim, dim);
    rotate(state->query, dim, head_size, position);
    rotate(key, kv_dim, head_size, position);
    attend(config, state, l, position);
    quantise(state->quantised, state->normed, dim);
    multiply(state->branch, layer->output, state->quantised, dim, dim);
    add_scaled(state->x, state->branch, 1.0f, dim);

    rms_norm(state->normed, state->x, layer->feed_norm, dim);
    quantise(state->quantised, state->normed, dim);
    multiply(state->gate, layer->gate, state->quantised, hidden_dim, dim);
    multiply(state->up, layer->up, state->quantised, hidden_dim, dim);
    for (int i = 0; i < hidden_dim; ++i)
      state->gate[i] = state->gate[i] / (1.0f + expf(-state->gate[i])) * state->up[i];
    quantise(state->quantised, state->gate, hidden_dim);
    multiply(state->branch, layer->down, state->quantised, dim, hidden_dim);
    add_scaled(state->x, state->branch, 1.0f, dim);
  }
  rms_norm(state->normed, state->x, model->final_norm, dim);
  quantise(state->quantised, state->normed, dim);
  multiply(state->logits, model->classifier, state->quantised, config->vocabulary, dim);
}
