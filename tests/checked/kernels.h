#pragma once

#include <cstdio>

struct Summary {
  char letter;  // Padding follows.
  double seconds;
  float* copy;
};

struct Step {
  virtual ~Step() = default;
  [[nodiscard]] virtual int of(int x) const { return x + 1; }
};

extern int calls;

void amplify(float* out, const float* in, int n);
// These two promise that the picks, from 0 to 7, differ.
void stir(unsigned* cells, const int* picks, int n, const Step& step);
unsigned* new_stirred(const int* picks, int n);
int log_and_count(float* x, int n, std::FILE* log, Summary* summary);
int add_input(float* x, int file);
