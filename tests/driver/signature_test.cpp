// Arguments and results of every kind pass between the generated header and the port.
#include <avx2cuda/host.h>
#include <gmock/gmock.h>

#include "c_signatures.h"
#include "cxx_signatures.h"
#include "signatures/in_c.h"
#include "signatures/in_cxx.h"

namespace {

using testing::ElementsAre;
using testing::ElementsAreArray;

TEST(Signature, RecordsInRegisters) {
  const Floats floats = sig_floats_l2({1, 2, 3}, 10);
  EXPECT_THAT((std::array{floats.x, floats.y, floats.z}), ElementsAre(30, 1, 2));
  const Mixed mixed = sig_mixed_l2({-5, 1.5F, 10});
  EXPECT_THAT(mixed, testing::FieldsAre(-4, 3, 8.5));
  EXPECT_EQ(sig_union_l2({2.5F}), sig_union({2.5F}));
}

TEST(Signature, RecordsOnTheStack) {
  const Large large{{1, 2, 3, 4, 5}};
  EXPECT_THAT(sig_large_l2(10, large, 20).values,
              ElementsAreArray(sig_large(10, large, 20).values));
  EXPECT_EQ(int{sig_packed_l2({3, 1000}).value}, 1003);
  EXPECT_EQ(sig_spilled_l2(1, 2, 3, 4, 5, 6, {2, 0, 0.25}, 7),
            sig_spilled(1, 2, 3, 4, 5, 6, {2, 0, 0.25}, 7));
}

TEST(Signature, ComplexNumbers) {
  const std::complex<float> a(1, 2);
  const std::complex<double> b(10, 20);
  EXPECT_EQ(std::complex<float>(sig_complex_l2(a.__rep(), b.__rep())), std::complex<float>(11, 22));
  EXPECT_EQ(sig_conjugate_l2(a), sig_conjugate(a));
}

TEST(Signature, NarrowIntegersAndEnumerations) {
  EXPECT_EQ(sig_narrow_l2(true, -3, 65535, kBackward), sig_narrow(true, -3, 65535, kBackward));
}

TEST(Signature, PointersAndReferences) {
  const int rows[2][3] = {{2, 2, 3}, {4, 5, 6}};
  EXPECT_EQ(sig_rows_l2(rows, 10, 1), 61);
  EXPECT_EQ(sig_middle_l2(rows[0]), &rows[0][2]);
  int out = 0;
  sig_references_l2(4, out);
  EXPECT_EQ(out, 12);
  EXPECT_EQ(sig_block_l2({{1, 2, 3}}, {10, 0, 100}), 310);
}

TEST(Signature, AsyncPutsTheResultBeforeTheStream) {
  auto* result = static_cast<Mixed*>(avx2cuda_alloc(sizeof(Mixed)));
  ASSERT_EQ(sig_mixed_l2_async({1, 2, 3}, result, nullptr), AVX2CUDA_SUCCESS);
  ASSERT_EQ(avx2cuda_synchronize(nullptr), AVX2CUDA_SUCCESS);
  EXPECT_THAT(*result, testing::FieldsAre(2, 4, 1));
  ASSERT_EQ(sig::sig_overload_l2_async(5.0F, &result->scale, nullptr), AVX2CUDA_SUCCESS);
  ASSERT_EQ(avx2cuda_synchronize(nullptr), AVX2CUDA_SUCCESS);
  EXPECT_EQ(result->scale, 2.5F);
  avx2cuda_free(result);
}

TEST(Signature, BatchPutsTheResultsBeforeTheCount) {
  const int items[] = {1, 2, 3, 4, 10, 20, 30, 40};
  int results[3] = {};
  sig_sum4_l2_batch(items, 2, results, 2);
  EXPECT_THAT(results, ElementsAre(20, 200, 0));
}

TEST(Signature, OverloadsKeepTheirNamespaceAndDefaults) {
  EXPECT_EQ(sig::sig_overload_l2(5), sig::sig_overload(5));
  EXPECT_EQ(sig::v1::sig_overload_l2(5, sig::Mode::Add), 6);
  EXPECT_EQ(sig::sig_overload_l2(5.0F), 2.5F);
  EXPECT_EQ(sig_unmangled_l2(1), sig_unmangled(1));
}

TEST(Signature, MemberFunctionsTakeTheObjectFirst) {
  sig::Filter filter;
  sig::sig_set_l2(filter, 40);
  EXPECT_EQ(filter.bias, 40);
  EXPECT_EQ(sig::sig_apply_l2(filter, 2), 42);
  EXPECT_EQ(sig::sig_apply_l2(&filter, 3), 43);
  EXPECT_EQ(sig::sig_limit_l2(), sig::Filter::sig_limit());
}

TEST(Signature, TemplateInstancesStayTemplates) {
  EXPECT_EQ(shifted_l2<3>(1), 8);
  EXPECT_EQ(shifted_l2<5>(1), 32);
  const float number = 1.5F;
  const short integer = -2;
  EXPECT_EQ(first_l2<float>(&number), number);
  EXPECT_EQ(first_l2(&integer), integer);
}

TEST(Signature, TheCallerSuppliesATypeThatNoHeaderHas) {
  struct Hidden {
    int a, b;
  };
  EXPECT_EQ(sig_hidden_l2(Hidden{7, 2}), 5);

  struct Span {
    short low, high;
  };
  const Span limit{0, 100};
  EXPECT_EQ(sig_span_l2(Span{2, 7}, &limit), 105);
}

}  // namespace
