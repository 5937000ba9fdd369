// Hands out identifiers that differ from all earlier ones.
#pragma once

#include <initializer_list>
#include <set>
#include <string>

namespace avx2cuda::ir {

class NamePool {
 public:
  NamePool(std::initializer_list<std::string> reserved = {}) : taken_(reserved) {}

  void reserve(const std::string& name) { taken_.insert(name); }

  std::string take(const std::string& wish) {
    std::string name = wish;
    const std::string stem = wish.ends_with('_') ? wish : wish + "_";
    for (int number = 2; !taken_.insert(name).second; ++number)
      name = stem + std::to_string(number);
    return name;
  }

 private:
  std::set<std::string> taken_;
};

}  // namespace avx2cuda::ir
