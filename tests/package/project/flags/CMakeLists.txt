# Each way to give a target a flag. The port and the original must see the same ones.
cmake_minimum_required(VERSION 3.16)
project(flags C)
find_package(avx2cuda REQUIRED)

avx2cuda_add_library(port SOURCES flags.c BACKEND emulator OPTIONS -w -- -DFROM_OPTIONS=1)
add_executable(app main.c flags.c)
target_link_libraries(app PRIVATE port)
target_compile_definitions(app PRIVATE FROM_OPTIONS=1)

# These come after the targets, and still hold for them.
string(APPEND CMAKE_C_FLAGS " -DFROM_VARIABLE=2 -UWITHDRAWN")
string(APPEND CMAKE_C_FLAGS_DEBUG " '-DFROM_CONFIGURATION=(3 * (2 > 1))'")
set(CMAKE_BUILD_TYPE Debug)
if(CMAKE_VERSION VERSION_LESS 4)
  add_definitions(-funsigned-char)
else()
  string(APPEND CMAKE_C_FLAGS " -funsigned-char")
endif()
add_definitions(-DQUOTED="abc")

foreach(target port app)
  set_target_properties(${target} PROPERTIES COMPILE_FLAGS "-D FROM_PROPERTY=5" C_STANDARD 99)
  target_compile_options(${target} PRIVATE "SHELL:-D FROM_SHELL=6")
  target_compile_definitions(${target} PRIVATE WITHDRAWN)
endforeach()
