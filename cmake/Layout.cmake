# Gives the build tree the layout of an install prefix. The program finds the rest from its own path:
#   bin/avx2cuda
#   include/avx2cuda/
#   lib/avx2cuda/    one archive for each back end, Boost.Context for the emulator, and what
#                    `verify` builds its programs from

set(prefixes ${PROJECT_BINARY_DIR})
set(AVX2CUDA_PREFIX ${PROJECT_BINARY_DIR})
if(CMAKE_CONFIGURATION_TYPES)
  list(TRANSFORM CMAKE_CONFIGURATION_TYPES PREPEND ${PROJECT_BINARY_DIR}/ OUTPUT_VARIABLE prefixes)
  string(APPEND AVX2CUDA_PREFIX /$<CONFIG>)
endif()
set(AVX2CUDA_PROGRAM ${AVX2CUDA_PREFIX}/bin/avx2cuda)

foreach(prefix IN LISTS prefixes)
  file(MAKE_DIRECTORY ${prefix}/bin ${prefix}/lib/avx2cuda)
  if(NOT IS_DIRECTORY ${prefix}/include)
    file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include ${prefix}/include SYMBOLIC)
  endif()
  configure_file(${AVX2CUDA_BOOST_CONTEXT} ${prefix}/lib/avx2cuda/libboost_context.a COPYONLY)
endforeach()

# The program, and all that it needs to build a library.
add_custom_target(avx2cuda ALL)
add_dependencies(avx2cuda avx2cuda_program)

if(AVX2CUDA_PREBUILT_PROGRAM)
  add_custom_command(OUTPUT ${AVX2CUDA_PROGRAM}
    COMMAND ${CMAKE_COMMAND} -E copy ${AVX2CUDA_PREBUILT_PROGRAM} ${AVX2CUDA_PROGRAM}
    DEPENDS ${AVX2CUDA_PREBUILT_PROGRAM} VERBATIM)
  add_custom_target(avx2cuda_program DEPENDS ${AVX2CUDA_PROGRAM})
endif()

function(_avx2cuda_bundle backend)
  set(parts avx2cuda_runtime_${backend} avx2cuda_host_objects avx2cuda_schedule ${ARGN})
  list(TRANSFORM parts REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
  add_library(avx2cuda_bundle_${backend} STATIC ${objects})
  add_dependencies(avx2cuda_bundle_${backend} ${parts})
  set_target_properties(avx2cuda_bundle_${backend} PROPERTIES
    LINKER_LANGUAGE CXX
    OUTPUT_NAME avx2cuda-${backend}
    ARCHIVE_OUTPUT_DIRECTORY ${AVX2CUDA_PREFIX}/lib/avx2cuda)
  add_dependencies(avx2cuda avx2cuda_bundle_${backend})
endfunction()

set(AVX2CUDA_BACKENDS emulator)
_avx2cuda_bundle(emulator avx2cuda_emulator)
if(AVX2CUDA_HAS_CUDA)
  list(APPEND AVX2CUDA_BACKENDS cuda)
  _avx2cuda_bundle(cuda)
endif()

add_subdirectory(${PROJECT_SOURCE_DIR}/runtime/verify)

set_property(GLOBAL PROPERTY AVX2CUDA_PREFIX ${AVX2CUDA_PREFIX})
set_property(GLOBAL PROPERTY AVX2CUDA_INCLUDE_DIR ${PROJECT_SOURCE_DIR}/include)
set_property(GLOBAL PROPERTY AVX2CUDA_BACKENDS ${AVX2CUDA_BACKENDS})
