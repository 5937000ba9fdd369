// Classes with virtual functions, which both ports and their callers make.
#pragma once

#include "cases.h"

struct Filter {
  explicit Filter(int its_order) : order(its_order) {}
  virtual ~Filter() = default;

  [[nodiscard]] virtual float at(float x) const = 0;
  virtual void apply(float* out, const float* in, int n) const {
    for (int i = 0; i < n; ++i) out[i] = at(in[i]);
  }

  int order;  // What derives has members in the padding after this.
};

struct Gain : Filter {
  explicit Gain(float by) : Filter(1), factor(by), first_order(static_cast<int>(Gain::at(8))) {}
  [[nodiscard]] float at(float x) const override { return factor * x; }
  void apply(float* out, const float* in, int n) const override;

  float factor;
  int first_order;
};

struct Named {
  virtual ~Named() { library_log("end of %d", number); }

  int number = 5;
};

// Its filter is not at its start.
struct Clip : Named, Filter {
  explicit Clip(float at_most) : Filter(3), limit(at_most) {}
  [[nodiscard]] float at(float x) const override { return x < limit ? x : limit; }

  float limit;
};

struct Chain : Filter {
  Chain(const Filter& a, const Filter& b) : Filter(0), first(&a), second(&b) {}
  [[nodiscard]] float at(float x) const override { return x; }
  void apply(float* out, const float* in, int n) const override {
    first->apply(out, in, n);
    second->apply(out, out, n);
  }

  const Filter* first;
  const Filter* second;
};

// Only the caller has classes that derive from it.
struct Reporter {
  virtual ~Reporter() = default;
  virtual int report(int count) = 0;
};
