if(NOT AVX2CUDA_TRANSLATOR)
  return()
endif()

add_executable(translation_bench translation_bench.cpp)
target_compile_definitions(translation_bench PRIVATE SAMPLES="${PROJECT_SOURCE_DIR}/samples")
target_link_libraries(translation_bench PRIVATE avx2cuda_workspace)
