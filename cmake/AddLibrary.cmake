# avx2cuda_add_library(NAME [STATIC|SHARED] SOURCES FILE... [FUNCTIONS NAME...]
#                      [BACKEND cuda|emulator] [TUNING FILE] [OPTIONS OPTION...])
#
# The avx2cuda program both translates and compiles, and the runtime is linked by its path. So the
# calling project need not enable C++ or CUDA.
cmake_policy(VERSION 3.25)
include("${CMAKE_CURRENT_LIST_DIR}/TargetFlags.cmake")

# Sets `runtime` to the back end's archive, `dependencies` to what must be linked after it, and
# `environment` to what tells the program which compilers this build uses.
function(_avx2cuda_find_backend backend)
  get_property(prefix GLOBAL PROPERTY AVX2CUDA_PREFIX)
  get_property(backends GLOBAL PROPERTY AVX2CUDA_BACKENDS)
  if(NOT backend MATCHES "^(cuda|emulator)$")
    message(FATAL_ERROR "avx2cuda_add_library: BACKEND takes cuda or emulator, not '${backend}'")
  elseif(NOT backends)
    message(FATAL_ERROR "avx2cuda_add_library: this avx2cuda has no translator, which needs "
                        "Clang 19, Boost.Context and AVX2CUDA_TRANSLATOR=ON")
  elseif(NOT backend IN_LIST backends)
    message(FATAL_ERROR "avx2cuda_add_library: avx2cuda was built without nvcc, so it has no GPU "
                        "back end. Build it again, or pass BACKEND emulator.")
  endif()
  set(environment "")
  if(CMAKE_CXX_COMPILER_ARG1)  # The project was configured with a CXX such as `ccache g++`.
    set(environment "CXX='${CMAKE_CXX_COMPILER}' ${CMAKE_CXX_COMPILER_ARG1}")
  elseif(CMAKE_CXX_COMPILER_LOADED)
    set(environment "CXX=${CMAKE_CXX_COMPILER}")
  endif()
  set(dependencies "${prefix}/lib/avx2cuda/libboost_context.a")
  if(backend STREQUAL cuda)
    if(NOT TARGET CUDA::cudart_static OR NOT CUDAToolkit_NVCC_EXECUTABLE)
      find_package(CUDAToolkit 12.0 REQUIRED)
    endif()
    set(dependencies CUDA::cudart_static)
    list(APPEND environment "CUDACXX=${CUDAToolkit_NVCC_EXECUTABLE}")
    if(CMAKE_CUDA_HOST_COMPILER)
      list(APPEND environment "CUDAHOSTCXX=${CMAKE_CUDA_HOST_COMPILER}")
    endif()
  endif()
  set(runtime "${prefix}/lib/avx2cuda/libavx2cuda-${backend}.a")
  list(APPEND dependencies stdc++ m pthread ${CMAKE_DL_LIBS})
  return(PROPAGATE runtime dependencies environment)
endfunction()

