if(NOT AVX2CUDA_TRANSLATOR)
  return()
endif()

set(flags -O2 -mavx2 -mfma -mf16c -ffp-contract=off)
set(backends emulator)
if(AVX2CUDA_HAS_CUDA AND NOT AVX2CUDA_NO_GPU_RUNS)
  list(APPEND backends cuda)
endif()

# The original is NAME_original. Its ports, NAME_emulator and NAME_cuda, are built as a user's are.
function(add_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;FUNCTIONS")
  list(TRANSFORM arg_SOURCES PREPEND ${name}/)
  add_library(${name}_original STATIC ${arg_SOURCES})
  target_compile_options(${name}_original PRIVATE ${flags} -Wno-unknown-pragmas)
  foreach(backend IN LISTS backends)
    avx2cuda_add_library(${name}_${backend} SOURCES ${arg_SOURCES} FUNCTIONS ${arg_FUNCTIONS}
                         BACKEND ${backend})
    target_compile_options(${name}_${backend} PRIVATE ${flags})
    set(test ${name}_test)
    set(more "")
    if(backend STREQUAL "cuda")
      set(test ${name}_test_gpu)
      set(more avx2cuda_skip_without_gpu GPU)
    endif()
    avx2cuda_add_test(${test} SOURCES ${name}/${name}_test.cpp
                      LIBRARIES ${name}_original ${name}_${backend} ${more})
    target_include_directories(${test} PRIVATE .)
  endforeach()
endfunction()

add_program(sgemm SOURCES sgemm.c pack.c micro_kernel.c FUNCTIONS sgemm)
add_program(transformer SOURCES forward.c blocks.c vectors.c FUNCTIONS transformer_forward)
add_program(neighbours SOURCES search.cpp kmeans.cpp distance.cpp
            FUNCTIONS neighbours::search neighbours::kmeans_step)
add_program(dynamics SOURCES simulate.c lists.c forces.c FUNCTIONS simulate)
