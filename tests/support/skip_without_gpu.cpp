// Linked into a test program, this makes every case skip where there is no GPU.
#include <avx2cuda/host.h>
#include <gtest/gtest.h>

namespace {

class SkipWithoutGpu : public testing::EmptyTestEventListener {
  void OnTestStart(const testing::TestInfo& /*test*/) override {
    if (avx2cuda_backend_available(AVX2CUDA_BACKEND_CUDA) == 0) GTEST_SKIP() << "no GPU";
  }
};

[[gnu::constructor]] void add_listener() {
  testing::UnitTest::GetInstance()->listeners().Append(new SkipWithoutGpu);
}

}  // namespace
