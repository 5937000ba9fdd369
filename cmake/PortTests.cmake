# Differential tests: a source's ports, at several widths, beside the original.

find_program(AVX2CUDA_REFERENCE_COMPILER clang-19 HINTS /usr/lib/llvm-19/bin)

# Translates the kernels of all the suites at one width each, and compiles none of them.
add_custom_target(translations)

# Compiles an original as the reference for exactness, and sets `object` to the result's path.
function(_avx2cuda_compile_original source folder flags)
  cmake_path(GET source FILENAME file)
  set(object ${folder}/${file}.o)
  # One thread gives the order that results are compared in.
  list(REMOVE_ITEM flags -fopenmp)
  add_custom_command(OUTPUT ${object}
    COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} ${AVX2CUDA_REFERENCE_COMPILER} -c ${source} -o ${object}
            -mavx2 -mfma -mf16c -mbmi -mbmi2 -mlzcnt -mpopcnt -ffp-contract=off -fPIC
            -Wno-everything ${flags} -MD -MF ${object}.d
    DEPENDS ${source} DEPFILE ${object}.d COMMENT "Compiling the original ${file}" VERBATIM)
  return(PROPAGATE object)
endfunction()

# Translates a source at each width. Sets `outputs` to the files made, `header_lines` to the
# includes of their headers, and `unit` to a path that, with .cpp or .cu, compiles them all at once.
# The source's name picks one of the outputs, so that all widths get their turn. That is `picked`.
function(_avx2cuda_translate_widths source folder tag widths options)
  cmake_path(GET source STEM LAST_ONLY stem)
  set(outputs "")
  set(header_lines "")
  set(source_lines "")
  foreach(lanes IN LISTS widths)
    set(suffix ${tag}_l${lanes})
    set(base ${folder}/${stem}${suffix})
    add_custom_command(OUTPUT ${base}.cu ${base}_cuda.h ${base}_cuda.cuh
      COMMAND ${AVX2CUDA_PROGRAM} translate ${source} -o ${folder} --lanes ${lanes}
              --suffix ${suffix} --stem-suffix ${suffix} --keep-unchanged -w --depfile ${base}.d
              --plain-depfile ${options}
      DEPENDS ${source} ${AVX2CUDA_PROGRAM} DEPFILE ${base}.d
      WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
      COMMENT "Translating ${stem}${suffix}" VERBATIM)
    list(APPEND outputs ${base}.cu)
    string(APPEND header_lines "#include \"${stem}${suffix}_cuda.h\"\n")
    string(APPEND source_lines "#include \"${stem}${suffix}.cu\"\n")
  endforeach()
  set(unit ${folder}/${stem}_all_widths)
  string(MD5 digest ${stem})
  string(SUBSTRING ${digest} 0 4 digest)
  list(LENGTH outputs count)
  math(EXPR turn "0x${digest} % ${count}")
  list(GET outputs ${turn} picked)
  file(CONFIGURE OUTPUT ${unit}.cpp CONTENT "${source_lines}")
  if(AVX2CUDA_NO_GPU_RUNS)
    set(source_lines "#include \"${picked}\"\n")
  endif()
  file(CONFIGURE OUTPUT ${unit}.cu CONTENT "${source_lines}")
  return(PROPAGATE outputs header_lines unit picked)
endfunction()

