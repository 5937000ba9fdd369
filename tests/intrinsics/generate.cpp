// Usage: generate x86|translated|emulator|gpu|gpu-spread FILE...
// Writes the suite's generated sources. `translated` takes the C file and its dispatcher.
#include <fstream>
#include <iostream>
#include <stdexcept>

#include "intrinsics/sources.h"

namespace avx2cuda::differential {
namespace {

// Each row once in each mode that can change it, at widths taken in turn, and a share of the rest.
bool is_in_spread(const Form& form, const Variant& variant) {
  constexpr int kShareOfOperandKinds = 5;
  constexpr int kShareOfImmediates = 41;
  if (variant.constant_parameters != 0) {
    return mentions(*form.row, {"256_min_p", "256_max_p"}) ||
           variant.id % kShareOfOperandKinds == 0;
  }
  if (variant.alignment > 1) return variant.id % kShareOfOperandKinds == 0;
  if (!form.is_typical) return variant.id % kShareOfImmediates == 0;
  const int turn = form.id + (variant.math == Math::Strict ? 2 : 1);
  return variant.lanes == kWidths[turn % kWidths.size()];
}

std::vector<Case> cases_for(const std::string& target) {
  std::vector<Case> cases;
  for (const Form& form : all_forms()) {
    if (form.is_alias) continue;
    for (const Variant& variant : form.variants) {
      const bool is_wanted = target == "emulator" ? variant.constant_parameters == 0
                                                  : target == "gpu" || is_in_spread(form, variant);
      if (is_wanted) cases.push_back({&form, &variant});
    }
  }
  return cases;
}

std::vector<std::string> sources_for(const std::string& target, std::size_t files) {
  if (target == "x86") {
    std::vector<const Form*> forms;
    for (const Form& form : all_forms()) forms.push_back(&form);
    return {"#include \"intrinsics/x86_reference.h\"\n" + x86_functions("run_x86", forms) +
            x86_dispatcher("run_x86", "", forms)};
  }
  if (target == "translated") {
    const std::vector<const Form*> forms = translated_forms();
    return {"#include <x86intrin.h>\n" + x86_functions("run_rows", forms),
            "#include PORTS_HEADER\n#include \"support/port_test.h\"\n" +
                x86_dispatcher("run_rows", "PORT", forms)};
  }
  if (target == "emulator" || target == "gpu" || target == "gpu-spread") {
    return runtime_shards(cases_for(target), files);
  }
  throw std::invalid_argument("unknown target " + target);
}

}  // namespace
}  // namespace avx2cuda::differential

int main(int argc, char** argv) try {
  if (argc < 3) throw std::invalid_argument("usage: generate TARGET FILE...");
  const std::vector<std::string> paths(argv + 2, argv + argc);
  const std::vector<std::string> texts = avx2cuda::differential::sources_for(argv[1], paths.size());
  if (texts.size() != paths.size()) throw std::invalid_argument("wrong number of files");
  for (std::size_t i = 0; i < paths.size(); ++i) {
    std::ofstream file(paths[i]);
    if (!(file << texts[i] << std::flush)) throw std::runtime_error("cannot write " + paths[i]);
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << "generate: " << error.what() << '\n';
  return 1;
}
