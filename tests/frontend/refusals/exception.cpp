#include <array>

template <class T>
T checked(T x) {
  if (x < 0) throw x;  // error: exception 'throw'
  return x;
}

int check_throw(int x) {
  try {  // error: exception 'try'
    return checked(x);
  } catch (int) {
    return 0;
  }
}

int check_in_library(const std::array<int, 4>& values, int i) {
  return values.at(i);  // error: exception std::array<int, 4>::at
}

int check_noexcept_ports(int x) noexcept { return noexcept(checked(x)) ? 0 : x; }
