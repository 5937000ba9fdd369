# The cases are compiled once, as one unit, and linked with each back end's ports.
add_library(host_test_cases OBJECT
  api_test.cpp fixture.cpp libraries_test.cpp lifetime_test.cpp mirror_test.cpp pooling_test.cpp
  staging_test.cpp streaming_test.cpp usage.cpp)
set_target_properties(host_test_cases PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
# Inlined, the replaced operators would look to GCC like a mix of new and free.
set_source_files_properties(usage.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(host_test_cases PRIVATE ..)
target_link_libraries(host_test_cases PUBLIC avx2cuda_warp GTest::gmock ${CMAKE_DL_LIBS})

# add_host_test(NAME BACKEND PORTS_SOURCE [GPU] [SOURCES ...]) also makes the libraries it loads.
function(add_host_test name backend ports)
  add_library(${name}_ports OBJECT ${ports} plugin.cpp)
  target_include_directories(${name}_ports PRIVATE ..)
  target_link_libraries(${name}_ports PUBLIC avx2cuda_runtime_${backend})
  avx2cuda_add_test(${name} ${ARGN} LIBRARIES host_test_cases ${name}_ports)
  foreach(which first second)
    add_library(${name}_${which} MODULE)
    target_link_libraries(${name}_${which} PRIVATE ${name}_ports)
    get_target_property(folder ${name} RUNTIME_OUTPUT_DIRECTORY)
    if(folder)
      set_target_properties(${name}_${which} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${folder})
    endif()
    set_target_properties(${name}_${which} PROPERTIES PREFIX "")
    add_dependencies(${name} ${name}_${which})
  endforeach()
endfunction()

add_host_test(host_test emulator ports_emulator.cpp)

if(AVX2CUDA_HAS_CUDA)
  add_library(host_test_sm_75 OBJECT other_architecture.cu)
  set_target_properties(host_test_sm_75 PROPERTIES CUDA_ARCHITECTURES 75-real)
  target_include_directories(host_test_sm_75 PRIVATE ..)
  target_link_libraries(host_test_sm_75 PRIVATE avx2cuda_warp)

  add_host_test(host_gpu_test cuda ports_gpu.cu GPU SOURCES cuda_devices_test.cpp cuda_test.cpp)
  target_link_libraries(host_gpu_test PRIVATE host_test_sm_75)
  target_link_options(host_gpu_test PRIVATE LINKER:--wrap=cudaDeviceGetAttribute)
endif()
