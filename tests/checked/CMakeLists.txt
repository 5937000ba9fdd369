if(NOT AVX2CUDA_TRANSLATOR)
  return()
endif()

avx2cuda_add_ports(checked_ports SOURCES kernels.cpp LANES auto OPTIONS --checked FLAGS -mavx2)
avx2cuda_add_port_test(checked_test SOURCES checked_test.cpp PORTS checked_ports)
