#include <immintrin.h>

#include <cstdarg>
#include <cstdio>

namespace {
struct Private {};
}  // namespace

void check_private_type(int x) {
  if (x < 0) throw Private{};  // error: host-code private to its file
}

static void log_line(const char* format, ...) {
  static int lines = 0;
  va_list arguments;
  va_start(arguments, format);
  std::printf("%d: ", ++lines);
  std::vprintf(format, arguments);
  va_end(arguments);
}

void check_static(int x) { log_line("%d\n", x); }  // error: host-code 'log_line

__m128 check_registers(__m128 x) {  // error: host-code vector registers
  std::puts("halving");
  return _mm_mul_ps(x, _mm_set1_ps(0.5F));
}
