// Each kernel in kernels/ against its port, on the same random arguments.
#include <cstdint>
#include <cstring>
#include <random>
#include <tuple>
#include <vector>

#include "c_ports.h"
#include "cxx_ports.h"
#include "reachable_vector.h"
#include "support/port_test.h"

namespace {

// The arguments of one call. An `int` is `k`, and each pointer has a buffer of its own.
class Call {
 public:
  explicit Call(int k) : k_(k), random_(k) {}

  template <class Result, class... Parameters>
  void run(Result (*function)(Parameters...)) {
    const std::tuple arguments{make<Parameters>()...};
    before_ = memory();
    if constexpr (std::is_void_v<Result>) {
      std::apply(function, arguments);
    } else {
      result_ = std::apply(function, arguments);
    }
  }

  [[nodiscard]] std::vector<std::uint32_t> memory() const {
    std::vector<std::uint32_t> words;
    for (const auto& buffer : buffers_) words.insert(words.end(), buffer.begin(), buffer.end());
    return words;
  }
  [[nodiscard]] bool wrote() const { return memory() != before_; }
  [[nodiscard]] double result() const { return result_; }

  static constexpr std::size_t kWords = 256;

 private:
  static constexpr std::size_t kBytes = 4 * kWords;

  template <class Parameter>
  Parameter make() {
    if constexpr (std::is_pointer_v<Parameter>) {
      using Pointee = std::remove_const_t<std::remove_pointer_t<Parameter>>;
      using Element = std::conditional_t<std::is_void_v<Pointee>, float, Pointee>;
      std::vector<Element> values(kBytes / sizeof(Element));
      for (Element& value : values) value = draw<Element>();
      void* buffer = std::memcpy(buffers_.emplace_back(kWords).data(), values.data(), kBytes);
      return static_cast<Parameter>(buffer);
    } else {
      return k_;
    }
  }

  // Signed integers are small enough not to overflow.
  template <class T>
  T draw() {
    if constexpr (std::is_unsigned_v<T>) return static_cast<T>(random_());
    const double limit = std::is_integral_v<T> ? 100 : 8;
    return static_cast<T>(std::uniform_real_distribution(-limit, limit)(random_));
  }

  int k_;
  std::mt19937_64 random_;
  std::vector<avx2cuda::test::ReachableVector<std::uint32_t>> buffers_;
  std::vector<std::uint32_t> before_;
  double result_ = 0;
};

template <class Function>
void expect_same_effect(Function* original, Function* port) {
  bool wrote = false;
  for (int k = 0; k < 8; ++k) {
    Call expected(k);
    Call actual(k);
    expected.run(original);
    actual.run(port);
    wrote |= expected.wrote();
    ASSERT_EQ(actual.result(), expected.result()) << "k = " << k;
    const auto wanted = expected.memory();
    const auto got = actual.memory();
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      ASSERT_EQ(got[i], wanted[i])
          << "k = " << k << ", buffer " << i / Call::kWords << ", word " << i % Call::kWords;
    }
  }
  EXPECT_TRUE(wrote);
}

using Constructs = avx2cuda::test::PortTest;
AT_EVERY_WIDTH(Constructs);

}  // namespace

#define KERNEL(linkage, name)                                        \
  extern linkage DECLARE_ORIGINAL(name);                             \
  TEST_P(Constructs, name) { expect_same_effect(name, PORT(name)); } \
  static_assert(true)

KERNEL("C", with_macros);
KERNEL("C", with_dispatch);
KERNEL("C", with_header_tables);
KERNEL("C", with_awkward_comments);

KERNEL("C", with_void_pointers);
KERNEL("C", with_reserved_names);
KERNEL("C", with_initialisers);
KERNEL("C", with_c_library_rules);
KERNEL("C", with_complex);
KERNEL("C", with_switch);
KERNEL("C", with_goto);
KERNEL("C", with_branches_on_masks);
KERNEL("C", with_function_pointers);
KERNEL("C", with_integer_rules);
KERNEL("C", with_bit_fields_and_packing);

KERNEL("C", with_vector_pointers);
KERNEL("C", with_misaligned_vector_pointers);
KERNEL("C", with_unions);
KERNEL("C", with_vector_arrays);
KERNEL("C", with_struct_members);
KERNEL("C", with_out_parameters);
KERNEL("C", with_memcpy);
KERNEL("C", with_stack_arrays);
KERNEL("C", with_stores_read_back);
KERNEL("C", with_punned_vectors);
KERNEL("C", with_float_operators);
KERNEL("C", with_integer_operators);

KERNEL("C++", with_overloads_and_templates);
KERNEL("C++", with_constexpr);
KERNEL("C++", with_references);
KERNEL("C++", with_lambdas);
KERNEL("C++", with_wrapper_classes);
KERNEL("C++", with_standard_helpers);
KERNEL("C++", with_standard_complex);

KERNEL("C++", with_live_struct);
KERNEL("C++", with_live_arrays);
KERNEL("C++", with_live_table);
KERNEL("C++", with_live_union);
KERNEL("C++", with_live_references);
KERNEL("C++", with_live_lambda);
KERNEL("C++", with_kernel_names);
KERNEL("C++", with_arrays_of_structs);
