if(NOT AVX2CUDA_TRANSLATOR)
  return()
endif()

set(flags -mavx2 -mfma -fopenmp)
avx2cuda_add_ports(loop_ports SOURCES kernels/shapes.c kernels/nests.c kernels/neighbours.c
                                      kernels/indices.c kernels/hazards.c kernels/jumps.c
                                      kernels/interchange.c
                   FLAGS ${flags})
avx2cuda_add_ports(reduction_ports SOURCES kernels/reductions.c kernels/in_memory.c
                   OPTIONS --reassociate FLAGS ${flags})
avx2cuda_add_ports(argument_ports SOURCES kernels/arguments.cpp
                   OPTIONS --extent packed=n --extent table=size --extent palette.pixels=palette.width
                           --batch matrix=16,product=16
                           --batch samples=n,packed=n
                   FLAGS ${flags})
avx2cuda_add_port_test(loops_test SOURCES buffers.cpp loops_test.cpp arguments_test.cpp
                       PORTS loop_ports reduction_ports argument_ports)

avx2cuda_add_ports(program_ports SOURCES kernels/programs.c LANES auto OPTIONS --function run_*
                   FLAGS ${flags})
avx2cuda_add_port_test(programs_test SOURCES programs_test.cpp PORTS program_ports)
if(TARGET program_ports_cuda AND NOT AVX2CUDA_NO_GPU_RUNS)
  avx2cuda_add_test(graph_test_gpu GPU SOURCES graph_test.cpp
                    LIBRARIES avx2cuda_skip_without_gpu program_ports program_ports_cuda)
endif()

avx2cuda_add_test(loop_plans_test SOURCES plans_test.cpp LIBRARIES avx2cuda_workspace)
target_compile_definitions(loop_plans_test PRIVATE KERNELS="${CMAKE_CURRENT_SOURCE_DIR}/kernels")
