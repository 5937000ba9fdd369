if(NOT AVX2CUDA_TRANSLATOR OR NOT AVX2CUDA_HAS_CUDA OR NOT TARGET CUDA::cusparse)
  return()
endif()

avx2cuda_add_library(calls_port STATIC SOURCES calls.c BACKEND cuda
                     OPTIONS --require-parallel)

add_executable(calls_bench calls_bench.cu calls.c)
target_compile_options(calls_bench PRIVATE
  "$<$<COMPILE_LANGUAGE:C>:-O2;-mavx2;-mfma;-ffp-contract=off>")
target_link_libraries(calls_bench PRIVATE calls_port CUDA::cusparse)
