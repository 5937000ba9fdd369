struct Filter {
  virtual float apply(float x) const { return x * gain; }
  float gain;
};
struct Last final : Filter {
  float apply(float x) const override { return x + gain; }
};

float check_open(const Filter& filter, float x) {
  return filter.apply(x);  // error: virtual-call
}

float check_known_targets_port(const Filter& filter, const Last& last, float x) {
  return filter.Filter::apply(x) + last.apply(x);
}
