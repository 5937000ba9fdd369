static int odd(int n);
static int even(int n) { return n == 0 ? 1 : odd(n - 1); }
static int odd(int n) { return n == 0 ? 0 : even(n - 1); }  // error: recursion

int check_mutual(int n) { return even(n); }

int check_direct(int n) { return n < 2 ? 1 : n * check_direct(n - 1); }  // error: recursion

template <int N>
int unrolled(int x) {
  if constexpr (N == 0) {
    return x;
  } else {
    return unrolled<N - 1>(x * x);
  }
}

int check_template_ports(int x) { return unrolled<20>(x); }
