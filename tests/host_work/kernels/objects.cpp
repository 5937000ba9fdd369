#include "objects.h"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <memory>
#include <numeric>
#include <queue>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "cases.h"

namespace {

class Noisy {
 public:
  explicit Noisy(int number) : number_(number) { library_log("+%d", number); }
  Noisy(const Noisy& other) : Noisy(other.number_ + 100) {}
  Noisy& operator=(const Noisy&) = delete;
  ~Noisy() { library_log("-%d", number_); }
  [[nodiscard]] int number() const { return number_; }

 private:
  int number_;
};

struct Pair : Noisy {
  explicit Pair(int n) : Noisy(20), first(21), second(n < 0 ? throw BadSize(n) : 22) {}
  Noisy first;
  Noisy second;
};

int number_of(Noisy noisy) {
  return noisy.number();
}  // NOLINT(performance-unnecessary-value-param)

std::vector<float> scaled(const float* in, int n, float gain) {
  std::vector<float> result(n);
  scale(result.data(), in, n, gain);
  return result;
}

// A view that shares its elements.
class Matrix {
 public:
  explicit Matrix(int size) : data_(new float[size]), users_(new int(1)) {}
  Matrix(const Matrix& other) : data_(other.data_), users_(other.users_) { ++*users_; }
  Matrix& operator=(const Matrix&) = delete;
  ~Matrix() {
    if (--*users_ != 0) return;
    delete[] data_;
    delete users_;
  }
  [[nodiscard]] float* data() const { return data_; }

 private:
  float* data_;
  int* users_;
};

[[noreturn]] void fail(const char* what, int n) {
  throw std::invalid_argument(std::string(what) + " is " + std::to_string(n));
}

}  // namespace

extern "C" CASE(run_vector) {
  std::vector<float> half(static_cast<std::size_t>(n) * rows);
  scale(half.data(), in, n * rows, 0.5F);
  for (std::size_t i = 0; i < half.size(); ++i) out[i] += half[half.size() - 1 - i];
  return static_cast<int>(half.size());
}

extern "C" CASE(run_algorithms) {
  std::vector<float> values(in, in + (n * rows));
  std::vector<int> numbers(values.size(), 3);
  std::iota(numbers.begin(), numbers.end(), 1);
  std::transform(values.begin(), values.end(), numbers.begin(), values.begin(),
                 [](float value, int number) { return value * static_cast<float>(number); });
  std::reverse_copy(values.begin(), values.end(), out);
  return std::accumulate(numbers.begin(), numbers.end(), 0);
}

extern "C" CASE(run_vectors_in_rounds) {
  std::vector<float> state = scaled(in, n, 1);
  for (int row = 0; row < rows; ++row) {
    std::vector<float> next = scaled(in + (row * n), n, 0.5F);
    add_reversed(next.data(), state.data(), n);
    state = std::move(next);
  }
  add_reversed(out, state.data(), n);
  return 0;
}

extern "C" CASE(run_unique_pointers) {
  const auto zeros = std::make_unique<float[]>(n);
  const std::unique_ptr<float[]> twice(new float[n]);
  scale(twice.get(), in, n, 2);
  add_reversed(zeros.get(), twice.get(), n);
  add_reversed(out, zeros.get(), n);
  return rows;
}

extern "C" CASE(run_temporary_vector) {
  add_reversed(out, scaled(in, n * rows, 2).data(), n * rows);
  return 0;
}

extern "C" CASE(run_shared_view) {
  const Matrix matrix(n * rows);
  {
    const Matrix view = matrix;  // NOLINT(performance-unnecessary-copy-initialization)
    scale(view.data(), in, n * rows, 2);
  }
  add_reversed(out, matrix.data(), n * rows);
  return 0;
}

extern "C" CASE(run_best_few) {
  std::vector<float> scores = scaled(in, n * rows, -2);
  std::priority_queue<float> best;
  for (const float score : scores) {
    best.push(score);
    if (best.size() > 5) best.pop();
  }
  for (int i = 0; !best.empty(); best.pop()) out[i++] = best.top();
  return 0;
}

