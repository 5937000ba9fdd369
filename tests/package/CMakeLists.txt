# A user's project would have to be built with the same sanitizer as the runtime.
if(NOT AVX2CUDA_TRANSLATOR OR CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  return()
endif()

set(nvcc "")
if(AVX2CUDA_HAS_CUDA)
  set(nvcc ${CMAKE_CUDA_COMPILER})
endif()
foreach(way find_package flags subproject headers_alone debian_package tutorial)
  add_test(NAME package.${way}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check.sh ${way} ${PROJECT_BINARY_DIR} ${nvcc})
  set_tests_properties(package.${way} PROPERTIES LABELS cpu COST 100)
endforeach()
