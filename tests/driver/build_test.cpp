#include <avx2cuda/host.h>
#include <dlfcn.h>

#include <csignal>

#include "driver_test.h"

namespace avx2cuda::test {
namespace {

class Build : public DriverTest {
 protected:
  // Compiles the words into a program with nothing but the library's folder, and runs it.
  Outcome run_program(std::vector<std::string> words) {
    words.insert(words.end(), {"-Wall", "-Werror", "-Iout", "-Wl,-rpath,$ORIGIN/out", "-o", "app"});
    if (!std::string(SANITIZER_FLAG).empty()) words.emplace_back(SANITIZER_FLAG);
    const Outcome compiled = run(words);
    return compiled.status == 0 ? run({path("app")}) : compiled;
  }
};

constexpr const char* kAwkwardName = "it's a \"$HOME\" `dir`; */ ?\?/";

// Comments that would turn into code if they were copied carelessly.
constexpr const char* kAwkwardComments = "/* ends in \\\n*/\n// opens /* and closes */ #error\n";

TEST_F(Build, ACProgramNeedsOnlyTheLibraryAndTheHeadersBesideIt) {
  write("gain.c", kGain);
  write("twice.c", kTwice);
  write("main.c", R"(#include <avx2cuda/host.h>
    #include <stdio.h>
    #include "gain_cuda.h"
    #include "twice_cuda.h"
    int main(void) {
      float in[11] = {1, [10] = 3};
      float* out = avx2cuda_alloc(sizeof in);
      gain_cuda(in, out, 11, 2.5f);
      if (twice_cuda_async(out, 10, NULL) || avx2cuda_synchronize(NULL)) return 1;
      printf("%g %g", out[0], out[10]);
      avx2cuda_free(out);
    })");
  ASSERT_THAT(tool({"build", "gain.c", "twice.c", "-o", "out/libgain.so", "--backend", "emulator",
                    "--function", "gain", "--function", "twice"}),
              succeeds());
  const Outcome outcome = run_program({"gcc", "main.c", "-Lout", "-lgain"});
  EXPECT_EQ(outcome.out, "5 7.5") << outcome;
  EXPECT_THAT(run({"nm", "-DC", "out/libgain.so"}).out,
              AllOf(Not(HasSubstr("avx2cuda::")), Not(HasSubstr("fcontext"))));
}

TEST_F(Build, APortCanBeCalledWhileTheProgramExits) {
  write("gain.c", kGain);
  write("main.c", R"(#include <stdio.h>
    #include <stdlib.h>
    #include "gain_cuda.h"
    static float data[32] = {1};
    static void step(void) {
      gain_cuda(data, data, 32, 3);
      printf("%g ", data[0]);
    }
    int main(void) {
      atexit(step);
      step();
    })");
  ASSERT_THAT(
      tool({"build", "gain.c", "-o", "out/libgain.so", "--backend", "emulator", "--lanes", "8"}),
      succeeds());
  const Outcome outcome = run_program({"gcc", "main.c", "-Lout", "-lgain"});
  EXPECT_THAT(outcome, succeeds());
  EXPECT_EQ(outcome.out, "3 9 ");
}

TEST_F(Build, AnEmptySuffixReplacesTheOriginalUnderItsOwnHeader) {
  write("lib.h", R"(#pragma once
    namespace dsp {
    struct Gain { float k; float apply(float x) const; };
    int sum(int a, int b = 2);
    template <int N> int times(int x);
    }
    extern "C" int negate(int x);)");
  write("lib.cpp", R"(#include "lib.h"
    float dsp::Gain::apply(float x) const { return k * x; }
    int dsp::sum(int a, int b) { return a + b; }
    template <int N> int dsp::times(int x) { return N * x; }
    template int dsp::times<3>(int);
    int negate(int x) { return -x; })");
  write("main.cpp", R"(#include <cstdio>
    #include "lib.h"
    #include "lib_cuda.h"
    int main() {
      std::printf("%g %d %d %d", dsp::Gain{2}.apply(4), dsp::sum(1), dsp::times<3>(5), negate(6));
    })");
  ASSERT_THAT(tool({"build", "lib.cpp", "-o", "out/libdsp.so", "--backend", "emulator", "--suffix",
                    "", "--function", "apply", "--function", "sum", "--function", "times<3>",
                    "--function", "negate"}),
              succeeds());
  const Outcome outcome = run_program({"g++", "main.cpp", "-Lout", "-ldsp"});
  EXPECT_EQ(outcome.out, "8 3 15 -6") << outcome;
}

class BuildFor : public Build, public testing::WithParamInterface<const char*> {};

TEST_P(BuildFor, PathsAndCommentsStayInert) {
  const bool is_cuda = std::string(GetParam()) == "cuda";
  if (is_cuda && HAS_CUDA == 0) GTEST_SKIP() << "no nvcc";
  const std::string folder = kAwkwardName;
  const std::string source = folder + "1 \"$x\" 'y'.c";
  write(source, kAwkwardComments + std::string(kTwice));
  ASSERT_THAT(run({"env", "TMPDIR=" + path(folder), AVX2CUDA_PROGRAM, "build", source, "-o",
                   folder + "lib $a.so", "--backend", GetParam(), "--function", "twice"}),
              succeeds());
  EXPECT_THAT(run({"gcc", "-fsyntax-only", "-std=c99", folder + "1 \"$x\" 'y'_cuda.h"}),
              succeeds());
  EXPECT_THAT(run({"readelf", "-d", folder + "lib $a.so"}).out,
              AllOf(Not(HasSubstr("libcud")), Not(HasSubstr("boost")), Not(HasSubstr("LLVM"))));

  void* library = dlopen(path(folder + "lib $a.so").c_str(), RTLD_NOW | RTLD_LOCAL);
  ASSERT_NE(library, nullptr) << dlerror();
  const auto find = [&]<class Function>(const char* name, Function* /*type*/) {
    return reinterpret_cast<Function*>(dlsym(library, name));
  };
  avx2cuda_status status = AVX2CUDA_SUCCESS;
  find("avx2cuda_set_error_handler", decltype(&avx2cuda_set_error_handler){})(
      [](const avx2cuda_error* error, void* seen) {
        *static_cast<avx2cuda_status*>(seen) = error->status;
      },
      &status);
  float values[] = {1, 2, 3};
  find("twice_cuda", static_cast<void (*)(float*, int)>(nullptr))(values, 2);
  if (is_cuda && (status == AVX2CUDA_ERROR_NO_GPU || status == AVX2CUDA_ERROR_OLD_DRIVER)) {
    EXPECT_THAT(values, ElementsAre(1, 2, 3)) << "nothing may run on the CPU instead";
  } else {
    EXPECT_THAT(values, ElementsAre(2, 4, 3));
  }
}

INSTANTIATE_TEST_SUITE_P(, BuildFor, testing::Values("emulator", "cuda"),
                         [](const auto& backend) { return backend.param; });

TEST_F(Build, ArchitecturesAreThoseGivenOrElseThosePresentOrElseAPortableSet) {
  if (HAS_CUDA == 0) GTEST_SKIP() << "no GPU back end";
  write("a.c", kTwice);
  write("nvcc", R"(#!/bin/sh
    [ "$1" = --list-gpu-code ] && exec echo sm_75 sm_80 sm_86 sm_90 sm_100
    printf '%s\n' "$@" | grep gencode; exit 1)");
  std::filesystem::permissions(path("nvcc"), std::filesystem::perms::owner_all);
  write("driver.c", R"(#include <stdlib.h>
    int cuInit(unsigned flags) { return atoi(getenv("GPUS")) == 0 ? 100 : 0; }
    int cuDeviceGetCount(int* count) { *count = atoi(getenv("GPUS")); return 0; }
    int cuDeviceGet(int* device, int ordinal) { *device = ordinal; return 0; }
    int cuDeviceGetAttribute(int* value, int key, int device) { *value = key == 75 ? 8 : 6; return 0; })");
  ASSERT_THAT(run({"gcc", "-shared", "-fPIC", "driver.c", "-o", "libcuda.so.1"}), succeeds());
  const auto flags_with = [&](const std::string& gpus, const std::string& option) {
    return run({"env", "LD_LIBRARY_PATH=" + path(""), "CUDACXX=" + path("nvcc"), gpus,
                AVX2CUDA_PROGRAM, "build", "a.c", "-o", "a.so", "--function=twice", option})
        .err;
  };
  EXPECT_THAT(flags_with("GPUS=2", "--arch=sm_100,sm_90"),
              HasSubstr(": \n-gencode=arch=compute_90,code=sm_90\n"
                        "-gencode=arch=compute_100,code=[sm_100,compute_100]\n"));
  EXPECT_THAT(flags_with("GPUS=2", "--backend=cuda"),
              HasSubstr(": \n-gencode=arch=compute_86,code=[sm_86,compute_86]\n"));
  EXPECT_THAT(flags_with("GPUS=0", "--backend=cuda"),
              AllOf(HasSubstr("sm_75"), HasSubstr("sm_80"), HasSubstr("[sm_90,compute_90]")));
}

TEST_F(Build, AMissingOrFailingCompilerLeavesTheOldLibrary) {
  write("a.c", kTwice);
  write("out/liba.so", "old");
  const auto build_with = [&](const std::string& variable, const std::string& option) {
    return run({"env", variable, AVX2CUDA_PROGRAM, "build", "a.c", "-o", "out/liba.so",
                "--function", "twice", option});
  };
  EXPECT_THAT(build_with("CUDACXX=" + path("absent"), "--backend=cuda"),
              fails_with(2, "cannot find nvcc"));
  EXPECT_THAT(build_with("CXX=false", "--backend=emulator"), fails_with(1, "false' failed"));
  if (HAS_CUDA != 0) {
    EXPECT_THAT(build_with("CXX=g++", "--arch=sm_10"), fails_with(2, "cannot compile for sm_10"));
  }
  EXPECT_THAT(files("out"), ElementsAre(testing::Pair("liba.so", "old")));
}

TEST_F(Build, AnInterruptionLeavesNoTemporaryFiles) {
  write("a.c", kTwice);
  write("compiler", R"(#!/bin/sh
    echo "$TMPDIR" >scratch; touch "$TMPDIR/left"; kill -"$SIGNAL" $PPID; kill -"$SIGNAL" $$)");
  std::filesystem::permissions(path("compiler"), std::filesystem::perms::owner_all);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    const Outcome outcome = run({"env", "--default-signal", "SIGNAL=" + std::to_string(signal),
                                 "CXX=" + path("compiler"), AVX2CUDA_PROGRAM, "build", "a.c", "-o",
                                 "a.so", "--function=twice", "--backend=emulator"});
    EXPECT_EQ(outcome.status, 128 + signal);
    EXPECT_THAT(outcome.err, Not(HasSubstr("error")));
    const std::string scratch = read("scratch");
    ASSERT_THAT(scratch, HasSubstr("/avx2cuda-"));
    EXPECT_FALSE(std::filesystem::exists(scratch.substr(0, scratch.size() - 1))) << scratch;
  }
}

}  // namespace
}  // namespace avx2cuda::test
