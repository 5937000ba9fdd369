cmake_minimum_required(VERSION 3.16)
project(headers_alone CXX)

add_subdirectory(${FROM} avx2cuda)
add_executable(app main.cpp)
target_link_libraries(app PRIVATE avx2cuda::warp)
