add_library(avx2cuda_warp INTERFACE)
add_library(avx2cuda::warp ALIAS avx2cuda_warp)
target_include_directories(avx2cuda_warp INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:include>)
target_compile_features(avx2cuda_warp INTERFACE cxx_std_17)

if(NOT AVX2CUDA_HAS_RUNTIME)
  return()
endif()
add_subdirectory(emulator)
add_subdirectory(schedule)
add_subdirectory(host)
