if(NOT AVX2CUDA_TRANSLATOR)
  return()
endif()

add_executable(random_kernels_generate body.cpp dialect.cpp generate.cpp loops.cpp reduced.cpp)
target_include_directories(random_kernels_generate PRIVATE ${PROJECT_SOURCE_DIR}/tests)

# Generates and ports `count` kernels at one width, and adds them to the lists `sources` and `ports`.
function(add_random_batch first_seed count lanes)
  set(stem random_${first_seed})
  set(path ${CMAKE_CURRENT_BINARY_DIR}/${stem})
  add_custom_command(OUTPUT ${path}.c ${path}_list.cpp
    COMMAND random_kernels_generate ${first_seed} ${count} ${lanes} ${path}
    DEPENDS random_kernels_generate COMMENT "Generating the kernels from seed ${first_seed}")
  add_custom_target(${stem}_sources DEPENDS ${path}.c ${path}_list.cpp)
  avx2cuda_add_ports(${stem} SOURCES ${path}.c LANES ${lanes}
                     OPTIONS --reassociate --function kernel_* FLAGS -fno-strict-aliasing ${ARGN})
  add_dependencies(${stem}_translation ${stem}_sources)
  set_source_files_properties(${path}_list.cpp PROPERTIES
    COMPILE_OPTIONS "-w;-O0;-march=haswell;-ffp-contract=off;-fno-strict-aliasing")
  list(APPEND sources ${path}_list.cpp)
  list(APPEND ports ${stem})
  return(PROPAGATE sources ports)
endfunction()

set(sources random_kernels_test.cpp)
set(ports "")
add_random_batch(0 12 auto)
add_random_batch(100 6 8)
avx2cuda_add_port_test(random_kernels_test SOURCES ${sources} PORTS ${ports})

add_subdirectory(long_run EXCLUDE_FROM_ALL)
