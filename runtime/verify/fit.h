// Adapts a case until the original accepts it. Nothing says which inputs a function allows, so the
// original is the judge: what makes it crash, hang or read undefined memory is not its input.
#pragma once

#include "verify/compare.h"

namespace avx2cuda::detail::verify {

struct Objection {
  enum class Kind {
    TooLarge,
    Slow,
    Misaligned,
    Crash,
    Outgrown,      // it touched memory beyond a buffer of guessed size
    BeyondExtent,  // or beyond --extent
    BeyondSurvey,  // or memory that the port takes for untouched
  };

  Kind kind = Kind::Crash;
  std::string message;
  std::string call;
  int region = -1;
  std::int64_t offset = 0;
};

struct Fit {
  std::optional<Trial> trial;
  // Without a trial, what stood in the way. With one, why its recipe is not the one asked for.
  std::optional<Objection> objection;
  bool is_failure = false;  // the objection shows that the port, as translated, is wrong
};

class Fitter {
 public:
  explicit Fitter(const Model& model) : model_(model) {}

  // Calls that are more than a guess may take much more time and memory.
  Fit fit(Case recipe, bool is_deliberate = false);

 private:
  struct Limits {
    std::int64_t bytes;
    std::int64_t fuel;
    // Beyond --extent, buffers may grow to this many elements.
    std::int64_t lenient_elements = 0;
  };

  Fit grow_and_run(const Case& recipe, const Limits& limits) const;
  bool data_cannot_explain_overshoot(const Case& recipe, const Limits& limits);

  const Model& model_;
  int patience_ = 2;  // hangs that are waited for
  std::optional<bool> is_bounded_;
};

}  // namespace avx2cuda::detail::verify
