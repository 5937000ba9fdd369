// How `avx2cuda verify` and `tune` describe functions to the program that checks and times them.
#pragma once

#include <avx2cuda/port/erased_port.h>

#include <cstdint>
#include <initializer_list>

namespace avx2cuda::detail::verify {

enum class Kind { Bool, Signed, Unsigned, Float, Pointer, Array, Record };

struct Member {
  const char* name;
  std::int64_t offset;
  int type;  // an index into Program::types
  bool is_reference = false;
  bool is_restrict = false;
  std::int64_t (*batch_stride)(const char* frame) = nullptr;  // in bytes
};

struct Type {
  Kind kind;
  std::int64_t size;
  std::int64_t alignment;
  int element;  // of a pointer or an array
  std::initializer_list<Member> members;
};

// One --arg: the numbers from `low` to `high`, or else a file's bytes.
struct Given {
  const char* path;  // such as `n` or `image.width`
  const char* low;
  const char* high;
  const char* data;
  std::int64_t size;
};

// A source line of an original.
struct Place {
  int id;
  bool has_vectors;
  const char* where;  // null outside the function's own file
};

// The documented ways in which a port may differ from its original.
enum Inexact : unsigned {
  kNanBits = 1U << 0,
  kNanChoice = 1U << 1,  // which of two NaN operands survives
  kEstimates = 1U << 2,
  kLibrary = 1U << 3,
  kReassociation = 1U << 4,
  kFastMath = 1U << 5,
  // And those in which only another compiler's build may.
  kBuiltins = 1U << 6,  // it computes a libm call itself
  kUnfused = 1U << 7,   // it does not contract what Clang does
};

// What an instrumented original tells avx2cuda_verify_operation that it has computed.
enum class Operation {
  Add,
  Subtract,
  Multiply,
  MultiplyAdd,
  NegatedMultiplyAdd,  // a compiler may fold the negation of an operand into the instruction
  Contracted,          // a product and a sum that Clang has joined
  Alternating,         // fmaddsub and fmsubadd
  Quotient,            // also a square root
  Compound,            // several sums or products, such as a horizontal addition
  Exact,               // only the bits of a NaN are in doubt
  Estimate,
  Library,
  Complex,  // the error is relative to the larger part
};

// How many of its operands come with it.
constexpr int operand_count(Operation operation) {
  return operation <= Operation::Multiply ? 2 : operation <= Operation::Alternating ? 3 : 0;
}

// What an instrumented original has done, for which compilers need not agree on a result.
enum Undefined : unsigned {
  kOverflow = 1U << 0,
  kWideShift = 1U << 1,
  kWildConversion = 1U << 2,
  kBitsOfZero = 1U << 3,
  kOpenExtremum = 1U << 4,
  kFalseAssumption = 1U << 5,
};

// The arguments and the result of a call lie in one record, its frame.
using Original = void (*)(void* frame);

// The bytes of a shared library.
struct Library {
  const char* data = nullptr;
  std::int64_t size = 0;
};

// A source as the user's own compiler builds it.
struct UserBuild {
  const char* compiler;
  const char* remark;  // for a note, unless it is empty
  Library as_built;
  // The same preprocessed text, compiled without the flags that let floating-point results change.
  // Empty if those flags change nothing.
  Library literal;
  std::initializer_list<const char*> freedoms;  // those flags
};

// A function in such a build.
struct UserFunction {
  const UserBuild* build = nullptr;
  const char* problem = "";  // why there is no build
  const char* symbol = "";   // of a variable that holds its address
  Original thunk = nullptr;  // calls avx2cuda_verify_callee
};

struct Variant {
  int lanes;  // 0 for auto
  int chosen_lanes;
  void (*with_port)(const void* frame, PortUse use);
  // Those that try another form for one kernel come after the widths.
  int kernel = -1;
  int line = 0;
  const char* form = "";
};

inline constexpr const char* kTuningHeading = "avx2cuda tuning 1";

enum class Verdict { Passed, Different, Unverified, Refused, Skipped };

struct Subject {
  const char* name;
  const char* file;
  int line;
  const char* command;  // repeats the run for this function alone

  // With no variants there is nothing to run, and these two say why.
  Verdict verdict = Verdict::Passed;
  const char* message = "";

  std::initializer_list<Variant> variants = {};
  int frame = 0;    // a record of the parameters; a batch's end with `results`, if any, and `count`
  int result = -1;  // a type
  std::int64_t result_offset = 0;
  bool is_batch = false;
  bool has_floats = false;
  bool has_start_up = false;  // it uses constants that its program computes
  unsigned inexact = 0;
  Original reference = nullptr;
  Original instrumented = nullptr;
  Original optimised = nullptr;
  std::initializer_list<const char*> inexact_calls = {};  // a sentence on each
  std::initializer_list<Given> givens = {};
  std::initializer_list<Place> places = {};
  std::initializer_list<std::int64_t> constants = {};  // that the code compares integers with
  UserFunction user_function = {};
  bool has_blocks = false;
  const char* tuning_key = "";
};

struct Program {
  bool tunes;
  bool on_gpu;
  Backend& (*backend)();
  std::initializer_list<const char*> options;  // they go before those of the command line
  std::initializer_list<Type> types;
  std::initializer_list<Subject> subjects;
};

// Returns the exit status.
int run_program(const Program& program, int argc, char** argv);

template <class T>
T frame_value(const void* frame, std::int64_t offset) {
  T value;
  __builtin_memcpy(&value, static_cast<const char*>(frame) + offset, sizeof value);
  return value;
}

}  // namespace avx2cuda::detail::verify
