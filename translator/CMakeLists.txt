find_package(LLVM 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19)

# Each folder is one library. Only the front end sees Clang's headers.
function(avx2cuda_add_component name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_library(avx2cuda_${name} STATIC ${sources})
  target_include_directories(avx2cuda_${name} PUBLIC . ${PROJECT_SOURCE_DIR}/include)
  target_include_directories(avx2cuda_${name} SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS})
  target_link_libraries(avx2cuda_${name} PUBLIC LLVM ${ARGN})
endfunction()

avx2cuda_add_component(ir)
