struct Filter {
  virtual float apply(float x) const { return x * gain; }
  float gain;
};

template <int N>
struct Stage : Stage<N - 1> {};
template <>
struct Stage<0> : Filter {};
struct Last final : Stage<64> {
  float apply(float x) const override { return x + gain; }
};

float check_too_many_classes(const Filter& filter, float x) {
  return filter.apply(x);  // error: virtual-call
}

float check_known_targets_port(const Filter& filter, const Last& last, float x) {
  return filter.Filter::apply(x) + last.apply(x);
}
