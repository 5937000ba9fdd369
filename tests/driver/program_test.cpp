// Programs of several files, with globals and function pointers, against their originals.
#include "driver_test.h"

namespace avx2cuda::test {
namespace {

using Words = std::vector<std::string>;

Words operator+(Words a, const Words& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

class Program : public DriverTest {
 protected:
  // `main` calls `PORT(f)`, which is `f` in one build and `f_cuda` in the other. What follows the
  // sources goes to both compilers.
  Outcome run_port(const std::string& main, const Words& sources, const Words& options,
                   const Words& more = {}) {
    const Outcome built =
        tool(Words{"build", "-o", "out/libport.so", "--backend", "emulator"} + sources + options);
    if (built.status != 0) return built;
    const Outcome compiled =
        compile(main, sources + more + Words{"-DPORT(f)=f##_cuda", "-Lout", "-lport"});
    return compiled.status == 0 ? run({"env", "AVX2CUDA_TRACE=trace", path("app")}) : compiled;
  }

  void expect_same(const std::string& main, const Words& sources, const Words& options,
                   const Words& more = {}) {
    const Outcome port = run_port(main, sources, options, more);
    ASSERT_THAT(port, succeeds());
    ASSERT_THAT(compile(main, sources + more + Words{"-DPORT(f)=f"}), succeeds());
    const Outcome original = run({path("app")});
    EXPECT_THAT(original.out, Not(""));
    EXPECT_EQ(port.out, original.out);
  }

  void expect_spread() {
    EXPECT_THAT(read("trace"), AllOf(HasSubstr(R"("fallbacks": [])"), Not(HasSubstr(R"("cause")")),
                                     Not(HasSubstr(R"("max_groups": 1,)"))));
  }

 private:
  Outcome compile(const std::string& main, const Words& inputs) {
    Words words =
        Words{"gcc", "-O1", "-mavx2", "-Iout", "-Wl,-rpath,$ORIGIN/out", "-o", "app", main} +
        inputs;
    if (!std::string(SANITIZER_FLAG).empty()) words.emplace_back(SANITIZER_FLAG);
    return run(words + Words{"-lstdc++"});
  }
};

constexpr const char* kImageHeader = R"(#pragma once
  typedef struct { float* pixels; int count; struct Tone { float gain, bias; } tone; } Image;
  extern const float kCurve[];
  struct Tone halved(struct Tone tone);
  void grade(const Image* image, struct Tone tone);
  void develop(Image* image);)";

constexpr const char* kGrade = R"(#include <immintrin.h>
  #include "image.h"
  #define STEP 8
  const float kCurve[] = {1, 2, 4, 8, 16, 32, 64, 128, 256};
  static float scale(float x) { return x * 0.5f; }
  struct Tone halved(struct Tone tone) { return (struct Tone){scale(tone.gain), tone.bias}; }
  void grade(const Image* image, struct Tone tone) {
    for (int i = 0; i < image->count; i += STEP) {
      const __m256 x = _mm256_mul_ps(_mm256_loadu_ps(image->pixels + i), _mm256_loadu_ps(kCurve));
      _mm256_storeu_ps(image->pixels + i, x * tone.gain + tone.bias);
    }
  })";

constexpr const char* kDevelop = R"(#include "image.h"
  #define STEP 1
  static float scale(float x) { return x * kCurve[8]; }
  void develop(Image* image) {
    grade(image, halved(image->tone));
    for (int i = 0; i < image->count; i += STEP) image->pixels[i] = scale(image->pixels[i]);
  })";

class SeveralFiles : public Program {
 protected:
  SeveralFiles() {
    write("image.h", kImageHeader);
    write("grade.c", kGrade);
    write("develop.c", kDevelop);
  }
};

