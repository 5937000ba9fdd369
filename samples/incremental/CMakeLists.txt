# A project of its own, which docs/tutorial.md builds. avx2cuda's build includes it too.
cmake_minimum_required(VERSION 3.25)
project(incremental C)

if(PROJECT_IS_TOP_LEVEL)
  find_package(avx2cuda REQUIRED)
elseif(NOT AVX2CUDA_TRANSLATOR)
  return()
endif()
set(PIPELINE_BACKEND emulator CACHE STRING "cuda or emulator")

avx2cuda_add_library(stages_gpu SOURCES stages.c BACKEND ${PIPELINE_BACKEND})
add_executable(pipeline main.c on_device.c)
target_link_libraries(pipeline PRIVATE stages_gpu)
