#include "companions.h"

#include <immintrin.h>

void use_macros(const float* in, float* out) {
  __m128 r0 = _mm_loadu_ps(in), r1 = _mm_loadu_ps(in + 4);
  __m128 r2 = _mm_loadu_ps(in + 8), r3 = _mm_loadu_ps(in + 12);
  _MM_TRANSPOSE4_PS(r0, r1, r2, r3);
  _mm_storeu_ps(out, r0);
  _mm_storeu_ps(out + 4, r1);
  _mm_storeu_ps(out + 8, r2);
  _mm_storeu_ps(out + 12, _mm_shuffle_ps(r3, r0, _MM_SHUFFLE(0, 3, 1, 2)));
  const __m128d pairs = _mm_shuffle_pd(_mm_castps_pd(r1), _mm_castps_pd(r3), _MM_SHUFFLE2(0, 1));
  _mm_storeu_ps(out + 16, _mm_castpd_ps(pairs));
  _mm_storeu_ps(out + 20, _mm_insert_ps(r0, r3, _MM_MK_INSERTPS_NDX(2, 1, 8)));
  _mm_storeu_ps(out + 24, _MM_PICK_OUT_PS(r2, 3));
  _mm_prefetch((const char*)in, _MM_HINT_T0);
  _mm_storeu_ps(out + 28, _mm_round_ps(r3, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC));
  _MM_EXTRACT_FLOAT(out[31], r1, 2);
}

void use_half_vectors(const float* in, float* out) {
  for (int i = 0; i < 8; ++i) {
    __m128 v = _mm_loadl_pi(_mm_setzero_ps(), (const __m64*)(in + i));
    v = _mm_loadh_pi(v, (const __m64*)in + (7 - i));
    _mm_storeh_pi((__m64*)(out + 4 * i), v);
    _mm_storel_pi((__m64*)out + 2 * i + 1, v);
  }
}

void use_builtins(const unsigned long long* in, unsigned long long* out, int count) {
  for (int i = 0; i < count; ++i) {
    const unsigned long long x = in[i];
    const unsigned low = (unsigned)x;
    const unsigned turn = (unsigned)(x >> 40);
    unsigned long long* to = out + kBuiltinResults * i;
    to[0] = __builtin_popcount(low);
    to[1] = __builtin_popcountl(x);
    to[2] = __builtin_popcountll(x);
    to[3] = __builtin_parity(low);
    to[4] = __builtin_parityll(x);
    to[5] = low != 0 ? __builtin_clz(low) : -1;
    to[6] = x != 0 ? __builtin_clzl(x) : -1;
    to[7] = x != 0 ? __builtin_clzll(x) : -1;
    to[8] = low != 0 ? __builtin_ctz(low) : -1;
    to[9] = x != 0 ? __builtin_ctzl(x) : -1;
    to[10] = x != 0 ? __builtin_ctzll(x) : -1;
    to[11] = __builtin_clzs((unsigned short)(low | 1));
    to[12] = __builtin_ctzs((unsigned short)(low | 0x8000));
    to[13] = __builtin_ffs((int)low);
    to[14] = __builtin_ffsll((long long)x);
    to[15] = __builtin_bswap16((unsigned short)x);
    to[16] = __builtin_bswap32(low);
    to[17] = __builtin_bswap64(x);
    to[18] = __builtin_bitreverse8((unsigned char)x);
    to[19] = __builtin_bitreverse16((unsigned short)x);
    to[20] = __builtin_bitreverse32(low);
    to[21] = __builtin_bitreverse64(x);
    to[22] = __builtin_rotateleft8((unsigned char)x, (unsigned char)turn);
    to[23] = __builtin_rotateright16((unsigned short)x, (unsigned short)turn);
    to[24] = __builtin_rotateleft32(low, turn);
    to[25] = __builtin_rotateright64(x, turn);
    to[26] = __builtin_ia32_crc32qi(low, (unsigned char)turn);
    to[27] = __builtin_ia32_crc32di(low, x);
    to[28] = __builtin_ia32_pdep_si(turn, low);
    to[29] = __builtin_ia32_pext_di(x * x, x);
    to[30] = __builtin_ia32_bzhi_si(low, turn);
    to[31] = __builtin_ia32_tzcnt_u32(low) + _mm_popcnt_u32(turn);
  }
}
