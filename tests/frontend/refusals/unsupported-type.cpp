typedef float Wide __attribute__((vector_size(64)));

double check_long_double(double x) {
  long double precise = x;  // error: unsupported-type 'long double'
  return precise * precise;
}

void check_wide_vector(Wide* p) {
  p[0] = p[1] + p[2];  // error: unsupported-type 128 and 256 bits
}

unsigned long check_wide_division(unsigned long a, unsigned long m) {
  return static_cast<unsigned __int128>(a) * a % m;  // error: unsupported-type more than 64 bits
}

__int128 check_wide_result(long a) { return a; }  // error: unsupported-type 128-bit

template <int Depth>
struct Tree {
  Tree<Depth - 1> left, right;
};
template <>
struct Tree<0> {
  char leaf;
};

void check_many_members(Tree<18>* trees) {
  trees[0] = trees[1];  // error: unsupported-type nested members
}

struct Mixed {
  long double unused;
  float x;
};

float check_bystanders_port(const Mixed* mixed, const Wide* wide) {
  return mixed[1].x + *reinterpret_cast<const float*>(wide + 1) + static_cast<float>(0.1L);
}

class Padded {
  long wide_;
  char narrow_;
};
struct Tenant : Padded {
  char data;
};

void check_data_in_padding(Tenant* p) {
  p[0] = p[1];  // error: unsupported-type padding of its base
}
