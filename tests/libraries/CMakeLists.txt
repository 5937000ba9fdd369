find_path(AVX2CUDA_VOLK_INCLUDE_DIR volk/volk.h)
if(NOT AVX2CUDA_TRANSLATOR OR NOT AVX2CUDA_VOLK_INCLUDE_DIR)
  message(STATUS "The libraries' test needs the translator and the packages of scripts/test")
  return()
endif()

add_test(NAME libraries.spread
  COMMAND ${PROJECT_SOURCE_DIR}/scripts/libraries --spread --backend emulator
          --program ${AVX2CUDA_PROGRAM} --out ${CMAKE_CURRENT_BINARY_DIR}/reports)
set_tests_properties(libraries.spread PROPERTIES LABELS cpu PROCESSORS 2)
