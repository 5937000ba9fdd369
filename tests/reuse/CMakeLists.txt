if(NOT AVX2CUDA_TRANSLATOR)
  return()
endif()

avx2cuda_add_ports(block_ports SOURCES kernels/tiles.c kernels/rows.c LANES auto
                   OPTIONS --function run_* FLAGS -mavx2 -mfma)
avx2cuda_add_port_test(reuse_test SOURCES reuse_test.cpp PORTS block_ports)
