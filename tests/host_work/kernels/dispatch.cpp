// Recursion, virtual functions and atomics.
#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "cases.h"
#include "filters.h"

namespace {

float pairwise_sum(const float* in, int n) {
  if (n > 8)
    return pairwise_sum(in, n / 16 * 8) + pairwise_sum(in + (n / 16 * 8), n - (n / 16 * 8));
  float lanes[8];
  _mm256_storeu_ps(lanes, n == 8 ? _mm256_loadu_ps(in) : _mm256_setzero_ps());
  return lanes[0] + lanes[3] + lanes[7];
}

int odd_steps(int n, float* trail);

int even_steps(int n, float* trail) {
  float own[2] = {*trail + 1, 0};
  int steps = 0;
  for (int branch = 0; branch < 2 && n > 0; ++branch) {
    switch (branch) {
      case 0:
        steps += odd_steps(n - 1, own);
        break;
      default:
        steps += n > 2 ? odd_steps(n - 3, own + 1) : 7;
    }
  }
  *trail = own[0] + (0.5F * own[1]);
  return steps;
}

int odd_steps(int n, float* trail) { return n > 0 && even_steps(n - 1, trail) > 3 ? n : 1; }

struct Tree {
  Tree(const float* in, int n) : value(in[n / 2]) {
    if (n < 2) return;
    left = std::make_unique<Tree>(in, n / 2);
    right = std::make_unique<Tree>(in + (n / 2), n - (n / 2));
  }
  [[nodiscard]] float weight(int limit) const {
    if (limit < 0) throw std::length_error("too deep");
    return left ? left->weight(limit - 1) - (value * right->weight(limit - 1)) : value;
  }

  float value;
  std::unique_ptr<Tree> left;
  std::unique_ptr<Tree> right;
};

struct Offset final : Filter {
  explicit Offset(float by) : Filter(2), amount(by) {}
  [[nodiscard]] float at(float x) const override { return x + amount; }

  float amount;
};

struct Shape {
  virtual ~Shape() = default;
  virtual Shape* self() { return this; }

  float size = 2;
};

struct Label : Named, Shape {
  static void* operator new(std::size_t bytes) { return std::malloc(bytes); }
  static void operator delete(void* block, std::size_t bytes) {
    library_log("%d bytes", static_cast<int>(bytes));
    std::free(block);
  }
  Label* self() override { return this; }

  std::string text = "longer than a string keeps in itself";
};

struct Counted {
  std::atomic<int> users{1};
  float gain = 3;
};

}  // namespace

void Gain::apply(float* out, const float* in, int n) const { scale(out, in, n, factor); }

extern "C" {

CASE(run_recursive_sum) {
  scale(out, in, n, 2);
  out[n] = pairwise_sum(out, n);
  add_reversed(out + (2 * n), out, n);
  return rows;
}

CASE(run_mutual_recursion) {
  scale(out, in, n, 2);
  return even_steps(rows + 3, out);
}

CASE(run_sort) {
  scale(out, in, n, 2);
  std::sort(out, out + n, [](float a, float b) { return a > b; });
  return rows;
}

CASE(run_recursive_objects) {
  const Tree tree(in, rows);
  scale(out, in, std::max(n, 0), tree.weight(n < 0 ? 1 : 20));
  return rows;
}

CASE(run_virtual_on_the_stack) {
  const Gain gain(0.5F);
  const Offset offset(3);
  const Filter& filter = rows > 1 ? static_cast<const Filter&>(gain) : offset;
  filter.apply(out, in, n);
  offset.apply(out + n, in, n);
  return filter.order + gain.first_order;
}

CASE(run_virtual_on_the_heap) {
  std::vector<std::unique_ptr<Filter>> filters;
  filters.push_back(std::make_unique<Offset>(1));
  filters.push_back(std::make_unique<Clip>(0.25F));
  for (const auto& filter : filters) filter->apply(out, in + (n * filter->order), n);
  return rows;
}

CASE(run_virtual_with_a_string) {
  Shape* const shape = rows > 1 ? new Label : new Shape;
  scale(out, in, n, shape->self()->size);
  delete shape;
  return rows;
}

CASE(run_atomic_count) {
  Counted counted;
  counted.users.fetch_add(rows, std::memory_order_relaxed);
  scale(out, in, n, counted.gain);
  return --counted.users + __sync_fetch_and_add(&library_count, 0);
}

CASE(run_shared_pointer) {
  const auto owner = std::make_shared<Counted>();
  const std::shared_ptr<const Counted> user = owner;
  scale(out, in, n, user->gain);
  return static_cast<int>(user.use_count()) + rows;
}
}

void run_filter(const Filter& filter, float* out, const float* in, int n) {
  filter.apply(out, in, n);
}

int run_report(Reporter& reporter, float* out, const float* in, int n) {
  scale(out, in, n, 2);
  return reporter.report(n);
}
