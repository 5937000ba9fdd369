if(NOT AVX2CUDA_TRANSLATOR)
  return()
endif()

set(sources ${CMAKE_CURRENT_SOURCE_DIR}/sources)
avx2cuda_add_test(verify_test
                  SOURCES advice_test.cpp failing_test.cpp passing_test.cpp timing_test.cpp
                          tuning_test.cpp user_build_test.cpp
                  LIBRARIES avx2cuda_workspace avx2cuda_verify_runtime avx2cuda_runtime_emulator)
set_target_properties(verify_test PROPERTIES UNITY_BUILD ON)
target_compile_definitions(verify_test PRIVATE SOURCES="${sources}" PROGRAM="${AVX2CUDA_PROGRAM}")

if(NOT AVX2CUDA_HAS_CUDA)
  return()
endif()

# One program is emitted as a source file, which nvcc builds with no flags of ours. The other is
# emitted as an executable.
set(verify_program ${CMAKE_CURRENT_BINARY_DIR}/verify_program)
set(tune_program ${CMAKE_CURRENT_BINARY_DIR}/tune_program)
list(GET CMAKE_CUDA_ARCHITECTURES 0 architecture)
string(REGEX REPLACE "^([0-9]+).*" "sm_\\1" architecture ${architecture})
# nvcc also knows `native` and `all`, for which tune makes its own choice.
string(REGEX MATCH "^--arch=sm_.*" tune_architecture --arch=${architecture})
set(inputs avx2cuda avx2cuda_bundle_cuda avx2cuda_verify_runtime ${AVX2CUDA_PROGRAM} ${sources}/timed.c)
add_custom_command(OUTPUT ${verify_program}
  COMMAND ${AVX2CUDA_PROGRAM} verify ${sources}/timed.c --extent counts=9 --emit verify_program.cu
  COMMAND ${CMAKE_CUDA_COMPILER} -std=c++20 -arch=${architecture} verify_program.cu -o verify_program
  DEPENDS ${inputs} VERBATIM)
add_custom_command(OUTPUT ${tune_program}
  COMMAND ${CMAKE_COMMAND} -E env CUDACXX=${CMAKE_CUDA_COMPILER}
          ${AVX2CUDA_PROGRAM} tune ${sources}/timed.c --function inverse --arg n=1048576
          ${tune_architecture} --emit tune_program
  DEPENDS ${inputs} VERBATIM)

avx2cuda_add_test(verify_gpu_test GPU SOURCES gpu_test.cpp LIBRARIES avx2cuda_workspace)
set_source_files_properties(gpu_test.cpp PROPERTIES OBJECT_DEPENDS "${verify_program};${tune_program}")
target_compile_definitions(verify_gpu_test PRIVATE
  VERIFY_PROGRAM="${verify_program}" TUNE_PROGRAM="${tune_program}")
