if(NOT AVX2CUDA_TRANSLATOR OR NOT AVX2CUDA_HAS_CUDA)
  return()
endif()

set(inverse ${PROJECT_SOURCE_DIR}/samples/inverse4x4/inverse.cpp)
avx2cuda_add_library(host_memory_port STATIC SOURCES ${inverse} BACKEND cuda
                     OPTIONS --require-parallel)

add_executable(host_memory_bench host_memory_bench.cu ${inverse})
target_compile_options(host_memory_bench PRIVATE
  "$<$<COMPILE_LANGUAGE:CXX>:-O2;-mavx2;-ffp-contract=off>")
target_include_directories(host_memory_bench PRIVATE ${PROJECT_SOURCE_DIR}/samples)
target_link_libraries(host_memory_bench PRIVATE host_memory_port)
