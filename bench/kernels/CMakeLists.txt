if(NOT TARGET samples_precise_cuda)
  return()
endif()

find_package(OpenMP REQUIRED COMPONENTS CXX)

add_executable(kernel_bench
  cases.cpp chart.cpp cpu_timing.cpp cublas_baselines.cpp gpu.cpp main.cpp measure.cpp report.cpp
  comparison.cu hand_written.cu)
set_target_properties(kernel_bench PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(kernel_bench PRIVATE
  $<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda>
  $<$<COMPILE_LANGUAGE:CXX>:-Wno-missing-field-initializers>)
target_link_libraries(kernel_bench PRIVATE samples_precise_cuda samples_strict_cuda samples_fast_cuda
                      samples_highway CUDA::cublas OpenMP::OpenMP_CXX)
