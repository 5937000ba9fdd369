// A library that was built with --checked finds differences and stale mirrors, and nothing else.
#include <avx2cuda/host.h>
#include <gmock/gmock.h>
#include <sys/mman.h>
#include <unistd.h>

#include <numeric>

#include "checked_ports.h"
#include "kernels.h"
#include "support/port_test.h"

namespace avx2cuda::test {
namespace {

using Floats = std::vector<float>;
using testing::HasSubstr;

constexpr int kCount = 3001;
constexpr std::size_t kBytes = kCount * sizeof(float);

class Checked : public PortTest {
 protected:
  struct Error {
    avx2cuda_status status;
    std::string argument;
    std::string cause;
  };

  void SetUp() override {
    std::iota(values_.begin(), values_.end(), 1.0F);
    avx2cuda_set_error_handler(
        [](const avx2cuda_error* error, void* list) {
          static_cast<std::vector<Error>*>(list)->push_back(
              {error->status, error->argument, error->cause});
        },
        &errors_);
    testing::internal::CaptureStderr();
  }

  void TearDown() override {
    avx2cuda_set_error_handler(nullptr, nullptr);
    EXPECT_EQ(testing::internal::GetCapturedStderr(), warnings_);
    for (const Error& error : errors_) ADD_FAILURE() << error.argument << ": " << error.cause;
  }

  void expect_error(avx2cuda_status status, const std::string& argument, const std::string& cause) {
    ASSERT_EQ(errors_.size(), 1);
    EXPECT_EQ(errors_[0].status, status);
    EXPECT_EQ(errors_[0].argument, argument);
    EXPECT_THAT(errors_[0].cause, HasSubstr(cause));
    errors_.clear();
  }

  Floats values_ = Floats(kCount);
  std::vector<Error> errors_;
  std::string warnings_;
};

TEST_P(Checked, EachKindOfMemoryIsChangedOnce) {
  void* shared = mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  void* device = avx2cuda_device_alloc(kBytes);
  void* pinned = avx2cuda_alloc(kBytes);
  Floats plain(kCount);
  for (void* memory : {static_cast<void*>(plain.data()), shared, device, pinned}) {
    avx2cuda_copy(memory, values_.data(), kBytes);
    PORT(amplify)(static_cast<float*>(memory), static_cast<float*>(memory), kCount);
    Floats found(kCount);
    avx2cuda_copy(found.data(), memory, kBytes);
    EXPECT_EQ(found.back(), 2 * kCount);
  }
  munmap(shared, kBytes);
  avx2cuda_device_free(device);
  avx2cuda_free(pinned);
}

TEST_P(Checked, OutputAndCountsAreNotRepeated) {
  std::FILE* log = std::tmpfile();
  calls = 0;
  for (const int call : {1, 2}) {
    Summary summary{};
    EXPECT_EQ(PORT(log_and_count)(values_.data(), kCount, log, &summary), call);
    EXPECT_EQ(2 * summary.copy[0], values_[0]);
    std::free(summary.copy);
  }
  EXPECT_THROW(PORT(log_and_count)(values_.data(), -1, log, nullptr), std::length_error);
  char text[64] = {};
  EXPECT_GT(pread(fileno(log), text, sizeof text - 1, 0), 0);
  EXPECT_STREQ(text, "call 1\ncall 2\n");
  EXPECT_EQ(calls, 2);
  std::fclose(log);
}

TEST_P(Checked, InputIsLeftToThePort) {
  int ends[2];
  ASSERT_EQ(pipe(ends), 0);
  ASSERT_EQ(write(ends[1], "xy", 2), 2);
  EXPECT_EQ(PORT(add_input)(values_.data(), ends[0]), 'x');
  warnings_ =
      "avx2cuda: warning: add_input: --checked cannot compare a call, since the original needs "
      "the result of system call 0\n";
  for (const int end : ends) close(end);
}

TEST_P(Checked, AFalsePromiseIsADifference) {
  std::vector<unsigned> cells(8);
  std::vector<int> picks(kCount);
  std::iota(picks.rbegin(), picks.rend(), 0);
  PORT(stir)(cells.data(), picks.data(), 8, Step());
  std::free(PORT(new_stirred)(picks.data(), 8));
  EXPECT_TRUE(errors_.empty());
  std::ranges::fill(picks, 5);
  PORT(stir)(cells.data(), picks.data(), kCount, Step());
  expect_error(AVX2CUDA_ERROR_DIFFERENT, "cells", "the port differs from the original in byte 2");
  EXPECT_EQ(PORT(new_stirred)(picks.data(), kCount), nullptr);
  expect_error(AVX2CUDA_ERROR_DIFFERENT, "", "of a block that it allocates");
}

TEST_P(Checked, AStaleMirrorIsFoundWhereItIsRead) {
  Floats out(kCount);
  avx2cuda_mirror(values_.data(), kBytes);
  values_[100] = -1;
  PORT(amplify)(out.data(), values_.data(), 100);
  EXPECT_TRUE(errors_.empty());
  PORT(amplify)(out.data(), values_.data(), kCount);
  expect_error(AVX2CUDA_ERROR_STALE_MIRROR, "in", "changed byte 40");
  avx2cuda_update_device(&values_[100], sizeof(float));
  PORT(amplify)(out.data(), values_.data(), kCount);
  EXPECT_EQ(out[100], -2);
  avx2cuda_unmirror(values_.data());
}

TEST_P(Checked, AMirrorThatPortsWriteIsStaleOnlyIfTheHostDoesToo) {
  avx2cuda_mirror(values_.data(), kBytes);
  for (int call = 0; call < 2; ++call) PORT(amplify)(values_.data(), values_.data(), kCount);
  avx2cuda_update_host(values_.data(), kBytes);
  EXPECT_EQ(values_[0], 4);
  PORT(amplify)(values_.data(), values_.data(), kCount);
  EXPECT_TRUE(errors_.empty());
  values_[0] = 4;
  PORT(amplify)(values_.data(), values_.data(), kCount);
  expect_error(AVX2CUDA_ERROR_STALE_MIRROR, "out", "is stale");
  avx2cuda_unmirror(values_.data());
}

AT_EVERY_WIDTH(Checked);

}  // namespace
}  // namespace avx2cuda::test
