# Works out the flags with which CMake would compile a target's sources. A flag that is missed here
# can change what a source means, so that its port differs from the same file on the CPU.
cmake_policy(VERSION 3.25)

# Sets `plain_flags` to what add_definitions() was given besides definitions, such as -mfma. Only an
# old policy reveals them, and CMake 4 no longer has it.
function(_avx2cuda_find_plain_flags)
  set(plain_flags "")
  if(CMAKE_VERSION VERSION_LESS 4)
    block(PROPAGATE plain_flags)
      set(CMAKE_WARN_DEPRECATED OFF)
      cmake_policy(SET CMP0059 OLD)
      get_directory_property(plain_flags DEFINITIONS)
    endblock()
    get_directory_property(definitions COMPILE_DEFINITIONS)
    foreach(definition IN LISTS definitions)
      string(REPLACE " -D${definition} " " " plain_flags "${plain_flags} ")
    endforeach()
  endif()
  return(PROPAGATE plain_flags)
endfunction()

# Appends to `text` a line for each item of a target's property.
function(_avx2cuda_append_property target property prefix)
  set(items "$<TARGET_PROPERTY:${target},${property}>")
  string(APPEND text "$<$<NOT:$<STREQUAL:${items},>>:${prefix}$<JOIN:${items},\n${prefix}>>\n")
  return(PROPAGATE text)
endfunction()

# Writes the file that --c-flags or --cxx-flags takes, in the order of CMake's own command line.
function(_avx2cuda_write_flags target language path)
  set(text "")
  _avx2cuda_append_property(${target} COMPILE_DEFINITIONS -D)
  _avx2cuda_append_property(${target} INCLUDE_DIRECTORIES -I)
  string(APPEND text "SHELL:${CMAKE_${language}_FLAGS}\n")
  foreach(config IN LISTS CMAKE_CONFIGURATION_TYPES CMAKE_BUILD_TYPE)
    string(TOUPPER ${config} upper)
    string(REPLACE ">" "$<ANGLE-R>" flags "${CMAKE_${language}_FLAGS_${upper}}")
    string(APPEND text "$<$<CONFIG:${config}>:SHELL:${flags}>\n")
  endforeach()
  if(language STREQUAL CXX)
    _avx2cuda_append_property(${target} CXX_STANDARD -std=gnu++)
  else()
    _avx2cuda_append_property(${target} C_STANDARD -std=gnu)
  endif()
  _avx2cuda_find_plain_flags()
  string(APPEND text "SHELL:${plain_flags}\nSHELL:$<TARGET_PROPERTY:${target},COMPILE_FLAGS>\n")
  _avx2cuda_append_property(${target} COMPILE_OPTIONS "")

  set(evaluated_as ${language})
  if(NOT CMAKE_${language}_COMPILER_LOADED)
    get_property(enabled GLOBAL PROPERTY ENABLED_LANGUAGES)
    list(GET enabled 0 evaluated_as)
  endif()
  file(GENERATE OUTPUT "${path}" CONTENT "${text}" CONDITION $<COMPILE_LANGUAGE:${evaluated_as}>)
endfunction()

# A folder's flags hold for all of its targets, even those that were added before the flags were set.
function(_avx2cuda_write_flags_at_end_of_folder target language path)
  cmake_language(EVAL CODE
    "cmake_language(DEFER CALL _avx2cuda_write_flags ${target} ${language} [==[${path}]==])")
endfunction()
