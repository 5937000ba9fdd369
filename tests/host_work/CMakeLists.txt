if(NOT AVX2CUDA_TRANSLATOR)
  return()
endif()

avx2cuda_add_ports(host_work_ports SOURCES kernels/heap.c kernels/objects.cpp kernels/scratch.cpp
                                           kernels/dispatch.cpp
                   LANES auto
                   OPTIONS --function run_* FLAGS -mavx2)
avx2cuda_add_port_test(host_work_test SOURCES host_work_test.cpp library.cpp PORTS host_work_ports)
