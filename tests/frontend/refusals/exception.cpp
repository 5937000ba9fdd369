#include <array>

template <class T>
T checked(T x) {
  if (x < 0) throw x;
  return x;
}

int check_handler(int x) {
  try {  // error: exception cannot catch
    return checked(x);
  } catch (int) {
    return 0;
  }
}

void check_thrown_again() { throw; }  // error: exception again

int check_statement_expression(int x) {
  return x > 3 && ({  // error: exception statement expression
           const int y = checked(x);
           y + y;
         }) != 0;
}

int check_throw_ports(const std::array<int, 4>& values, int i) { return checked(values.at(i)); }

void check_tidying_ports(int* out, int x) {
  try {
    *out = checked(x);
  } catch (...) {
    *out = -1;
    throw;
  }
}

int check_handler_in_vain_ports(int x) {
  try {
    return x + 1;
  } catch (int) {
    return 0;
  }
}

int check_noexcept_ports(int x) noexcept { return noexcept(checked(x)) ? 0 : x; }