TEST_F(SeveralFiles, AreOneProgramInWhichEachKeepsItsNames) {
  write("main.c", R"(#include <stdio.h>
    #include "image.h"
    #include "develop_cuda.h"
    int main(void) {
      float pixels[800];
      for (int i = 0; i < 800; ++i) pixels[i] = i * 0.37f;
      Image image = {pixels, 800, {3, 0.1f}};
      PORT(develop)(&image);
      for (int i = 0; i < 800; i += 61) printf("%a ", pixels[i]);
    })");
  expect_same("main.c", {"develop.c", "grade.c"}, {"--depfile", "deps"});
  expect_spread();
  EXPECT_THAT(read("deps"), HasSubstr("grade.c"));
}

TEST_F(SeveralFiles, AreVerifiedTogether) {
  const Outcome outcome =
      tool({"verify", "develop.c", "grade.c", "--function", "develop", "--backend", "emulator"});
  EXPECT_THAT(outcome, succeeds());
  EXPECT_THAT(outcome.out, Not(HasSubstr("not compared")));
}

TEST_F(SeveralFiles, ScanNamesTheOneThatIsMissing) {
  EXPECT_THAT(tool({"scan", "develop.c", "--function", "develop"}).out,
              HasSubstr("'grade' is defined in 'grade.c', which is not among the sources"));
}

TEST_F(SeveralFiles, ADatabaseSuppliesTheOthersWithTheirOwnFlags) {
  write("sub/step.c", "int step(void) { return STEP; }");
  write("use.c", "int step(void);\nint use(void) { return step() * STEP; }");
  write(
      "compile_commands.json", R"([{"directory": ")" + path("") +
                                   R"(", "file": "use.c", "command": "cc -DSTEP=3 -c use.c"},
            {"directory": ")" + path("sub") +
                                   R"(", "file": "step.c", "command": "cc -DSTEP=77 -c step.c"}])");
  EXPECT_THAT(tool({"scan", "use.c", "-p", ".", "--function", "use", "--dump", "lower"}).out,
              AllOf(HasSubstr("return 77"), HasSubstr("step() * 3")));
}

TEST_F(SeveralFiles, TwoDefinitionsAreRefused) {
  write("other.c", kGrade);
  EXPECT_THAT(
      tool({"translate", "develop.c", "grade.c", "other.c", "--function", "develop", "-o", "out"}),
      fails_with(1, "is defined in both 'grade.c' and 'other.c'"));
}

TEST_F(SeveralFiles, OtherTypesInTheDefinitionAreRefused) {
  write("a.c", "float f(float);\nfloat g(float x) { return f(x); }");
  write("b.c", "double f(double x) { return x; }");
  EXPECT_THAT(tool({"translate", "a.c", "b.c", "--function", "g", "-o", "out"}),
              fails_with(1, "'f' has other types in 'b.c'"));
}

TEST_F(Program, ClassesAndCLinkageReachAcrossFiles) {
  write("ramp.h", R"(struct Ramp { Ramp(int first); int at(int i) const; int start, step; };
    extern "C" int square(int x);
    void fill(int* out, int n, int first);)");
  write("ramp.cpp", R"(#include "ramp.h"
    Ramp::Ramp(int first) : start(first), step(square(first)) {}
    int Ramp::at(int i) const { return start + i * step; })");
  write("square.c", "int square(int x) { return x * x; }");
  write("fill.cpp", R"(#include "ramp.h"
    void fill(int* out, int n, int first) {
      const Ramp ramp(first);
      for (int i = 0; i < n; ++i) out[i] = ramp.at(i);
    })");
  write("main.cpp", R"(#include <cstdio>
    #include "ramp.h"
    #include "fill_cuda.h"
    int main() {
      int out[100];
      PORT(fill)(out, 100, 3);
      std::printf("%d %d", out[0], out[99]);
    })");
  const Words sources = {"fill.cpp", "ramp.cpp", "square.c"};
  expect_same("main.cpp", sources, {"--function", "fill"});
  expect_spread();
  EXPECT_THAT(tool(Words{"verify", "--function", "fill", "--backend", "emulator"} + sources),
              succeeds());
}

constexpr const char* kLookUp = R"(float table[256];
  float* spare;
  long calls;
  static void count(void) { ++calls; }
  void look_up(const unsigned char* keys, float* out, int n) {
    count();
    for (int i = 0; i < n; ++i) out[i] = table[keys[i]] + spare[i];
  })";

