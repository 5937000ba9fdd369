#include "intrinsics/highway_operations.h"

#define HWY_DISABLE_PCLMUL_AES  // Or AVX2 alone would not select the AVX2 target.
#include <hwy/highway.h>

#include <cstring>

namespace avx2cuda::differential {
namespace highway {
namespace {

using namespace hwy::HWY_NAMESPACE;

// F takes a descriptor, three vectors and a shift count, and returns a vector or a number.
template <class T, std::size_t Bytes, class F>
void run_operation(const Call& call, std::uint8_t* result) {
  const FixedTag<T, Bytes / sizeof(T)> d;
  const auto* operands = reinterpret_cast<const T*>(call.bytes);
  constexpr std::size_t kStride = kVectorBytes / sizeof(T);
  int count = 0;
  std::memcpy(&count, call.bytes + kScalarsAt, sizeof count);
  const auto value = F{}(d, Load(d, operands), Load(d, operands + kStride),
                         Load(d, operands + 2 * kStride), count);
  std::memcpy(result, &value, sizeof value);
}

// The lowest elements of v, each widened to a To, filling a vector as large as d's.
template <class To, class D, class V>
auto promoted(D /*d*/, V v) {
  using Wide = Repartition<To, D>;
  TFromD<D> elements[MaxLanes(D())];
  StoreU(v, D(), elements);
  return PromoteTo(Wide(), LoadU(Rebind<TFromD<D>, Wide>(), elements));
}

template <class D, class V>
std::uint32_t sign_bits(D d, V v) {
  std::uint8_t bytes[8] = {};
  StoreMaskBits(d, Lt(v, Zero(d)), bytes);
  std::uint32_t bits = 0;
  std::memcpy(&bits, bytes, sizeof bits);
  return bits;
}

// clang-format off
#define ONE(bytes, name, immediate, T, ...)                                              \
  {                                                                                      \
    const auto f = [](auto d, auto a, auto b, auto c, int count) {                       \
      (void)d, (void)a, (void)b, (void)c, (void)count;                                   \
      return __VA_ARGS__;                                                                \
    };                                                                                   \
    list.push_back({name, immediate, run_operation<T, bytes, decltype(f)>});             \
  }
#define SHORT(name, T, ...) ONE(16, "_mm_" name, 0, T, __VA_ARGS__)
#define LONG(name, T, ...) ONE(32, "_mm256_" name, 0, T, __VA_ARGS__)
#define BOTH_WITH(name, immediate, T, ...) \
  ONE(16, "_mm_" name, immediate, T, __VA_ARGS__) ONE(32, "_mm256_" name, immediate, T, __VA_ARGS__)
#define BOTH(name, T, ...) BOTH_WITH(name, 0, T, __VA_ARGS__)
#define FLOATS_WITH(name, immediate, ...) \
  BOTH_WITH(name "_ps", immediate, float, __VA_ARGS__) BOTH_WITH(name "_pd", immediate, double, __VA_ARGS__)
#define FLOATS(name, ...) FLOATS_WITH(name, 0, __VA_ARGS__)
#define NARROW(name, ...) BOTH(name "_epi8", int8_t, __VA_ARGS__) BOTH(name "_epi16", int16_t, __VA_ARGS__)
#define NARROW_UNSIGNED(name, ...) BOTH(name "_epu8", uint8_t, __VA_ARGS__) BOTH(name "_epu16", uint16_t, __VA_ARGS__)
#define UP_TO_32(name, ...) NARROW(name, __VA_ARGS__) BOTH(name "_epi32", int32_t, __VA_ARGS__)
#define INTEGERS(name, ...) UP_TO_32(name, __VA_ARGS__) BOTH(name "_epi64", int64_t, __VA_ARGS__)
#define BITWISE(name, ...) \
  FLOATS(name, __VA_ARGS__) SHORT(name "_si128", uint32_t, __VA_ARGS__) LONG(name "_si256", uint32_t, __VA_ARGS__)

std::vector<HighwayOperation> list_operations() {
  std::vector<HighwayOperation> list;
  FLOATS("add", Add(a, b))
  FLOATS("sub", Sub(a, b))
  FLOATS("mul", Mul(a, b))
  FLOATS("div", Div(a, b))
  FLOATS("min", Min(a, b))
  FLOATS("max", Max(a, b))
  FLOATS("sqrt", Sqrt(a))
  FLOATS("fmadd", MulAdd(a, b, c))
  FLOATS("fmsub", MulSub(a, b, c))
  FLOATS("fnmadd", NegMulAdd(a, b, c))
  FLOATS("fnmsub", NegMulSub(a, b, c))
  FLOATS("floor", Floor(a))
  FLOATS("ceil", Ceil(a))
  FLOATS_WITH("round", 8, Round(a))
  FLOATS_WITH("round", 11, Trunc(a))
  BOTH("rcp_ps", float, ApproximateReciprocal(a))
  BOTH("rsqrt_ps", float, ApproximateReciprocalSqrt(a))

  INTEGERS("add", Add(a, b))
  INTEGERS("sub", Sub(a, b))
  NARROW("adds", SaturatedAdd(a, b))
  NARROW("subs", SaturatedSub(a, b))
  NARROW_UNSIGNED("adds", SaturatedAdd(a, b))
  NARROW_UNSIGNED("subs", SaturatedSub(a, b))
  NARROW_UNSIGNED("avg", AverageRound(a, b))
  UP_TO_32("abs", Abs(a))
  UP_TO_32("min", Min(a, b))
  UP_TO_32("max", Max(a, b))
  NARROW_UNSIGNED("min", Min(a, b))
  NARROW_UNSIGNED("max", Max(a, b))
  BOTH("min_epu32", uint32_t, Min(a, b))
  BOTH("max_epu32", uint32_t, Max(a, b))
  BOTH("mullo_epi16", int16_t, Mul(a, b))
  BOTH("mullo_epi32", int32_t, Mul(a, b))
  BOTH("mulhi_epi16", int16_t, MulHigh(a, b))
  BOTH("mulhi_epu16", uint16_t, MulHigh(a, b))
  BOTH("mulhrs_epi16", int16_t, MulFixedPoint15(a, b))
  BOTH("mul_epi32", int32_t, MulEven(a, b))
  BOTH("mul_epu32", uint32_t, MulEven(a, b))
  BOTH("sad_epu8", uint8_t, SumsOf8(Or(SaturatedSub(a, b), SaturatedSub(b, a))))
  BOTH("slli_epi16", uint16_t, ShiftLeftSame(a, count))
  BOTH("slli_epi32", uint32_t, ShiftLeftSame(a, count))
  BOTH("slli_epi64", uint64_t, ShiftLeftSame(a, count))
  BOTH("srli_epi16", uint16_t, ShiftRightSame(a, count))
  BOTH("srli_epi32", uint32_t, ShiftRightSame(a, count))
  BOTH("srli_epi64", uint64_t, ShiftRightSame(a, count))
  BOTH("srai_epi16", int16_t, ShiftRightSame(a, count))
  BOTH("srai_epi32", int32_t, ShiftRightSame(a, count))
  BOTH("sllv_epi32", uint32_t, Shl(a, b))
  BOTH("sllv_epi64", uint64_t, Shl(a, b))
  BOTH("srlv_epi32", uint32_t, Shr(a, b))
  BOTH("srlv_epi64", uint64_t, Shr(a, b))
  BOTH("srav_epi32", int32_t, Shr(a, b))

  BITWISE("and", And(a, b))
  BITWISE("andnot", AndNot(a, b))
  BITWISE("or", Or(a, b))
  BITWISE("xor", Xor(a, b))
  INTEGERS("cmpeq", VecFromMask(d, Eq(a, b)))
  INTEGERS("cmpgt", VecFromMask(d, Gt(a, b)))
  FLOATS_WITH("cmp", _CMP_EQ_OQ, VecFromMask(d, Eq(a, b)))
  FLOATS_WITH("cmp", _CMP_LT_OQ, VecFromMask(d, Lt(a, b)))
  FLOATS_WITH("cmp", _CMP_LE_OQ, VecFromMask(d, Le(a, b)))
  FLOATS_WITH("cmp", _CMP_GT_OQ, VecFromMask(d, Gt(a, b)))
  FLOATS_WITH("cmp", _CMP_GE_OQ, VecFromMask(d, Ge(a, b)))
  FLOATS_WITH("cmp", _CMP_UNORD_Q, VecFromMask(d, Or(IsNaN(a), IsNaN(b))))
  BOTH("blendv_epi8", int8_t, IfNegativeThenElse(c, b, a))
  BOTH("blendv_ps", int32_t, IfNegativeThenElse(c, b, a))
  BOTH("blendv_pd", int64_t, IfNegativeThenElse(c, b, a))
  BOTH("movemask_epi8", int8_t, sign_bits(d, a))
  BOTH("movemask_ps", int32_t, sign_bits(d, a))
  BOTH("movemask_pd", int64_t, sign_bits(d, a))

  INTEGERS("unpacklo", InterleaveLower(d, a, b))
  INTEGERS("unpackhi", InterleaveUpper(d, a, b))
  FLOATS("unpacklo", InterleaveLower(d, a, b))
  FLOATS("unpackhi", InterleaveUpper(d, a, b))
  BOTH("shuffle_epi8", uint8_t, TableLookupBytesOr0(a, b))
  BOTH_WITH("shuffle_epi32", 0x39, uint32_t, Shuffle0321(a))
  BOTH_WITH("shuffle_epi32", 0x4e, uint32_t, Shuffle1032(a))
  BOTH_WITH("shuffle_epi32", 0xff, uint32_t, Broadcast<3>(a))
  BOTH_WITH("permute_ps", 0x1b, float, Shuffle0123(a))
  BOTH_WITH("permute_ps", 0xb1, float, Shuffle2301(a))
  BOTH("moveldup_ps", float, DupEven(a))
  BOTH("movehdup_ps", float, DupOdd(a))
  BOTH("movedup_pd", double, DupEven(a))
  BOTH_WITH("alignr_epi8", 5, uint8_t, CombineShiftRightBytes<5>(d, a, b))
  ONE(16, "_mm_slli_si128", 5, uint8_t, ShiftLeftBytes<5>(d, a))
  ONE(16, "_mm_srli_si128", 5, uint8_t, ShiftRightBytes<5>(d, a))
  ONE(32, "_mm256_slli_si256", 5, uint8_t, ShiftLeftBytes<5>(d, a))
  ONE(32, "_mm256_srli_si256", 5, uint8_t, ShiftRightBytes<5>(d, a))
  ONE(32, "_mm256_blend_ps", 0xaa, float, OddEven(b, a))
  ONE(32, "_mm256_blend_epi32", 0x55, int32_t, OddEven(a, b))
  ONE(32, "_mm256_permute2f128_ps", 0x20, float, ConcatLowerLower(d, b, a))
  ONE(32, "_mm256_permute2f128_pd", 0x31, double, ConcatUpperUpper(d, b, a))
  ONE(32, "_mm256_permute2x128_si256", 0x21, int32_t, ConcatLowerUpper(d, b, a))
  ONE(32, "_mm256_permute4x64_epi64", 0x1b, int64_t, Reverse(d, a))
  ONE(32, "_mm256_extracti128_si256", 1, int32_t, UpperHalf(Half<decltype(d)>(), a))
  LONG("permutevar8x32_epi32", int32_t, TableLookupLanes(a, IndicesFromVec(d, And(b, Set(d, 7)))))

  BOTH("cvtepi32_ps", int32_t, ConvertTo(Rebind<float, decltype(d)>(), a))
  BOTH("cvtepi32_pd", int32_t, promoted<double>(d, a))
  BOTH("cvtps_pd", float, promoted<double>(d, a))
  LONG("cvtpd_ps", double, DemoteTo(Rebind<float, decltype(d)>(), a))
  BOTH("cvtepi8_epi16", int8_t, promoted<int16_t>(d, a))
  BOTH("cvtepi8_epi32", int8_t, promoted<int32_t>(d, a))
  BOTH("cvtepi16_epi32", int16_t, promoted<int32_t>(d, a))
  BOTH("cvtepi32_epi64", int32_t, promoted<int64_t>(d, a))
  BOTH("cvtepu8_epi16", uint8_t, promoted<uint16_t>(d, a))
  BOTH("cvtepu8_epi32", uint8_t, promoted<uint32_t>(d, a))
  BOTH("cvtepu16_epi32", uint16_t, promoted<uint32_t>(d, a))
  BOTH("cvtepu32_epi64", uint32_t, promoted<uint64_t>(d, a))
  SHORT("packs_epi16", int16_t, DemoteTo(Full128<int8_t>(), Combine(Twice<decltype(d)>(), b, a)))
  SHORT("packus_epi16", int16_t, DemoteTo(Full128<uint8_t>(), Combine(Twice<decltype(d)>(), b, a)))
  SHORT("packs_epi32", int32_t, DemoteTo(Full128<int16_t>(), Combine(Twice<decltype(d)>(), b, a)))
  SHORT("packus_epi32", int32_t, DemoteTo(Full128<uint16_t>(), Combine(Twice<decltype(d)>(), b, a)))
  return list;
}
// clang-format on

}  // namespace
}  // namespace highway

std::vector<HighwayOperation> highway_operations() { return highway::list_operations(); }

}  // namespace avx2cuda::differential
