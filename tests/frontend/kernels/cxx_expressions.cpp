// Kinds of C++ expression that SIMD code seldom has, and results that depend on where they stand.
#include <bit>
#include <cstddef>
#include <new>
#include <type_traits>
#include <utility>

#include "digest.h"

namespace {

struct Item {
  int count, value;
};

struct Padded {
  Padded() {}  // NOLINT(modernize-use-equals-default): it lets a derived class use the padding.
  int count = 0;
  char mark = 1;
};

struct Powers {
  explicit Powers(int base) : list{base, list[0] * base, list[1] * base} {}
  int list[4];
};

struct Doublings {
  int first;
  int list[3] = {first, list[0] * 2, list[1] * 2};
};

constexpr float stage() { return std::is_constant_evaluated() ? 1 : 2; }
int line_of_call(int line = __builtin_LINE()) { return line; }

struct Marked {
  int line = __builtin_LINE();
};

template <class T>
concept Counted = requires(T object) { object.count; };

template <Item Given>
int value_of() {
  const Item& given = Given;
  return given.value;
}

template <class T>
void destroy(T* object) {
  object->~T();
}

using Ints = int __attribute__((vector_size(16)));

}  // namespace

extern "C" {

uint64_t case_sources_that_the_target_changes(int k) {
  uint64_t h = 0;
  Item items[8] = {}, item{0, k};
  items[item.count++] = item;
  items[item.count++].operator=(item);
  (items[item.count++] = item).value += 10;
  int i = 0;
  items[4 + i++] = items[i];
  for (const Item& each : items) mix(&h, each.count * 100 + each.value);
  Padded list[3], padded;
  *(list + padded.count++) = padded;
  (*(list + padded.count++) = padded).mark += k;
  for (const Padded& each : list) mix(&h, each.count * 100 + each.mark);
  return h;
}

uint64_t case_members_that_read_themselves(int k) {
  uint64_t h = 0;
  const Powers powers(k);
  for (const int each : powers.list) mix(&h, each);
  mix(&h, Doublings{k}.list[2]);
  return h;
}

uint64_t case_compile_time_answers(int k) {
  uint64_t h = k;
  constexpr float kEarly = stage();
  const int also_early = stage();
  const float late = stage();
  mix_float(&h, kEarly * 100 + also_early * 10 + late);
  mix(&h, line_of_call() * 1000 + Marked{}.line);
  mix(&h, __builtin_LINE());
  mix(&h, Counted<Item> + 2 * requires { k + 1; } + 4 * noexcept(k + 1) + 8 * true);
  mix(&h,
      __is_same(int, Item) + static_cast<int>(__array_rank(int[2][3])) + value_of<Item{1, 7}>());
  return h;
}

uint64_t case_bytes_as_other_types(int k) {
  uint64_t h = 0;
  int cells[4] = {k, 3, -k, 9};
  mix(&h, std::bit_cast<Ints>(cells)[k % 4]);
  const short pair[2] = {5, static_cast<short>(k)};
  mix(&h, std::bit_cast<int>(pair) + __builtin_bit_cast(int64_t, Item(k, 2)));
  reinterpret_cast<unsigned&>(cells[2]) >>= 1;
  mix(&h, cells[2]);
  return h;
}

uint64_t case_rare_forms(int k) {
  uint64_t h = 0;
  int cells[3](k, 2), other = int();
  const int* none = NULL;  // NOLINT(modernize-use-nullptr): GNU's null is the case.
  (cells[0] ?: other) += 5;
  mix(&h, cells[0] * 100 + cells[2] + other + (none == nullptr));
  mix(&h,
      std::as_const(other) + std::move_if_noexcept(other) + *std::launder(std::addressof(other)));
  for (int rest = k; const int digit = rest % 3; rest /= 3) mix(&h, digit);
  switch (const int base = 1; const int chosen = k % 3) {
    case 1:
      mix(&h, base + chosen);
      break;
    default:
      mix(&h, -chosen);
  }
  const Ints a = {k, 0, 1}, b = {1, k, 0};
  mix(&h, (!a)[k % 4] + 2 * (a && b)[k % 4] + 4 * (a || b)[k % 4]);
  Item item = (Item){k, 1};
  destroy(&item);
  destroy(&other);
  return h;
}
}
