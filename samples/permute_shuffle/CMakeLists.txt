add_library(permute_shuffle_on_emulator OBJECT on_emulator.cpp)
target_link_libraries(permute_shuffle_on_emulator PUBLIC avx2cuda::emulator)
add_executable(permute_shuffle_emulator main.cpp)
target_link_libraries(permute_shuffle_emulator PRIVATE permute_shuffle_on_emulator)
avx2cuda_add_test(permute_shuffle_test SOURCES permute_shuffle_test.cpp
                  LIBRARIES permute_shuffle_on_emulator)

if(AVX2CUDA_HAS_CUDA)
  add_library(permute_shuffle_on_gpu OBJECT on_gpu.cu)
  target_link_libraries(permute_shuffle_on_gpu PUBLIC avx2cuda::warp CUDA::cudart_static)
  set_target_properties(permute_shuffle_on_gpu PROPERTIES CUDA_STANDARD 17)
  add_executable(permute_shuffle main.cpp)
  target_link_libraries(permute_shuffle PRIVATE permute_shuffle_on_gpu)
  avx2cuda_add_test(permute_shuffle_test_gpu GPU SOURCES permute_shuffle_test.cpp
                    LIBRARIES permute_shuffle_on_gpu avx2cuda_skip_without_gpu
                              avx2cuda_runtime_cuda)
endif()
