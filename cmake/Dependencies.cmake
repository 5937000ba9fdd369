# Finds Boost.Context, for the emulator, and Clang, for the translator. A parent project that links
# only avx2cuda::warp needs neither, so a subproject leaves out what it cannot build.

# The static archive, so that a generated library needs no Boost where it runs.
find_library(AVX2CUDA_BOOST_CONTEXT libboost_context.a)
find_path(AVX2CUDA_BOOST_INCLUDE_DIR boost/context/detail/fcontext.hpp)
set(AVX2CUDA_HAS_RUNTIME OFF)
set(missing "")
if(AVX2CUDA_BOOST_CONTEXT AND AVX2CUDA_BOOST_INCLUDE_DIR)
  set(AVX2CUDA_HAS_RUNTIME ON)
elseif(AVX2CUDA_TRANSLATOR OR BUILD_TESTING)
  list(APPEND missing "Boost.Context (Debian: libboost-context-dev)")
endif()

if(AVX2CUDA_TRANSLATOR)
  find_package(LLVM 19.1 QUIET CONFIG HINTS /usr/lib/llvm-19)
  if(LLVM_FOUND)
    find_library(AVX2CUDA_CLANG_LIBRARY clang-cpp HINTS ${LLVM_LIBRARY_DIRS})
  endif()
  if(NOT (LLVM_FOUND AND AVX2CUDA_CLANG_LIBRARY AND EXISTS ${LLVM_INCLUDE_DIR}/clang/AST))
    list(APPEND missing "Clang 19 (Debian: clang-19 libclang-19-dev libclang-cpp19-dev llvm-19-dev)")
  endif()
endif()

list(JOIN missing " and " missing)
if(missing AND PROJECT_IS_TOP_LEVEL)
  message(FATAL_ERROR "Cannot find ${missing}. For the headers alone, configure with "
                      "-DAVX2CUDA_TRANSLATOR=OFF -DBUILD_TESTING=OFF.")
elseif(missing)
  message(STATUS "avx2cuda: building no translator without ${missing}")
  set(AVX2CUDA_TRANSLATOR OFF)
endif()
