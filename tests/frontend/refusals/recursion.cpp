int check_in_an_expression(int n) {  // error: recursion
  return n > 2 && ({
           int rest = check_in_an_expression(n - 1);
           rest + n;
         });
}

int check_direct_ports(int n) { return n < 2 ? 1 : n * check_direct_ports(n - 1); }

template <int N>
int unrolled(int x) {
  if constexpr (N == 0) {
    return x;
  } else {
    return unrolled<N - 1>(x * x);
  }
}

int check_template_ports(int x) { return unrolled<20>(x); }
