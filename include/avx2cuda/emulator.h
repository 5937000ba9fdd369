// Runs device code on the CPU, as a checker. Link avx2cuda::emulator.
#pragma once

#include <cstdint>
#include <stdexcept>

namespace avx2cuda::emulator {

// Device code did something that is undefined or fatal on a GPU, or called avx2cuda::fail.
class Fault : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace detail {
using Body = void (*)(void* context, std::uint64_t group);
void run_groups(int lanes, std::uint64_t groups, Body body, void* context);
// Drops the calling thread's run, after a signal handler has jumped out of it.
void abandon_run();
}  // namespace detail

// Calls body(group) in each of the `lanes` lanes of each group in [0, groups), on the calling
// thread and in a scrambled order. The lanes share `body`. An exception ends the run and is passed
// on; the other lanes' stacks are not unwound. Several threads may each have a run in progress.
template <class Body>
void run_groups(int lanes, std::uint64_t groups, Body body) {
  detail::run_groups(
      lanes, groups,
      [](void* context, std::uint64_t group) { (*static_cast<Body*>(context))(group); }, &body);
}

// How many shuffles the groups run by this thread have made so far, each counted once per group.
std::uint64_t shuffle_count();

}  // namespace avx2cuda::emulator
