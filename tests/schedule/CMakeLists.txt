avx2cuda_add_test(schedule_test
  SOURCES allocation_test.cpp launch_test.cpp property_test.cpp survey_test.cpp
  LIBRARIES avx2cuda_runtime_emulator)

if(AVX2CUDA_HAS_CUDA)
  avx2cuda_add_test(schedule_gpu_test GPU SOURCES launch_gpu_test.cu LIBRARIES avx2cuda_runtime_cuda)
endif()