TEST_F(Program, SharesItsGlobalsWithAPort) {
  write("look.c", kLookUp);
  write("main.c", R"(#include <stdio.h>
    #include "look_cuda.h"
    extern float table[], *spare;
    extern long calls;
    void look_up(const unsigned char*, float*, int);
    int main(void) {
      unsigned char keys[300];
      float out[300], more[300];
      spare = more;
      for (int round = 1; round < 4; ++round) {
        for (int i = 0; i < 300; ++i) table[keys[i] = i * 7] = more[i] = i * round;
        calls += 10;
        PORT(look_up)(keys, out, 300);
        printf("%g %g %ld ", out[1], out[299], calls);
      }
    })");
  expect_same("main.c", {"look.c"}, {"--function", "look_up"});
  expect_spread();
  expect_same("main.c", {"look.c"}, {"--function", "look_up"}, {"-fvisibility=hidden"});
  EXPECT_THAT(tool({"verify", "look.c", "--function", "look_up", "--backend", "emulator"}),
              succeeds());
}

TEST_F(Program, SharesTheStaticOfAnInlineFunction) {
  write("gain.h", "inline int& gain() { static int value = 1; return value; }\nint next();");
  write("next.cpp", "#include \"gain.h\"\nint next() { return gain()++; }");
  write("main.cpp", R"(#include <cstdio>
    #include "gain.h"
    #include "next_cuda.h"
    int main() {
      gain() = 5;
      const int first = PORT(next)();
      std::printf("%d %d", first, gain());
    })");
  expect_same("main.cpp", {"next.cpp"}, {"--function", "next"});
}

TEST_F(Program, AGlobalThatIsNotLinkedIsAnError) {
  write("get.c", "extern int absent __attribute__((weak));\nint get(void) { return absent; }");
  write("main.c", "#include \"get_cuda.h\"\nint main(void) { return PORT(get)(); }");
  EXPECT_THAT(run_port("main.c", {"get.c"}, {"--function", "get"}).err,
              AllOf(HasSubstr("absent"), HasSubstr("has no such symbol")));
}

TEST_F(Program, StaticsLiveInTheLibrary) {
  write("noise.c", R"(static unsigned seed = 12345;
    static unsigned squares[64], cubes[64];
    static int has_cubes;
    void prepare(void) { for (int i = 0; i < 64; ++i) squares[i] = i * i; }
    static const unsigned* get_cubes(void) {
      if (!has_cubes) {
        for (int i = 1; i < 64; ++i) cubes[i] = cubes[i - 1] + 3 * i * (i - 1) + 1;
        has_cubes = 1;
      }
      return cubes;
    }
    unsigned on_the_host(int i) { return squares[i] + get_cubes()[i]; }
    void reseed(unsigned value) { seed = value; }
    void noise(unsigned* out, int n) {
      static int rounds;
      seed = seed * 1103515245 + ++rounds;
      const unsigned* table = get_cubes();
      for (int i = 0; i < n; ++i) out[i] = squares[i & 63] + table[i & 63] + seed;
    })");
  write("main.c", R"(#include <stdio.h>
    #include "noise_cuda.h"
    void prepare(void), reseed(unsigned), noise(unsigned*, int);
    int main(void) {
      unsigned out[100];
      prepare();
      for (int round = 0; round < 4; ++round) {
        if (round == 2) PORT(reseed)(7);
        PORT(noise)(out, 100);
        printf("%u %u ", out[5], out[99]);
      }
    })");
  expect_same("main.c", {"noise.c"}, {"--function", "noise", "--function", "reseed"});
  EXPECT_THAT(tool({"verify", "noise.c", "--function", "noise", "--function", "reseed", "--backend",
                    "emulator"}),
              succeeds());
  EXPECT_THAT(tool({"translate", "noise.c", "--function", "noise", "-o", "out"}),
              fails_with(1, "'seed' is a static variable that 'reseed' reaches too"));
}

