cmake_minimum_required(VERSION 3.25)
project(avx2cuda VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Translates SSE and AVX intrinsics to CUDA")

include(cmake/ProjectOptions.cmake)

add_subdirectory(runtime)
if(AVX2CUDA_TRANSLATOR)
  add_subdirectory(translator)
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(CTest)
  if(BUILD_TESTING)
    include(cmake/Testing.cmake)
    add_subdirectory(tests)
    add_subdirectory(samples)
    add_subdirectory(bench)
  endif()
endif()
