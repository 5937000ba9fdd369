// What a group promises: its own shuffles and votes, whatever the rest of its warp does.
#include <immintrin.h>

#include "warp/launch.h"

namespace avx2cuda::test {
namespace {

SUITE_AT_EVERY_WIDTH(Groups);

// More than a block, and a last warp that is not full.
constexpr int kManyGroups = 131;

template <class G>
AVX2CUDA_DEVICE void vote_and_shuffle(int group, Word* votes, Word* received) {
  const int thread = group * G::lanes + G::lane();
  votes[thread] = G::ballot((group >> G::lane() & 1) != 0);
  received[thread] = G::shuffle(thread, G::lane() + 1);
}

TYPED_TEST(Groups, SeeOnlyTheirOwnLanes) {
  constexpr int kLanes = TypeParam::lanes;
  const Buffer<Word> votes(kManyGroups * kLanes);
  const Buffer<Word> received(kManyGroups * kLanes);
  launch<TypeParam, vote_and_shuffle<TypeParam>>(kManyGroups, votes.data(), received.data());
  for (Word thread = 0; thread < kManyGroups * kLanes; ++thread) {
    const Word group = thread / kLanes;
    ASSERT_EQ(votes.data()[thread], group % (1U << kLanes)) << thread;
    ASSERT_EQ(received.data()[thread], group * kLanes + (thread + 1) % kLanes) << thread;
  }
}

// Neighbouring groups leave at once, or loop for different times through different shuffles.
template <class G>
AVX2CUDA_DEVICE void diverge(int group, float* data) {
  if (group % 5 == 4) return;
  float* own = data + 4 * group;
  m128<G> v = mm_loadu_ps<G>(own);
  while (mm_movemask_ps(mm_cmplt_ps(v, mm_set1_ps<G>(3000))) != 0) {
    if (group % 2 == 0) {
      v = mm_add_ps(v, mm_shuffle_ps<mm_shuffle(0, 3, 2, 1)>(v, v));
    } else {
      mm_storeu_ps(own, mm_hadd_ps(v, v));
      v = mm_add_ps(v, mm_set1_ps<G>(own[group % 3]));
    }
  }
  mm_storeu_ps(own, v);
}

void diverge_on_x86(int group, float* data) {
  if (group % 5 == 4) return;
  float* own = data + 4 * group;
  __m128 v = _mm_loadu_ps(own);
  while (_mm_movemask_ps(_mm_cmplt_ps(v, _mm_set1_ps(3000))) != 0) {
    if (group % 2 == 0) {
      v = _mm_add_ps(v, _mm_shuffle_ps(v, v, _MM_SHUFFLE(0, 3, 2, 1)));
    } else {
      _mm_storeu_ps(own, _mm_add_ps(_mm_shuffle_ps(v, v, 0x88), _mm_shuffle_ps(v, v, 0xdd)));
      v = _mm_add_ps(v, _mm_set1_ps(own[group % 3]));
    }
  }
  _mm_storeu_ps(own, v);
}

TYPED_TEST(Groups, OfOneWarpMayDiverge) {
  std::vector<float> expected = counting<float>(4 * kManyGroups);
  const Buffer<float> data(expected);
  for (int group = 0; group < kManyGroups; ++group) diverge_on_x86(group, expected.data());
  launch<TypeParam, diverge<TypeParam>>(kManyGroups, data.data());
  EXPECT_EQ(data.values(), expected);
}

static_assert(mm_shuffle(3, 1, 0, 2) == _MM_SHUFFLE(3, 1, 0, 2));
static_assert(mm_shuffle2(1, 0) == _MM_SHUFFLE2(1, 0));
static_assert(mm_mk_insertps_ndx(2, 1, 9) == _MM_MK_INSERTPS_NDX(2, 1, 9));
static_assert(kCmpEq == _CMP_EQ_OQ && kCmpLt == _CMP_LT_OS && kCmpLe == _CMP_LE_OS &&
              kCmpUnord == _CMP_UNORD_Q && kCmpNeq == _CMP_NEQ_UQ && kCmpNlt == _CMP_NLT_US &&
              kCmpNle == _CMP_NLE_US && kCmpOrd == _CMP_ORD_Q && kCmpEqOrUnord == _CMP_EQ_UQ &&
              kCmpNge == _CMP_NGE_US && kCmpNgt == _CMP_NGT_US && kCmpFalse == _CMP_FALSE_OQ &&
              kCmpLtOrGt == _CMP_NEQ_OQ && kCmpGe == _CMP_GE_OS && kCmpGt == _CMP_GT_OS &&
              kCmpTrue == _CMP_TRUE_UQ);

template <class G>
AVX2CUDA_DEVICE void use_helpers(int /*group*/, float* data) {
  m128<G> rows[4];
  for (int r = 0; r < 4; ++r) rows[r] = mm_load_ps<G>(data + 4 * r);
  mm_transpose4_ps(rows[0], rows[1], rows[2], rows[3]);
  for (int r = 0; r < 4; ++r) mm_store_ps(data + 4 * r, rows[r]);
  mm_store_ps(data + 16, mm_pick_out_ps<2>(rows[1]));
  store_scalar<G>(data + 20, mm_extract_float<3>(rows[2]));
}

TYPED_TEST(Groups, HaveTheHelperMacrosAsFunctions) {
  const Buffer<float> data(counting<float>(21));
  launch<TypeParam, use_helpers<TypeParam>>(1, data.data());
  EXPECT_EQ(data.values(), (std::vector<float>{1,  5, 9, 13, 2,  6,  10, 14, 3, 7, 11,
                                               15, 4, 8, 12, 16, 10, 0,  0,  0, 15}));
}

// Each group rewrites the element that it is named after, as a byte, a short and a 64-bit integer.
template <class G>
AVX2CUDA_DEVICE void move_elements(int group, const std::uint8_t* in, std::uint8_t* out) {
  const m256i<G> v = mm256_loadu_si256<G>(in);
  mm256_storeu_si256(out + 96 * group,
                     insert<std::uint8_t>(v, group, extract<std::uint8_t>(v, group + 5)));
  mm256_storeu_si256(out + 96 * group + 32,
                     insert<std::int16_t>(v, group, extract<std::int16_t>(v, group + 5)));
  mm256_storeu_si256(out + 96 * group + 64,
                     insert<std::int64_t>(v, group, extract<std::int64_t>(v, group + 5)));
}

TYPED_TEST(Groups, InsertAndExtractAtAnIndexThatWraps) {
  const std::vector<std::uint8_t> bytes = counting<std::uint8_t>(32);
  const Buffer<std::uint8_t> in(bytes);
  const Buffer<std::uint8_t> out(96 * 32);
  launch<TypeParam, move_elements<TypeParam>>(32, in.data(), out.data());
  std::vector<std::uint8_t> expected;
  for (int group = 0; group < 32; ++group) {
    for (const int size : {1, 2, 8}) {
      const auto vector = expected.insert(expected.end(), bytes.begin(), bytes.end());
      std::copy_n(bytes.begin() + (group + 5) * size % 32, size, vector + group * size % 32);
    }
  }
  EXPECT_EQ(out.values(), expected);
}

}  // namespace
}  // namespace avx2cuda::test
