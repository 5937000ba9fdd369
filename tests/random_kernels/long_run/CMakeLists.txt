# cmake --build build --target random_kernels_long_run
set(AVX2CUDA_RANDOM_SEED 1000 CACHE STRING "The first seed of the long run of random kernels")
set(AVX2CUDA_RANDOM_BATCHES 20 CACHE STRING "Hundreds of kernels in the long run")

set(sources ../random_kernels_test.cpp)
set(ports "")
set(widths auto 8 4 2 1)
foreach(batch RANGE 1 ${AVX2CUDA_RANDOM_BATCHES})
  math(EXPR first_seed "${AVX2CUDA_RANDOM_SEED} + (${batch} - 1) * 100")
  math(EXPR turn "(${batch} - 1) % 5")
  list(GET widths ${turn} lanes)
  add_random_batch(${first_seed} 100 ${lanes} NO_GPU)
endforeach()

list(TRANSFORM ports APPEND _emulator)
add_executable(random_kernels_long ${sources})
target_include_directories(random_kernels_long PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(random_kernels_long PRIVATE ${ports} GTest::gtest_main)
add_custom_target(random_kernels_long_run COMMAND random_kernels_long --gtest_brief=1 USES_TERMINAL)
