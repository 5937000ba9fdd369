avx2cuda_add_subdirectories()

if(NOT AVX2CUDA_TRANSLATOR)
  return()
endif()

set(functions diffuse dot gravity_* invert4x4 mandelbrot matrix_product quantised_dot root_*
              row_dots saturating_multiply series_* sine_grid soft_threshold_* transpose8x8
              transpose_matrix)
list(TRANSFORM functions PREPEND --function=)
# The benchmark times the CPU versions too, so they are always optimised.
set(common SOURCES all_samples.cpp FLAGS -O2 OPTIONS ${functions} --reassociate --require-parallel)
avx2cuda_add_ports(samples_default LANES 8 4 2 1 auto ${common})
foreach(mode strict precise fast)
  avx2cuda_add_ports(samples_${mode} LANES auto TAG ${mode} ${common} --math ${mode})
endforeach()

set(functions attention_scores blur3x3 convolve_separable fft_pass fir_filter layer_norm
              match_blocks polynomial_root product_4bit product_8bit softmax squared_distances
              tone_curve)
list(TRANSFORM functions PREPEND --function=)
# These take long to compile, so they have only two ports.
set(common SOURCES reuse_samples.cpp LANES auto FLAGS -O2 OPTIONS ${functions} --require-parallel)
avx2cuda_add_ports(reuse_default ${common})
avx2cuda_add_ports(reuse_precise TAG precise ${common} --math precise)

# Only for reuse_bench, which then need not wait for all of samples_default.
avx2cuda_add_ports(arithmetic_default SOURCES arithmetic_samples.cpp LANES auto FLAGS -O2
  OPTIONS --function=gravity_* --function=mandelbrot --function=matrix_product --reassociate
          --require-parallel)
foreach(target arithmetic_default arithmetic_default_emulator arithmetic_default_cuda)
  if(TARGET ${target})
    set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endforeach()

# Only Highway's headers, so that the programs can be copied to a machine without it.
find_path(AVX2CUDA_HIGHWAY_INCLUDE_DIR hwy/highway.h REQUIRED)
add_library(samples_highway STATIC all_highway.cpp)
target_compile_options(samples_highway PRIVATE -O2 -march=haswell -maes -ffp-contract=off)
target_include_directories(samples_highway PUBLIC .)
target_include_directories(samples_highway SYSTEM PRIVATE ${AVX2CUDA_HIGHWAY_INCLUDE_DIR})

avx2cuda_add_port_test(samples_test
  SOURCES dot/dot_test.cpp
          inverse4x4/inverse_test.cpp
          mandelbrot/mandelbrot_test.cpp
          matrix_product/matrix_product_test.cpp
          n_body/n_body_test.cpp
          saturating_multiply/saturating_multiply_test.cpp
          series/series_test.cpp
          sine_grid/sine_grid_test.cpp
          soft_threshold/soft_threshold_test.cpp
          stencil/stencil_test.cpp
          transpose/transpose_test.cpp
  PORTS samples_default samples_strict samples_precise samples_fast
  LIBRARIES samples_highway)
avx2cuda_add_port_test(reuse_samples_test
  SOURCES attention/attention_test.cpp
          block_matching/block_matching_test.cpp
          blur/blur_test.cpp
          convolution/convolution_test.cpp
          distances/distances_test.cpp
          fft/fft_test.cpp
          fir/fir_test.cpp
          layer_norm/layer_norm_test.cpp
          polynomial_root/polynomial_root_test.cpp
          quantised_product/quantised_product_test.cpp
          softmax/softmax_test.cpp
          tone_curve/tone_curve_test.cpp
  PORTS reuse_default reuse_precise)
target_include_directories(reuse_samples_test_cases PRIVATE .)
set_target_properties(samples_test_cases reuse_samples_test_cases PROPERTIES
                      UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

avx2cuda_add_ports(carried_default SOURCES carried/carried.cpp LANES auto FLAGS -O2
                   OPTIONS --require-parallel)
avx2cuda_add_ports(chains_default SOURCES carried/chains.cpp LANES auto FLAGS -O2)
avx2cuda_add_port_test(carried_samples_test SOURCES carried/carried_test.cpp
                       PORTS carried_default chains_default)
target_include_directories(carried_samples_test_cases PRIVATE .)

# scripts/demo builds the same program by hand, as a user would.
avx2cuda_add_library(demo_port SOURCES inverse4x4/inverse.cpp BACKEND emulator)
add_executable(inverse_demo demo.cpp)
target_link_libraries(inverse_demo PRIVATE demo_port samples_default)
add_test(NAME samples.demo COMMAND inverse_demo)
set_tests_properties(samples.demo PROPERTIES LABELS cpu)
