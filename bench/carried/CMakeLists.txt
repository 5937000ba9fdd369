if(NOT TARGET carried_default_cuda)
  return()
endif()

add_executable(carried_bench carried_bench.cpp cub_baselines.cu)
target_include_directories(carried_bench PRIVATE .. ${PROJECT_SOURCE_DIR}/samples)
target_link_libraries(carried_bench PRIVATE carried_default_cuda chains_default_cuda CUDA::cudart_static)
