find_package(GTest REQUIRED)
include(GoogleTest)

add_custom_target(gpu_tests)

# avx2cuda_add_test(NAME SOURCES ... [LIBRARIES ...] [GPU])
# A GoogleTest program. GPU gives it the label "gpu"; its cases must skip where there is none.
function(avx2cuda_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "GPU" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gmock GTest::gtest_main)
  set(label cpu)
  if(arg_GPU)
    set(label gpu)
    add_dependencies(gpu_tests ${name})
    set_target_properties(${name} PROPERTIES
                          RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/gpu-tests)
  endif()
  gtest_discover_tests(${name} TEST_PREFIX "${name}." DISCOVERY_MODE PRE_TEST
                       DISCOVERY_TIMEOUT 60 PROPERTIES LABELS ${label})
endfunction()

# Adds each folder below the current one that has a CMakeLists.txt.
function(avx2cuda_add_subdirectories)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()
