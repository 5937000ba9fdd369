include(CheckLanguage)

option(AVX2CUDA_TRANSLATOR "Build the translator, which needs Clang 19" ON)
option(AVX2CUDA_CUDA "Build the GPU back end if nvcc is present" ON)
option(AVX2CUDA_WERROR "Treat warnings as errors" OFF)
option(AVX2CUDA_NO_GPU_RUNS
       "GPU tests are only compiled: each source at one width, without optimisation" OFF)
option(AVX2CUDA_SANITIZE "Build the C++ code with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
set(AVX2CUDA_PREBUILT_PROGRAM "" CACHE FILEPATH
    "An avx2cuda program of this version, to be used instead of building the translator")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()

set(AVX2CUDA_HAS_CUDA OFF)
if(AVX2CUDA_CUDA AND NOT (PROJECT_IS_TOP_LEVEL AND BUILD_TESTING))
  # What is installed has no kernels, and enabling CUDA here would get in a parent project's way.
  find_package(CUDAToolkit 12.0 QUIET)
  set(AVX2CUDA_HAS_CUDA ${CUDAToolkit_FOUND})
elseif(AVX2CUDA_CUDA)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
      set(CMAKE_CUDA_ARCHITECTURES 90)
    endif()
    set(CMAKE_CUDA_STANDARD 20)
    enable_language(CUDA)
    if(NOT CMAKE_CUDA20_STANDARD_COMPILE_OPTION)  # CMake knows nvcc's flag only from 3.25.2 on.
      set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
      set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
    endif()
    find_package(CUDAToolkit 12.0 REQUIRED)
    set(AVX2CUDA_HAS_CUDA ON)
  endif()
endif()

add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra>")
if(AVX2CUDA_NO_GPU_RUNS AND CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 13.0)
  add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:--Ofast-compile=max>")
endif()
if(AVX2CUDA_WERROR)
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Werror>"
                      "$<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings>")
endif()
if(AVX2CUDA_SANITIZE)
  # In this variable, since that is where the rest of the build looks for a user's own sanitizer.
  string(APPEND CMAKE_CXX_FLAGS " -fsanitize=address,undefined -fno-sanitize-recover=undefined"
                                " -D_GLIBCXX_ASSERTIONS -g1")
endif()
