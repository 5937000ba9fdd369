#include "dynamics.h"

#include "program_test.h"
#include "simulate_cuda.h"

namespace avx2cuda::test {
namespace {

constexpr int kSide = 5;
constexpr int kAtoms = kSide * kSide * kSide;
constexpr float kSpacing = 1.2F;

// Three arrays of places, near a cubic lattice, and three of velocities.
std::vector<Floats> lattice() {
  std::vector<Floats> arrays;
  for (unsigned seed = 1; seed <= 6; ++seed) arrays.push_back(random_floats(kAtoms, seed));
  for (int i = 0; i < kAtoms; ++i) {
    for (int axis = 0, rest = i; axis < 3; ++axis, rest /= kSide)
      arrays[axis][i] = (kSpacing * static_cast<float>(rest % kSide)) + (0.05F * arrays[axis][i]);
  }
  return arrays;
}

double run(decltype(simulate) function, std::vector<Floats>& arrays) {
  Atoms atoms = {kAtoms,           kSide * kSpacing, arrays[0].data(), arrays[1].data(),
                 arrays[2].data(), arrays[3].data(), arrays[4].data(), arrays[5].data()};
  const Settings settings = {0.005F, 1.6F, 0.3F, 3};
  return function(&atoms, &settings, 4);
}

TEST(Dynamics, AtomsMoveAlike) {
  std::vector<Floats> wanted = lattice();
  std::vector<Floats> found = wanted;
  const double energy = run(simulate, wanted);
  EXPECT_LT(energy, 0);
  EXPECT_EQ(run(simulate_cuda, found), energy);
  EXPECT_EQ(found, wanted);
  EXPECT_GE(traced("max_groups"), kAtoms) << last_trace_line();
}

}  // namespace
}  // namespace avx2cuda::test
