#define TEN(x) x x x x x x x x x x

int check_long_expression(int x) { return x TEN(TEN(TEN(+x + x))); }  // error: limit-exceeded nest

template <int N>
int deep(int x) {
  if constexpr (N == 0) {
    return x;
  } else {
    return deep<N - 1>(x) + 1;  // error: limit-exceeded calls nest
  }
}

int check_deep_calls(int x) { return deep<400>(x); }

template <int N>
int doubling(int x) {
  if constexpr (N == 0) {
    return x * x;
  } else {
    return doubling<N - 1>(doubling<N - 1>(x));
  }
}

int check_inlined_size(int x) { return doubling<100>(x); }  // error: limit-exceeded inlined

int check_case_range(int x) {
  switch (x) {
    case 0 ... 100000:  // error: limit-exceeded cases
      return 1;
  }
  return 0;
}

int check_within_limits_ports(int x) { return doubling<8>(x) TEN(TEN(+x + x + x)); }