# Sets `macros` to the definitions that tests/support/port_test.h builds on.
function(_avx2cuda_width_macros widths)
  list(POP_BACK widths last)
  set(choices "")
  set(numbers "")
  foreach(lanes IN LISTS widths)
    string(REPLACE auto 0 number ${lanes})
    string(APPEND choices "(lanes) == ${number} ? f##_l${lanes}##ending __VA_ARGS__ : ")
    string(APPEND numbers "${number}, ")
  endforeach()
  string(REPLACE auto 0 number ${last})
  set(macros "#define AVX2CUDA_WIDTHS ${numbers}${number}
#define AVX2CUDA_AT_WIDTH(lanes, f, ending, ...) (${choices}f##_l${last}##ending __VA_ARGS__)
#define DECLARE_ORIGINAL(f) decltype(f##_l${last}) f\n" PARENT_SCOPE)
endfunction()

# avx2cuda_add_ports(NAME SOURCES FILE... [LANES 8|4|2|1|auto...] [TAG WORD] [OPTIONS OPTION...]
#                    [FLAGS COMPILER_FLAG...] [NO_GPU])
# At width 8, `f` becomes `f_l8`, or `f_WORD_l8`. The target NAME has the originals and NAME.h, which
# declares all the ports. NAME_emulator and NAME_cuda have the ports and a runtime as well.
function(avx2cuda_add_ports name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "NO_GPU" "TAG" "SOURCES;LANES;OPTIONS;FLAGS")
  if(NOT arg_LANES)
    set(arg_LANES 8 4 2 1)
  endif()
  list(TRANSFORM arg_TAG PREPEND _)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${name}.ports)
  set(header "#pragma once\n")
  set(compilers --c-compiler=${AVX2CUDA_REFERENCE_COMPILER}
                --cxx-compiler=${AVX2CUDA_REFERENCE_COMPILER})
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    _avx2cuda_compile_original(${source} ${folder} "${arg_FLAGS}")
    _avx2cuda_translate_widths(${source} ${folder} "${arg_TAG}" "${arg_LANES}"
                               "${compilers};${arg_OPTIONS};--;-ffp-contract=off;${arg_FLAGS}")
    list(APPEND all_objects ${object})
    list(APPEND all_outputs ${outputs})
    list(APPEND all_picked ${picked})
    list(APPEND all_units ${unit})
    string(APPEND header "${header_lines}")
  endforeach()
  _avx2cuda_width_macros("${arg_LANES}")
  file(CONFIGURE OUTPUT ${folder}/${name}.h CONTENT "${header}${macros}")

  add_custom_target(${name}_translation DEPENDS ${all_outputs})
  add_custom_target(${name}_one_width DEPENDS ${all_picked})
  add_dependencies(${name}_one_width avx2cuda_program)
  add_dependencies(${name}_translation ${name}_one_width)
  get_directory_property(is_optional EXCLUDE_FROM_ALL)
  if(NOT is_optional)
    add_dependencies(translations ${name}_one_width)
  endif()
  add_library(${name} STATIC ${all_objects})
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX)
  target_include_directories(${name} PUBLIC ${folder})
  target_link_libraries(${name} PUBLIC avx2cuda_warp)
  add_dependencies(${name} ${name}_translation)

  set(backends emulator)
  set(extensions .cpp .cu)
  if(AVX2CUDA_HAS_CUDA AND NOT arg_NO_GPU)
    list(APPEND backends cuda)
  endif()
  foreach(backend IN LISTS backends)
    list(POP_FRONT extensions extension)
    list(TRANSFORM all_units APPEND ${extension} OUTPUT_VARIABLE units)
    add_library(${name}_${backend} STATIC ${units})
    set_target_properties(${name}_${backend} PROPERTIES CXX_STANDARD 17 CUDA_STANDARD 17)
    target_link_libraries(${name}_${backend} PUBLIC ${name} avx2cuda_runtime_${backend})
  endforeach()
endfunction()

# avx2cuda_add_port_test(NAME SOURCES FILE... PORTS NAME... [LIBRARIES ...])
# The cases are compiled once. NAME runs them on the emulator, and NAME_gpu on the GPU.
function(avx2cuda_add_port_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;PORTS;LIBRARIES")
  add_library(${name}_cases OBJECT ${arg_SOURCES})
  target_include_directories(${name}_cases PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name}_cases PUBLIC ${arg_PORTS} ${arg_LIBRARIES} GTest::gmock)
  set(cases $<TARGET_OBJECTS:${name}_cases>)

  list(TRANSFORM arg_PORTS APPEND _emulator OUTPUT_VARIABLE ports)
  avx2cuda_add_test(${name} SOURCES ${cases} LIBRARIES ${ports} ${arg_LIBRARIES})
  list(TRANSFORM arg_PORTS APPEND _cuda OUTPUT_VARIABLE ports)
  foreach(port IN LISTS ports)
    if(NOT TARGET ${port} OR AVX2CUDA_NO_GPU_RUNS)
      return()
    endif()
  endforeach()
  avx2cuda_add_test(${name}_gpu GPU SOURCES ${cases}
                    LIBRARIES avx2cuda_skip_without_gpu ${ports} ${arg_LIBRARIES})
endfunction()

add_library(avx2cuda_skip_without_gpu OBJECT EXCLUDE_FROM_ALL
            ${PROJECT_SOURCE_DIR}/tests/support/skip_without_gpu.cpp)
target_link_libraries(avx2cuda_skip_without_gpu PRIVATE avx2cuda_warp GTest::gtest)

if(NOT AVX2CUDA_TRANSLATOR)
  return()
endif()

# For tests that run the avx2cuda program itself.
add_library(avx2cuda_workspace STATIC EXCLUDE_FROM_ALL
            ${PROJECT_SOURCE_DIR}/tests/support/workspace.cpp)
target_include_directories(avx2cuda_workspace PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(avx2cuda_workspace PUBLIC AVX2CUDA_PROGRAM="${AVX2CUDA_PROGRAM}")
add_dependencies(avx2cuda_workspace avx2cuda)
