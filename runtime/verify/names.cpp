#include "verify/names.h"

#include <algorithm>
#include <cctype>

namespace avx2cuda::detail::verify {
namespace {

// `image.rowPitch2` has the words `row` and `pitch2`.
class Words {
 public:
  explicit Words(const std::string& path) {
    const std::string name = path.substr(path.rfind('.') + 1);
    bool after_lower = false;
    for (const unsigned char character : name.substr(0, name.find('['))) {
      if (character == '_' || (after_lower && std::isupper(character) != 0)) words_.emplace_back();
      if (character != '_') words_.back() += static_cast<char>(std::tolower(character));
      after_lower = std::islower(character) != 0;
    }
  }

  // In the list, a word that begins with `*` may also end a longer one.
  bool has_any(const std::string& list) const {
    return std::ranges::any_of(words_, [&](const std::string& word) {
      const std::string stem = word.substr(0, word.find_last_not_of("0123456789") + 1);
      if (stem.empty()) return false;
      for (const std::string& form : {word, stem}) {
        if ((" " + list + " ").find(" " + form + " ") != std::string::npos) return true;
      }
      for (std::size_t from = 0; from < stem.size(); ++from) {
        if ((list + " ").find("*" + stem.substr(from) + " ") != std::string::npos) return true;
      }
      return false;
    });
  }

 private:
  std::vector<std::string> words_{1};
};

}  // namespace

Role role_by_name(const std::string& path) {
  const Words words(path);
  const bool is_distance = words.has_any("*stride *pitch linesize ld lda ldb ldc ldx ldy") ||
                           (words.has_any("bytes") && words.has_any("row line"));
  if (is_distance) {
    return words.has_any("plane slice batch frame layer z") ? Role::PlanePitch : Role::Pitch;
  }
  if (words.has_any("*shift bits radius *taps ksize order *channels *offset start begin first from "
                    "lo x0 y0 i0 step *steps *iterations iters rounds passes log2 exp *stage")) {
    return Role::Small;
  }
  if (words.has_any("n m w h nx ny nz nb nnz num cnt qty end *count *len *length *size *width "
                    "*height *rows *cols *columns *dim *bytes *points *samples *elements *elems "
                    "*items *blocks *frames *pixels *words")) {
    return Role::Size;
  }
  return Role::Data;
}

bool is_index_name(const std::string& path) {
  return Words(path).has_any(
      "*idx *index *indexes *indices ind id ids *offset *offsets perm permutation pos positions "
      "col cols columns ptr map order bins labels counts lengths lens sizes");
}

bool is_end_name(const std::string& path) {
  return Words(path).has_any("end last stop limit finish");
}

}  // namespace avx2cuda::detail::verify
