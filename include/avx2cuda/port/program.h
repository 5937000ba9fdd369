// What entry points need to share variables and function pointers with the program that calls them.
#pragma once

#include <atomic>
#include <mutex>

// One for the whole library, from however many of its sources it is reached.
#define AVX2CUDA_IN_LIBRARY __attribute__((weak, visibility("hidden")))

namespace avx2cuda::program {

// `linked` is what the linker has found, if anything. Otherwise these look in the symbol tables of
// all that the process has loaded. `file` is the source of a symbol that is not external, or empty.
void* variable_address(void* linked, const char* symbol);
void* function_address(void* linked, const char* symbol, const char* file, void (*otherwise)());
void* table_address(void* linked, const char* symbol, const char* file, void* otherwise);

// Tells the error handler if the address is null.
bool has_variable(const void* address, const char* function, const char* variable);

void report_missing_function(int number);

// For a function that the program does not have. Ported code may still point to it and call it.
template <int Number>
void stand_in() {
  report_missing_function(Number);
}

// Other threads wait for the work. One that fails is tried again by the next call.
class Once {
 public:
  template <class Work>
  bool run(const Work& work) {
    if (is_done_) return true;
    const std::lock_guard<std::recursive_mutex> lock(mutex_);
    if (!is_done_) is_done_ = work();
    return is_done_;
  }

 private:
  std::atomic<bool> is_done_{false};
  std::recursive_mutex mutex_;
};

}  // namespace avx2cuda::program
