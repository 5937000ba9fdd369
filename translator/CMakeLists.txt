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

find_library(AVX2CUDA_CLANG_LIBRARY NAMES clang-cpp clang-cpp${LLVM_VERSION_MAJOR}
             HINTS ${LLVM_LIBRARY_DIRS} REQUIRED)
avx2cuda_add_component(frontend avx2cuda_ir ${AVX2CUDA_CLANG_LIBRARY} ${CMAKE_DL_LIBS})
target_precompile_headers(avx2cuda_frontend PRIVATE frontend/clang.h)
target_compile_definitions(avx2cuda_frontend PRIVATE
                           AVX2CUDA_LLVM_LIBRARY_DIR="${LLVM_LIBRARY_DIR}")
