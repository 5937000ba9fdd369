// Corners of C++ where a lowering can go wrong without a sign.
#include <emmintrin.h>

#include <algorithm>
#include <array>
#include <bit>
#include <compare>
#include <initializer_list>
#include <new>
#include <numeric>
#include <tuple>
#include <utility>

#include "digest.h"

namespace {

int bump(int& counter) { return ++counter * 3; }

struct Counter {
  int value = 1;
  Counter& operator+=(int more) {
    value = value * 2 + more;
    return *this;
  }
  Counter& operator<<(int more) { return *this += more; }
  int operator[](int i) const { return value + i; }
};

struct Unit {
  [[nodiscard]] int size() const { return 2; }
};
struct Steps {
  Unit inner, outer;
};
class Window {
 public:
  Window(const int* start, char skip) : start_(start), skip_(skip) {}
  [[nodiscard]] int at(int i) const { return start_[skip_ + i]; }

 private:
  const int* start_;
  char skip_;
};
// `steps` lies in the padding of the base.
struct View : Window {
  View(const int* start, char skip, int end) : Window(start, skip), last(end) {}
  Steps steps;
  long last;
};

// The constructor's address passes through locals, which point to each other.
struct Powers {
  struct Writer {
    void put(int i, int value) const { target->cells[i] = value; }
    Powers* target;
  };
  struct Job {
    void run(int base) const {
      for (int i = 0, power = 1; i < 4; ++i, power *= base) writer.put(i, power);
    }
    const Writer& writer;
  };
  explicit Powers(int base) {
    const Writer writer{this};
    Job{writer}.run(base);
  }
  int cells[4];
};

struct Copied {
  int copies = 0;
  int value;
  explicit Copied(int start) : value(start) {}
  Copied(const Copied& other) : copies(other.copies + 1), value(other.value) {}
  Copied& operator=(const Copied& other) {
    copies += 10;
    value = other.value;
    return *this;
  }
  ~Copied() {}  // NOLINT(modernize-use-equals-default): an empty body is the case.
};

Copied named_result(int k) {
  Copied result(k);
  result.value += 1;
  return result;
}

int copies_of(Copied by_value) { return by_value.copies; }

struct Tag {};
struct First {
  int a = 3;
};
struct Second {
  short b;
  Second(int value = 4) : b(value) {}
  int doubled() const { return 2 * b; }
};
struct Both : Tag, First, Second {
  using Second::Second;
  int c = a + b;
};

template <class Derived>
struct Scaled {
  int scaled() const { return 5 * static_cast<const Derived*>(this)->size; }
};
struct Sized : First, Scaled<Sized> {
  int size;
  explicit Sized(int n) : Sized(n, 1) {}
  Sized(int n, int extra) : size(n + extra) {
    if (n == 2) return;
    size *= 2;
  }
};

struct Defaults {
  int a;
  int b = a + 1;
  int list[3] = {a, b};
};

struct Padded {
  Padded(int value) : wide(value), narrow(value) {}
  int wide;
  char narrow;
};
void overwrite(Padded& target, const Padded& source) { target = source; }

constexpr std::array<int, 5> squares() {
  std::array<int, 5> result{};
  for (int i = 0; i < 5; ++i) result[i] = i * i;
  return result;
}
constexpr auto kSquares = squares();
int triple(int x) { return 3 * x; }
const int kComputed = triple(7);
const int& kAlias = kSquares[3];

template <int (*Step)(int), class... Rest>
int fold(Rest... rest) {
  return (0 + ... + Step(rest)) + sizeof...(rest);
}
int call_with(int (*step)(int), int x = kComputed) { return step(x); }

template <auto Field, auto Method>
int through_members(Both* both) {
  return both->*Field + (both->*Method)() + ((*both).*Method)();
}

struct Version {
  int number;
  float weight;
  auto operator<=>(const Version&) const = default;
};

const __m128i kMasks[] = {_mm_set1_epi8(-3), _mm_set_epi16(1, 2, 3, 4, 5, 6, 7, -8),
                          _mm_castps_si128(_mm_setr_ps(1, -0.0f, 3, 4)), _mm_setzero_si128()};
const __m128d& halves() {
  static const __m128d kHalves = _mm_set_pd(0.5, -0.5);
  return kHalves;
}

template <class T>
struct Traits {
  static const int kBits = 8 * sizeof(T);
  static const int kLate;
  static constexpr short kList[2] = {5, 6};
};
template <class T>
const int Traits<T>::kBits;
template <class T>
const int Traits<T>::kLate = kBits + 1;
struct Limits {
  static const int kMost = 77;
};
const int Limits::kMost;
template <class T>
constexpr T kScale = 3;
int read(const int& value) { return value; }

enum class Mode : unsigned char { Low = 1, High = 200 };

}  // namespace

