if(NOT AVX2CUDA_TRANSLATOR)
  return()
endif()

# scripts/random-kernels uses these three for any other seeds.
add_executable(random_kernels_generate
               body.cpp carries.cpp dialect.cpp generate.cpp loops.cpp pass.cpp programs.cpp reduced.cpp
               reuse.cpp tables.cpp)
add_library(random_kernels_harness STATIC inputs.cpp random_kernels_test.cpp)
target_link_libraries(random_kernels_harness PRIVATE avx2cuda_warp GTest::gtest)
foreach(target random_kernels_generate random_kernels_harness)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/tests
                                               ${PROJECT_SOURCE_DIR}/include)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON)
endforeach()

# avx2cuda, with the parts that such a run spends its time in optimised whatever the build type.
set(translator ${PROJECT_SOURCE_DIR}/translator)
add_executable(random_kernels_translator EXCLUDE_FROM_ALL ${translator}/program/main.cpp unformatted.cpp)
target_link_libraries(random_kernels_translator PRIVATE avx2cuda_verify)
target_compile_options(random_kernels_translator PRIVATE -O1 -w)
set_target_properties(random_kernels_translator PROPERTIES
  UNITY_BUILD ON UNITY_BUILD_MODE GROUP EXPORT_COMPILE_COMMANDS OFF
  RUNTIME_OUTPUT_DIRECTORY ${AVX2CUDA_PREFIX}/bin)
foreach(folder ir floats analysis carry choose dataflow reuse storage emit inspect)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${translator}/${folder}/*.cpp)
  list(REMOVE_ITEM sources ${translator}/emit/format.cpp)
  target_sources(random_kernels_translator PRIVATE ${sources})
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${folder})
endforeach()

# Generates and ports `count` kernels at one width, and adds them to the lists `objects` and `ports`.
function(add_random_batch first_seed count lanes)
  set(stem random_${first_seed})
  set(path ${CMAKE_CURRENT_BINARY_DIR}/${stem})
  set(flags -fno-strict-aliasing -I${PROJECT_SOURCE_DIR}/tests)
  if(first_seed LESS 2000000)
    set(order --reassociate)
  endif()
  add_custom_command(OUTPUT ${path}.c ${path}_originals.c
    COMMAND random_kernels_generate ${first_seed} ${count} ${lanes} ${path}
    DEPENDS random_kernels_generate COMMENT "Generating the kernels from seed ${first_seed}")
  add_custom_target(${stem}_sources DEPENDS ${path}.c ${path}_originals.c)
  avx2cuda_add_ports(${stem} SOURCES ${path}.c LANES ${lanes}
                     OPTIONS --math strict ${order} --function kernel_* FLAGS ${flags})
  add_dependencies(${stem}_one_width ${stem}_sources)
  # Without this flag, Clang moves negations across operations that the tests round in one direction.
  _avx2cuda_compile_original(${path}_originals.c ${CMAKE_CURRENT_BINARY_DIR}
                             "${flags};-frounding-math")
  # So that it is built once, before the programs that link it.
  target_sources(${stem} PRIVATE ${object})
  list(APPEND objects ${object})
  list(APPEND ports ${stem})
  return(PROPAGATE objects ports)
endfunction()

set(objects "")
set(ports "")
add_random_batch(0 12 auto)
add_random_batch(100 6 8)
add_random_batch(1000000 10 auto)
add_random_batch(2000000 10 auto)
# A pointer whose only described bytes lie outside its buffer.
add_random_batch(603478 1 4)
# Tables of pointers among other bytes that are only perhaps read.
add_random_batch(501093 1 2)
# Its size changes after its first steps have run, and nvcc has crashed on its frame.
add_random_batch(802299 1 4)

list(TRANSFORM ports APPEND _emulator OUTPUT_VARIABLE libraries)
avx2cuda_add_test(random_kernels_test SOURCES ${objects}
                  LIBRARIES random_kernels_harness ${libraries})
if(AVX2CUDA_HAS_CUDA)
  list(TRANSFORM ports APPEND _cuda OUTPUT_VARIABLE libraries)
  avx2cuda_add_test(random_kernels_test_gpu GPU SOURCES ${objects}
                    LIBRARIES avx2cuda_skip_without_gpu random_kernels_harness ${libraries})
endif()
