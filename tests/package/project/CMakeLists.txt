# A user's project, in C alone and written for an older CMake.
cmake_minimum_required(VERSION 3.16)
project(user C)

if(WAY STREQUAL "find_package")
  find_package(avx2cuda 0.1 REQUIRED)
elseif(WAY STREQUAL "add_subdirectory")
  add_subdirectory(${FROM} _deps/avx2cuda-build)
else()
  include(FetchContent)
  FetchContent_Declare(avx2cuda GIT_REPOSITORY ${FROM} GIT_TAG main)
  FetchContent_MakeAvailable(avx2cuda)
endif()

add_library(settings INTERFACE)
target_include_directories(settings INTERFACE include)
target_compile_definitions(settings INTERFACE "$<$<COMPILE_LANGUAGE:C>:FACTOR=(sizeof \"a b' c\")>")

avx2cuda_add_library(gpu SOURCES gain.c FUNCTIONS gain BACKEND emulator TUNING gain.tuning
                     OPTIONS --math fast)
target_link_libraries(gpu PRIVATE settings)
add_executable(app main.c)
target_compile_definitions(app PRIVATE USE_PORT_HEADER)
target_link_libraries(app PRIVATE gpu)

avx2cuda_add_library(replacement SHARED SOURCES gain.c BACKEND emulator OPTIONS --suffix "")
target_include_directories(replacement PRIVATE include)
target_compile_definitions(replacement PRIVATE FACTOR=7)
add_executable(drop_in main.c)
target_link_libraries(drop_in PRIVATE replacement)

if(WITH_CUDA)
  list(APPEND CMAKE_CUDA_ARCHITECTURES 52)  # CUDA 12's default, which is too old for ports.
  avx2cuda_add_library(on_gpu SOURCES gain.c)
  unset(CMAKE_CUDA_ARCHITECTURES)
  target_link_libraries(on_gpu PRIVATE settings)
  add_executable(app_on_gpu main.c)
  target_compile_definitions(app_on_gpu PRIVATE USE_PORT_HEADER)
  target_link_libraries(app_on_gpu PRIVATE on_gpu)

  enable_language(CUDA)
  set(CMAKE_CUDA_STANDARD 14)
  add_executable(own_kernel own_kernel.cu)
  target_link_libraries(own_kernel PRIVATE avx2cuda::warp on_gpu)
endif()
