if(AVX2CUDA_TRANSLATOR)
  avx2cuda_add_test(lanes_test SOURCES lanes_test.cpp LIBRARIES avx2cuda_workspace)
endif()