function(avx2cuda_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "STATIC;SHARED" "BACKEND;TUNING"
                        "SOURCES;FUNCTIONS;OPTIONS")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "avx2cuda_add_library: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  elseif(NOT arg_SOURCES)
    message(FATAL_ERROR "avx2cuda_add_library: SOURCES is required")
  endif()
  if(NOT DEFINED arg_BACKEND)
    set(arg_BACKEND cuda)
  endif()
  _avx2cuda_find_backend(${arg_BACKEND})

  # An empty argument would be lost on the way to the command line.
  string(REGEX REPLACE "(^|;)--suffix;(;|$)" "\\1--suffix=\\2" options "${arg_OPTIONS}")
  list(TRANSFORM arg_FUNCTIONS PREPEND --function=)
  # The user's options come last, since they may end in `--` and compiler flags.
  list(PREPEND options ${arg_FUNCTIONS} --backend=${arg_BACKEND})
  if(DEFINED arg_TUNING)
    list(PREPEND options "--tuning=${arg_TUNING}")
  endif()
  if(arg_BACKEND STREQUAL cuda AND NOT options MATCHES "(^|;)--arch")
    foreach(architecture IN LISTS CMAKE_CUDA_ARCHITECTURES)
      if(NOT architecture MATCHES "^([0-9]+)[af]?")
        continue()
      elseif(CMAKE_MATCH_1 LESS 70)  # With CUDA 12, CMake's default is 52.
        message(STATUS "avx2cuda: ${name} is not built for sm_${CMAKE_MATCH_1}: ports need sm_70")
      else()
        list(PREPEND options --arch=sm_${CMAKE_MATCH_0})
      endif()
    endforeach()
  endif()
  foreach(language C CXX)
    if(CMAKE_${language}_COMPILER_LOADED)
      string(TOLOWER ${language} prefix)
      set(compiler "${CMAKE_${language}_COMPILER}")
      if(CMAKE_${language}_COMPILER_ARG1)
        set(compiler "'${compiler}' ${CMAKE_${language}_COMPILER_ARG1}")
      endif()
      list(PREPEND options "--${prefix}-compiler=${compiler}")
    endif()
  endforeach()
  set(stem_suffix "")
  if(options MATCHES "(^|;)--stem-suffix[=;]([^;]*)")
    set(stem_suffix ${CMAKE_MATCH_2})
  endif()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}.avx2cuda")
  if(CMAKE_CONFIGURATION_TYPES)
    string(APPEND folder /$<CONFIG>)
  endif()
  set(object "${folder}/${name}.o")
  set(sources "")
  set(headers "")
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(GET source STEM LAST_ONLY stem)
    list(APPEND sources "${source}")
    list(APPEND headers "${folder}/${stem}${stem_suffix}_cuda.h"
                        "${folder}/${stem}${stem_suffix}_cuda.cuh")
  endforeach()

  get_property(prefix GLOBAL PROPERTY AVX2CUDA_PREFIX)
  get_property(include_folder GLOBAL PROPERTY AVX2CUDA_INCLUDE_DIR)
  file(GLOB_RECURSE runtime_headers "${include_folder}/avx2cuda/*")
  _avx2cuda_write_flags_at_end_of_folder(${name} C "${folder}/c_flags.txt")
  _avx2cuda_write_flags_at_end_of_folder(${name} CXX "${folder}/cxx_flags.txt")
  add_custom_command(OUTPUT "${object}" BYPRODUCTS ${headers}
    COMMAND ${CMAKE_COMMAND} -E env ${environment} --
            "${prefix}/bin/avx2cuda" build ${sources} -o "${object}"
            --keep-unchanged --depfile "${object}.d" --plain-depfile
            --c-flags "${folder}/c_flags.txt" --cxx-flags "${folder}/cxx_flags.txt" ${options}
    DEPENDS ${sources} "${folder}/c_flags.txt" "${folder}/cxx_flags.txt" "${prefix}/bin/avx2cuda"
            ${runtime_headers}
    DEPFILE "${object}.d"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Porting ${name} with avx2cuda"
    VERBATIM)

  if(arg_SHARED OR (BUILD_SHARED_LIBS AND NOT arg_STATIC))
    add_library(${name} SHARED "${object}" ${headers})
    # All of it, so that the library exports every function of <avx2cuda/host.h>.
    set(runtime "$<LINK_LIBRARY:WHOLE_ARCHIVE,${runtime}>")
  else()
    add_library(${name} STATIC "${object}" ${headers})
  endif()
  if(CMAKE_CXX_COMPILER_LOADED)
    set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX)
  else()
    set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C)
  endif()
  set_property(TARGET ${name} PROPERTY AVX2CUDA_SOURCES "${sources}")
  target_include_directories(${name} INTERFACE "$<BUILD_INTERFACE:${folder}>"
                                               "$<BUILD_INTERFACE:${include_folder}>")
  target_link_libraries(${name} PRIVATE "${runtime}" ${dependencies})
  if(TARGET avx2cuda_bundle_${arg_BACKEND})
    add_dependencies(${name} avx2cuda_program avx2cuda_bundle_${arg_BACKEND})
  endif()
endfunction()
