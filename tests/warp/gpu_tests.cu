// The same cases on a GPU, in one unit to save nvcc's time.
#include "group_test.cpp"
#include "math_test.cpp"
#include "memory_test.cpp"
