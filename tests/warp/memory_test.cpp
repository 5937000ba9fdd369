// Loads and stores: at any address, in order within a group, and on a lane's own variables.
#include "warp/launch.h"

namespace avx2cuda::test {
namespace {

SUITE_AT_EVERY_WIDTH(Memory);

constexpr int kCopySlot = 128;

// The group's number gives the two offsets, so the groups of a warp take different paths.
template <class G>
AVX2CUDA_DEVICE void copy_at_offsets(int group, const std::uint8_t* in, std::uint8_t* out) {
  const std::uint8_t* from = in + group % 17;
  std::uint8_t* to = out + kCopySlot * group + group / 17;
  mm256_storeu_ps(to, mm256_loadu_ps<G>(from));
  mm_storeu_si128(to + 48, mm_loadu_si128<G>(from));
  mm_store_sd(to + 80, mm_load_sd<G>(from));
  store_unaligned<G>(to + 96, load_unaligned<float, G>(from));
}

TYPED_TEST(Memory, IsCopiedBetweenAnyTwoAddressesAndNoFurther) {
  constexpr int kGroups = 17 * 17;
  const Buffer<std::uint8_t> in(counting<std::uint8_t>(48));
  std::vector<std::uint8_t> expected(kCopySlot * kGroups, 0xee);
  const Buffer<std::uint8_t> out(expected);
  for (int group = 0; group < kGroups; ++group) {
    for (const auto& [at, bytes] : {std::pair{0, 32}, {48, 16}, {80, 8}, {96, 4}}) {
      std::copy_n(in.data() + group % 17, bytes, &expected[kCopySlot * group + group / 17 + at]);
    }
  }
  launch<TypeParam, copy_at_offsets<TypeParam>>(kGroups, in.data(), out.data());
  EXPECT_EQ(out.values(), expected);
}

template <class G>
AVX2CUDA_DEVICE void copy_words(int group, const int* in, int* out) {
  mm256_storeu_si256(out + 9 * group, mm256_loadu_si256<G>(in + group / 4));
}

TYPED_TEST(Memory, IsCopiedBetweenAnyTwoWordsByAGroupThatPromisesThem) {
  using G = Group<TypeParam::lanes, Math::Precise, 4>;
  constexpr int kGroups = 16;
  const Buffer<int> in(counting<int>(11));
  const Buffer<int> out(9 * kGroups);
  std::vector<int> expected = out.values();
  for (int group = 0; group < kGroups; ++group)
    std::copy_n(in.data() + group / 4, 8, &expected[9 * group]);
  launch<G, copy_words<G>>(kGroups, in.data(), out.data());
  EXPECT_EQ(out.values(), expected);
}

// Every access here depends on one that another lane made just before it.
template <class G>
AVX2CUDA_DEVICE void overlap_accesses(int group, int* data) {
  int* own = data + 10 * group;
  mm256_storeu_si256(own + 1, mm256_loadu_si256<G>(own));
  store_scalar<G>(own + 9, own[9] + own[8]);
  mm256_storeu_si256(own, mm256_loadu_si256<G>(own + 2));
}

TYPED_TEST(Memory, IsAccessedInProgramOrder) {
  constexpr int kGroups = 40;
  const Buffer<int> data(counting<int>(10 * kGroups));
  // With this promise, eight lanes load through inline PTX, which must keep its place too.
  using G = Group<TypeParam::lanes, Math::Precise, 4>;
  launch<G, overlap_accesses<G>>(kGroups, data.data());
  std::vector<int> expected;
  for (int n = 0; n < 10 * kGroups; n += 10) {
    const int sum = 2 * n + 18;
    expected.insert(expected.end(),
                    {n + 2, n + 3, n + 4, n + 5, n + 6, n + 7, n + 8, sum, n + 8, sum});
  }
  EXPECT_EQ(data.values(), expected);
}

// Each lane reports its own copy of the array.
template <class G>
AVX2CUDA_DEVICE void use_local_array(int /*group*/, const int* in, int shift, int* copies) {
  int local[24] = {};
  const m256i<G> v = mm256_loadu_si256<G>(in);
  mm256_storeu_si256(local + shift, v);
  mm256_maskstore_epi32(local + 10, mm256_setr_epi32<G>(0, -1, 0, 0, 0, 0, -1, 0), v);
  mm_storeh_pi(local + 18, mm_loadu_ps<G>(local + 2));
  mm_storeu_si128(local + 20, mm_i32gather_epi32<4>(local, mm_setr_epi32<G>(16, 1, 8, 11)));
  store_scalar<G>(&local[0], local[0] + 100);
  for (int i = 0; i < 24; ++i) copies[24 * G::lane() + i] = local[i];
}

TYPED_TEST(Memory, OfALocalArrayIsWholeInEveryLane) {
  const Buffer<int> in(counting<int>(8));
  const Buffer<int> copies(24 * TypeParam::lanes);
  launch<TypeParam, use_local_array<TypeParam>>(1, in.data(), 1, copies.data());
  std::vector<int> expected;
  for (int lane = 0; lane < TypeParam::lanes; ++lane) {
    expected.insert(expected.end(),
                    {100, 1, 2, 3, 4, 5, 6, 7, 8, 0, 0, 2, 0, 0, 0, 0, 7, 0, 4, 5, 7, 1, 8, 2});
  }
  EXPECT_EQ(copies.values(), expected);
}

static_assert(sizeof(Stored<float, 256>) == 32 && alignof(Stored<float, 256>) == 32);
static_assert(sizeof(Stored<double, 128>) == 16 && alignof(Stored<double, 128>) == 16);

template <class G>
AVX2CUDA_DEVICE void reverse_stored(int /*group*/, Stored<double, 256>* vectors) {
  const Stored<double, 256> own = to_stored(load_aligned_vector<double, 256, G>(vectors));
  const double* e = own.elements;
  store_aligned_vector(vectors + 1, mm256_set_pd<G>(e[0], e[1], e[2], e[3]));
}

TYPED_TEST(Memory, HoldsAStoredVectorInX86Layout) {
  const Buffer<double> data(counting<double>(8));
  launch<TypeParam, reverse_stored<TypeParam>>(1,
                                               reinterpret_cast<Stored<double, 256>*>(data.data()));
  EXPECT_EQ(data.values(), (std::vector<double>{1, 2, 3, 4, 4, 3, 2, 1}));
}

}  // namespace
}  // namespace avx2cuda::test