extern "C" {

uint64_t case_order_in_operators(int k) {
  uint64_t h = 0;
  int n = k;
  Counter counters[4];
  counters[n & 3] += bump(n);
  counters[n & 3] << bump(n) << n;
  counters[n & 3].operator+=(bump(n));
  counters[n & 3] = Counter{bump(n)};
  for (const Counter& each : counters) mix(&h, each[0]);
  const int list[] = {n, bump(n), n++, n};
  for (int each : list) mix(&h, each);
  n = n++ + 1;
  mix(&h, n);
  mix(&h, std::max(n, bump(n) - 1000));
  mix(&h, std::min(bump(n), n));
  return h;
}

uint64_t case_assignments_as_places(int k) {
  uint64_t h = 0;
  int a = k, b = 2, cells[3] = {1, 2, 3};
  (k & 1 ? a : b) += 10;
  ++ ++a;
  (a = b) *= 3;
  int* next = cells;
  int& kept = (*next++ += a);
  kept -= 1;
  k > 2 ? a++ : b++;
  k > 3 ? a = 1 : b = 1;
  (a++, b) = 5 + k;
  Counter first, second;
  (first = second).value += k;
  std::swap(cells[k % 3], cells[1]);
  mix(&h, a * 1000 + b);
  mix(&h, cells[0] * 10000 + cells[1] * 100 + cells[2] + first.value);
  return h;
}

uint64_t case_temporaries(int k) {
  uint64_t h = 0;
  const double& widened = k;
  Counter&& owned = Counter{k};
  const int& part = Counter{k + 1}.value;
  k += 100;
  owned << 1;
  mix_float(&h, widened);
  mix(&h, owned.value + part);
  for (int i = 0; (Counter{} << i).value < 6; i += (Counter{0} << 1).value) mix(&h, i);
  for (int each : {k, 2, 3}) mix(&h, each);
  mix(&h, std::min({k, 103, 105}) + std::clamp(k, 102, 104));
  while (int rest = k % 4) k -= rest;
  if (const Counter c{k}; c[1] > 101) mix(&h, k);
  return h;
}

uint64_t case_copies(int k) {
  uint64_t h = 0;
  Copied original = named_result(k);
  Copied copy = original;
  mix(&h, original.copies + 10 * copy.copies + 100 * copies_of(copy) + 1000 * copies_of(Copied(k)));
  copy = original;
  mix(&h, copy.copies + copy.value);
  Copied pair[2] = {copy, Copied(1)};
  auto [left, right] = pair;
  mix(&h, left.copies * 100 + right.copies);
  Padded target(1);
  overwrite(target, Padded(k));
  mix(&h, target.wide + target.narrow);
  return h;
}

uint64_t case_bases_and_defaults(int k) {
  uint64_t h = 0;
  Both both(k);
  const Second* second = k & 1 ? &both : static_cast<Both*>(nullptr);
  mix(&h, both.c + both.doubled() + (second ? static_cast<const Both*>(second)->a : -1));
  const Second sliced = both;
  Second several[3];
  mix(&h, sliced.b + several[k % 3].b + Both().c + Sized(k).scaled());
  const Defaults defaults{k};
  mix(&h, defaults.b * 100 + defaults.list[1] + defaults.list[2]);
  return h;
}

uint64_t case_captures(int k) {
  uint64_t h = 0;
  constexpr int kStep = 4;
  int total = 0, cells[6] = {k, 1, 2, 3, 4, 5};
  int& alias = total;
  auto add = [&, seen = 0](auto amount) mutable { return alias += amount * kStep + seen++; };
  auto snapshot = [=] { return [&] { return total + cells[0] + cells[5] + alias; }(); };
  add(k);
  add(2.5);
  cells[0] = 100;
  mix(&h, total * 1000 + snapshot());
  struct Holder {
    int value;
    int run() {
      auto copy = [*this] { return value; };
      [this] { ++value; }();
      return copy() * 100 + value;
    }
  };
  mix(&h, Holder{k}.run());
  mix(&h, call_with([](int x) { return x + 1; }, k) + call_with(triple) + fold<triple>(k, 2));
  return h;
}

uint64_t case_members_and_orderings(int k) {
  uint64_t h = 0;
  alignas(Both) char storage[sizeof(Both)];
  mix(&h, through_members<&First::a, &Second::doubled>(new (storage) Both(k)));
  const auto order = Version{k / 2, k == 5 ? __builtin_nanf("") : k} <=> Version{2, 4};
  mix(&h, (order < 0) + 2 * (order == 0) + 4 * (order > 0));
  return h;
}

uint64_t case_static_members(int k) {
  uint64_t h = 0;
  mix(&h, Traits<short>::kBits + read(Traits<long>::kBits) + Traits<char>::kLate);
  mix(&h, Limits::kMost + read(Limits{}.kMost) + Traits<int>::kList[k & 1] + read(kScale<int>));
  mix(&h, std::rotl(0x80000001u, k) + std::bit_ceil(k + 9u) + std::countl_zero(1u * k));
  return h;
}

uint64_t case_vector_tables(int k) {
  uint64_t h = 0;
  mix(&h, kMasks[k % 4][k / 4]);
  mix_float(&h, halves()[k % 2]);
  return h;
}

uint64_t case_views_of_objects(int k) {
  const Powers powers(k + 2);
  View view(powers.cells, k % 2, k);
  const View other(powers.cells, 1, 9);
  view.steps = other.steps;
  uint64_t h = view.at(view.steps.outer.size()) + view.last;
  view = other;
  mix(&h, view.at(k % 3) + view.last);
  return h;
}

uint64_t case_constants_and_helpers(int k) {
  uint64_t h = 0;
  static const int kLocal = triple(kComputed);
  mix(&h, kSquares[k % 5] + kComputed + kAlias + kLocal + static_cast<int>(Mode::High));
  std::array<int, 4> values{k, 9, 4};
  const auto [quotient, remainder] = std::pair(k / 3, k % 3);
  std::tie(values[3], k) = std::make_tuple(remainder, quotient);
  std::reverse(values.begin(), values.end());
  mix(&h, std::accumulate(values.begin(), values.end(), k, [](int a, int b) { return 3 * a + b; }));
  mix(&h, *std::max_element(values.begin(), values.end()) + std::exchange(k, 0) + k);
  std::array<int, 4> copy;
  copy.fill(7);
  std::copy(values.begin(), values.begin() + 2, copy.begin());
  mix(&h, copy[1] * 10 + copy.back() + (copy == values));
  return h;
}
}