constexpr const char* kDispatch = R"(#include <immintrin.h>
  typedef void (*Filter)(float*, int);
  Filter filters[3];
  static void twice(float* x, int n) {
    for (int i = 0; i < n; i += 8) _mm256_storeu_ps(x + i, _mm256_loadu_ps(x + i) * 2);
  }
  void negate(float* x, int n) { for (int i = 0; i < n; ++i) x[i] = -x[i]; }
  void set_up(void) {
    filters[0] = twice;
    filters[1] = &negate;
  }
  void apply(int which, float* x, int n) {
    if (filters[which]) filters[which](x, n);
  })";

constexpr const char* kDispatchMain = R"(#include <stdio.h>
  #include "dispatch_cuda.h"
  extern void (*filters[])(float*, int);
  void set_up(void), apply(int, float*, int);
  static void stranger(float* x, int n) { x[0] = n; }
  int main(void) {
    float x[160];
    for (int i = 0; i < 160; ++i) x[i] = i;
    set_up();
    filters[2] = stranger;
    for (int round = 0; round < ROUNDS; ++round) {
      PORT(apply)(round, x, 160);
      printf("%g ", x[159]);
    }
  })";

TEST_F(Program, CallsThroughATableThatItHasFilled) {
  write("dispatch.c", kDispatch);
  write("main.c", kDispatchMain);
  expect_same("main.c", {"dispatch.c"}, {"--function", "apply"}, {"-DROUNDS=2"});
  expect_spread();
  EXPECT_THAT(tool({"verify", "dispatch.c", "--function", "apply", "--backend", "emulator"}),
              succeeds());
}

TEST_F(Program, AnyOtherTargetIsAnError) {
  write("dispatch.c", kDispatch);
  write("main.c", kDispatchMain);
  EXPECT_THAT(run_port("main.c", {"dispatch.c"}, {"--function", "apply"}, {"-DROUNDS=3"}).err,
              HasSubstr("a function pointer leads to none of the port's targets"));
}

TEST_F(Program, ATargetThatCannotBePortedIsNamed) {
  write("dispatch.c", std::string(kDispatch) + R"(
    static void loud(float* x, int n) { __asm__("nop"); }
    void set_loud(void) { filters[0] = loud; })");
  write("main.c", R"(#include "dispatch_cuda.h"
    void set_loud(void);
    int main(void) { set_loud(); PORT(apply)(0, 0, 0); })");
  EXPECT_THAT(tool({"scan", "dispatch.c", "--function", "apply"}).out,
              AllOf(HasSubstr("apply: parallel"), HasSubstr("[unported-target]")));
  EXPECT_THAT(run_port("main.c", {"dispatch.c"}, {"--function", "apply"}).err,
              HasSubstr("a function pointer leads to 'loud', which cannot be ported"));
}

TEST_F(Program, PassesCallbacksAcrossFilesAndToAPort) {
  write("map.cpp", R"(void map(int* x, int n, int (*f)(int), int (&g)(int)) {
      for (int i = 0; i < n; ++i) x[i] = g((*f)(x[i]));
    })");
  write("steps.cpp", R"(void map(int*, int, int (*)(int), int (&)(int));
    int plus_one(int x) { return x + 1; }
    static int tripled(int x) { return 3 * x; }
    static int negated(int x) { return -x; }
    static int (*const kSteps[])(int) = {plus_one, tripled, negated};
    void steps(int* x, int n, int first, int (*last)(int)) {
      map(x, n, kSteps[first], tripled);
      map(x, n, last, plus_one);
    })");
  write("main.cpp", R"(#include <cstdio>
    #include "steps_cuda.h"
    int plus_one(int);
    void steps(int*, int, int, int (*)(int));
    int main() {
      int x[100];
      for (int i = 0; i < 100; ++i) x[i] = i;
      for (int first = 0; first < 3; ++first) PORT(steps)(x, 100, first, plus_one);
      std::printf("%d %d", x[0], x[99]);
    })");
  expect_same("main.cpp", {"steps.cpp", "map.cpp"}, {"--function", "steps"}, {"-s"});
  expect_spread();
}

}  // namespace
}  // namespace avx2cuda::test
