# The static archive, so that a generated library needs no Boost where it runs.
find_path(AVX2CUDA_BOOST_INCLUDE_DIR boost/context/detail/fcontext.hpp REQUIRED)
find_library(AVX2CUDA_BOOST_CONTEXT libboost_context.a REQUIRED)

add_library(avx2cuda_emulator STATIC emulator.cpp fiber.cpp half.cpp lanes.cpp)
add_library(avx2cuda::emulator ALIAS avx2cuda_emulator)
target_include_directories(avx2cuda_emulator SYSTEM PRIVATE ${AVX2CUDA_BOOST_INCLUDE_DIR})
target_link_libraries(avx2cuda_emulator PUBLIC avx2cuda_warp PRIVATE ${AVX2CUDA_BOOST_CONTEXT})
# Every shuffle passes through here, so it is optimised in debug builds too.
target_compile_options(avx2cuda_emulator
  PRIVATE -O2
  PUBLIC "$<$<COMPILE_LANGUAGE:CXX>:-fno-strict-aliasing;-fwrapv;-ffp-contract=off>")
