// Runs the programs that `--emit` wrote during the build. They are embedded, so that this test can
// be copied to a GPU machine alone.
#include <gmock/gmock.h>

#include "support/workspace.h"

#define AVX2CUDA_EMBED(name, path)                                                                \
  __asm__(".pushsection .rodata\n" #name ":\n.incbin \"" path "\"\n" #name "_end:\n.popsection"); \
  extern "C" const char name[], name##_end[]

AVX2CUDA_EMBED(verify_program, VERIFY_PROGRAM);
AVX2CUDA_EMBED(tune_program, TUNE_PROGRAM);

namespace avx2cuda::test {
namespace {

using testing::ContainsRegex;

Outcome run_embedded(const char* begin, const char* end) {
  const Workspace folder;
  folder.write("program", {begin, end});
  std::filesystem::permissions(folder.path("program"), std::filesystem::perms::owner_all);
  return folder.run({"./program"});
}

bool found_no_gpu(const Outcome& run) {
  return run.status == 2 && run.out.empty() && run.err.starts_with("avx2cuda: error: ") &&
         !std::filesystem::exists("/dev/nvidiactl");
}

TEST(EmittedProgram, VerifiesAndTimes) {
  const Outcome run = run_embedded(verify_program, verify_program_end);
  if (found_no_gpu(run)) GTEST_SKIP() << run.err;
  EXPECT_EQ(run.status, 1) << run;
  EXPECT_THAT(run.out, ContainsRegex("inverse: passed.*CPU, 1 core.*n=67108864.*"
                                     "on device memory the port (pays|does not pay).*"
                                     "count_bits: different.*1 passed, 1 different on the GPU"));
}

TEST(EmittedProgram, NamesAWidth) {
  const Outcome run = run_embedded(tune_program, tune_program_end);
  if (found_no_gpu(run)) GTEST_SKIP() << run.err;
  EXPECT_EQ(run.status, 0) << run;
  EXPECT_THAT(run.out,
              ContainsRegex("inverse at n=1048576:.*--lanes 8 +[0-9.]+ us.*keep: --lanes"));
}

}  // namespace
}  // namespace avx2cuda::test
