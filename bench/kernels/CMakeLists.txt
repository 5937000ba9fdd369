if(NOT TARGET samples_default_cuda)
  return()
endif()

find_package(OpenMP REQUIRED COMPONENTS CXX)

add_library(bench_harness STATIC
  chart.cpp cpu_timing.cpp cublas_baselines.cpp gpu.cpp math_modes.cpp measure.cpp report.cpp
  byte_baselines.cu comparison.cu hand_written.cu streaming_baselines.cu tiled_baselines.cu)
set_target_properties(bench_harness PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(bench_harness PUBLIC ${PROJECT_SOURCE_DIR}/samples)
target_compile_options(bench_harness PUBLIC
  $<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda>
  $<$<COMPILE_LANGUAGE:CXX>:-Wno-missing-field-initializers>)
target_link_libraries(bench_harness PUBLIC CUDA::cublas CUDA::cudart_static OpenMP::OpenMP_CXX)

add_library(bench_reuse_cases STATIC reuse_cases.cpp)
target_link_libraries(bench_reuse_cases PRIVATE bench_harness reuse_default_cuda reuse_precise_cuda)

# math_bench holds two of kernel_bench's eight ports of each sample, so it builds far sooner.
foreach(program kernel_bench math_bench)
  add_executable(${program} arithmetic_cases.cpp cases.cpp main.cpp)
  target_link_libraries(${program} PRIVATE bench_harness bench_reuse_cases samples_strict_cuda
                        samples_precise_cuda samples_highway)
  set_target_properties(${program} PROPERTIES UNITY_BUILD ON)
endforeach()
target_link_libraries(kernel_bench PRIVATE samples_default_cuda samples_fast_cuda)
set_target_properties(kernel_bench PROPERTIES EXCLUDE_FROM_ALL ${AVX2CUDA_NO_GPU_RUNS})
target_compile_definitions(math_bench PRIVATE BENCH_MATH_ONLY)

# For tuning: only the default ports, and not of the samples that just stream through memory.
# kernel_bench has all of its cases, so it is built only on request.
add_executable(reuse_bench EXCLUDE_FROM_ALL arithmetic_cases.cpp main.cpp reuse_cases.cpp)
set_target_properties(reuse_bench PROPERTIES UNITY_BUILD ON)
target_link_libraries(reuse_bench PRIVATE bench_harness arithmetic_default_cuda reuse_default_cuda
                      samples_highway)
target_compile_definitions(reuse_bench PRIVATE BENCH_DEFAULT_ONLY)
