if(NOT AVX2CUDA_TRANSLATOR)
  return()
endif()

avx2cuda_add_ports(carry_ports SOURCES kernels/sums.c kernels/scans.c kernels/positions.c
                   kernels/tables.c kernels/searches.c kernels/chains.c kernels/scatters.c
                   kernels/columns.c LANES auto OPTIONS --function run_* FLAGS -mavx2 -mfma -mbmi2)
avx2cuda_add_port_test(carry_test SOURCES carry_test.cpp search_test.cpp PORTS carry_ports)