extern "C" CASE(run_vector_of_vectors) {
  std::vector<std::vector<float>> table(rows, std::vector<float>(n, 1));
  for (int row = 0; row < rows; ++row) add_reversed(table[row].data(), in + (row * n), n);
  for (int row = 0; row < rows; ++row) add_reversed(out + (row * n), table.at(row).data(), n);
  return 0;
}

extern "C" CASE(run_lives) {
  const Noisy outer(1);
  int sum = number_of(outer) + (rows > 1 ? Noisy(2).number() : 0);
  for (int row = 0; Noisy(3).number() > row; ++row) {
    const Noisy inner[] = {Noisy(4), Noisy(5)};
    if (row == 0) continue;
    if (const Noisy& bound = Noisy(6); row == 2) goto done;
    sum += inner[1].number();
  }
done:
  const Pair* pairs = new Pair(n);
  delete pairs;
  scale(out, in, n, 2);
  return sum;
}

extern "C" CASE(run_throw_on_a_bad_argument) {
  if (n < 0) throw BadSize(n);
  scale(out, in, n * rows, 2);
  return 1;
}

extern "C" CASE(run_throw_after_work) {
  const Noisy outer(1);
  const std::vector<float> half = scaled(in, 64, 0.5F);
  add_reversed(out, half.data(), 64);
  if (n < 0) fail("the size", n);
  scale(out, in, n * rows, 2);
  return 1;
}

extern "C" CASE(run_throw_on_data) {
  int large = 0;
  for (int i = 0; i < 64 * rows; ++i) large += in[i] > 0.5F ? 1 : 0;
  if (large * n < 0) throw std::range_error(std::to_string(large) + " are large");
  scale(out, in, n * rows, 2);
  return large;
}

extern "C" CASE(run_streams_and_clocks) {
  const auto start = std::chrono::steady_clock::now();
  std::string name = "rows";
  scale(out, in, n * rows, 2);
  std::ostringstream text;
  text << name << ": " << rows << ", " << out[3] << std::endl;  // NOLINT(performance-avoid-endl)
  name += text.str();
  library_log("%s %zu", name.c_str(), name.size());
  return std::chrono::steady_clock::now() >= start ? 1 : 0;
}

extern "C" CASE(run_roll_back) {
  struct Undo {
    float* cell;
    ~Undo() { *cell = static_cast<float>(std::uncaught_exceptions()); }
  } const undo{out};
  if (n < 0) throw BadSize(n);
  scale(out, in, n * rows, 2);
  return 1;
}

extern "C" CASE(run_array_of_objects) {
  auto* parts = new std::vector<float>[rows];
  parts[1].assign(in, in + 64);
  add_reversed(out, parts[1].data(), 64);
  delete[] parts;
  return n;
}

extern "C" CASE(run_freed_through_a_pointer) {
  const std::unique_ptr<float[]> half(new float[n]);
  const std::unique_ptr<float, decltype(&std::free)> more(
      static_cast<float*>(std::malloc(sizeof(float) * n)), &std::free);
  scale(half.get(), in, n, 0.5F);
  scale(more.get(), half.get(), n, 3);
  add_reversed(out, more.get(), n);
  return rows;
}

std::unique_ptr<float[]> run_give_unique(const float* in, int n) {
  auto block = std::make_unique<float[]>(n);
  scale(block.get(), in, n, 2);
  return block;
}

std::vector<float> run_give_vector(const std::vector<float>& in) {
  return scaled(in.data(), static_cast<int>(in.size()), 2);
}

void run_grow_vector(std::vector<float>& out, std::vector<float> in) {
  const std::vector<float> taken = std::move(in);
  out.resize(taken.size());
  scale(out.data(), taken.data(), static_cast<int>(out.size()), 2);
}
