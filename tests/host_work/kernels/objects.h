#pragma once

#include <stdexcept>

struct BadSize : std::runtime_error {
  explicit BadSize(int given) : std::runtime_error("a bad size"), size(given) {}
  int size;
};
