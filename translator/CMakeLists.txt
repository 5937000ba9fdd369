# Each folder is one library. Only the front end sees Clang's syntax tree.
function(avx2cuda_add_component name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_library(avx2cuda_${name} STATIC EXCLUDE_FROM_ALL ${sources})
  target_include_directories(avx2cuda_${name} PUBLIC . ${PROJECT_SOURCE_DIR}/include)
  target_include_directories(avx2cuda_${name} SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS})
  target_link_libraries(avx2cuda_${name} PUBLIC ${ARGN} LLVM)
  # Most of the compile time goes into headers.
  set_target_properties(avx2cuda_${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endfunction()

avx2cuda_add_component(ir)
avx2cuda_add_component(floats avx2cuda_ir)
avx2cuda_add_component(frontend avx2cuda_floats ${AVX2CUDA_CLANG_LIBRARY})
target_precompile_headers(avx2cuda_frontend PRIVATE frontend/syntax/clang.h)
# Each unit pays for instantiating Clang's templates, even with the precompiled header.
set_target_properties(avx2cuda_frontend PROPERTIES UNITY_BUILD_BATCH_SIZE 12)
target_compile_definitions(avx2cuda_frontend PRIVATE AVX2CUDA_LLVM_LIBRARY_DIR="${LLVM_LIBRARY_DIR}")
avx2cuda_add_component(analysis avx2cuda_floats)
avx2cuda_add_component(wrap avx2cuda_floats)
avx2cuda_add_component(dataflow avx2cuda_wrap avx2cuda_analysis)
avx2cuda_add_component(carry avx2cuda_dataflow)
avx2cuda_add_component(choose avx2cuda_carry)
avx2cuda_add_component(outline avx2cuda_choose)
avx2cuda_add_component(fuse avx2cuda_outline)
avx2cuda_add_component(configure avx2cuda_outline)
avx2cuda_add_component(reuse avx2cuda_outline)
avx2cuda_add_component(report avx2cuda_reuse)
avx2cuda_add_component(storage avx2cuda_reuse)
avx2cuda_add_component(emit avx2cuda_storage avx2cuda_report ${AVX2CUDA_CLANG_LIBRARY})
avx2cuda_add_component(inspect avx2cuda_storage)
avx2cuda_add_component(driver avx2cuda_frontend avx2cuda_fuse avx2cuda_configure avx2cuda_emit avx2cuda_inspect)
avx2cuda_add_component(verify avx2cuda_driver ${CMAKE_DL_LIBS})
set_target_properties(avx2cuda_analysis PROPERTIES UNITY_BUILD_BATCH_SIZE 12)
target_compile_definitions(avx2cuda_driver PRIVATE AVX2CUDA_CHECKS_STAGES=$<BOOL:${BUILD_TESTING}>)

# A runtime that was compiled with a sanitizer must be linked with it.
string(REGEX MATCH "-fsanitize=[^ ]+" sanitizer_flag "${CMAKE_CXX_FLAGS}")
target_compile_definitions(avx2cuda_driver PUBLIC
  AVX2CUDA_VERSION="${PROJECT_VERSION}"
  AVX2CUDA_LLVM_TOOLS_DIR="${LLVM_TOOLS_BINARY_DIR}"
  AVX2CUDA_SANITIZER_FLAG="${sanitizer_flag}")
if(sanitizer_flag MATCHES "address")
  # An object, since nothing would draw it out of an archive.
  add_library(avx2cuda_sanitizers OBJECT EXCLUDE_FROM_ALL sanitizers/clang_library.cpp)
  target_link_libraries(avx2cuda_frontend INTERFACE $<TARGET_OBJECTS:avx2cuda_sanitizers>)
  add_dependencies(avx2cuda_frontend avx2cuda_sanitizers)
endif()

if(AVX2CUDA_PREBUILT_PROGRAM)
  return()
endif()
add_executable(avx2cuda_program program/main.cpp)
target_link_libraries(avx2cuda_program PRIVATE avx2cuda_verify)
set_target_properties(avx2cuda_program PROPERTIES
  OUTPUT_NAME avx2cuda
  RUNTIME_OUTPUT_DIRECTORY ${AVX2CUDA_PREFIX}/bin
  INSTALL_RPATH_USE_LINK_PATH ON)
