# What is installed and packaged. The layout is fixed (see Layout.cmake), and a prefix can be moved.
include(CMakePackageConfigHelpers)

set(package_folder ${PROJECT_BINARY_DIR}/package)

function(_avx2cuda_install_pkg_config name description cflags libs)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/avx2cuda.pc.in ${package_folder}/${name}.pc @ONLY)
  install(FILES ${package_folder}/${name}.pc DESTINATION lib/pkgconfig)
endfunction()

install(DIRECTORY include/avx2cuda DESTINATION include)
install(DIRECTORY docs/ DESTINATION share/doc/avx2cuda OPTIONAL)
set_target_properties(avx2cuda_warp PROPERTIES EXPORT_NAME warp)
install(TARGETS avx2cuda_warp EXPORT avx2cudaTargets)
_avx2cuda_install_pkg_config(avx2cuda "The headers of avx2cuda" "" "")

if(AVX2CUDA_TRANSLATOR)
  if(AVX2CUDA_PREBUILT_PROGRAM)
    install(PROGRAMS ${AVX2CUDA_PROGRAM} DESTINATION bin)
  else()
    install(TARGETS avx2cuda_program RUNTIME DESTINATION bin)
  endif()
  install(DIRECTORY ${AVX2CUDA_PREFIX}/lib/avx2cuda DESTINATION lib)
  get_target_property(emulator_options avx2cuda_emulator INTERFACE_COMPILE_OPTIONS)

  set(archives "-L\${prefix}/lib/avx2cuda")
  set(system_libraries "-lstdc++ -lm -ldl -pthread")
  _avx2cuda_install_pkg_config(avx2cuda-emulator "The runtime of ports, on the CPU emulator"
    "-fno-strict-aliasing -fwrapv -ffp-contract=off"
    "${archives} -lavx2cuda-emulator -l:libboost_context.a ${system_libraries}")
  if(AVX2CUDA_HAS_CUDA)
    _avx2cuda_install_pkg_config(avx2cuda-cuda "The runtime of ports, on the GPU" ""
      "${archives} -lavx2cuda-cuda -L${CUDAToolkit_LIBRARY_DIR} -lcudart_static -lrt ${system_libraries}")
  endif()
endif()

configure_package_config_file(cmake/avx2cudaConfig.cmake.in ${package_folder}/avx2cudaConfig.cmake
                              INSTALL_DESTINATION lib/cmake/avx2cuda NO_SET_AND_CHECK_MACRO)
write_basic_package_version_file(${package_folder}/avx2cudaConfigVersion.cmake
                                 COMPATIBILITY SameMinorVersion)
install(FILES ${package_folder}/avx2cudaConfig.cmake ${package_folder}/avx2cudaConfigVersion.cmake
              cmake/AddLibrary.cmake cmake/TargetFlags.cmake
        DESTINATION lib/cmake/avx2cuda)
install(EXPORT avx2cudaTargets NAMESPACE avx2cuda:: DESTINATION lib/cmake/avx2cuda)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_PACKAGE_CONTACT "The avx2cuda maintainers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
if(AVX2CUDA_TRANSLATOR)
  # Clang brings its libraries and its headers, and compiles the original for `verify`.
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "clang-19, libclang-cpp19, libllvm19, g++")
endif()
include(CPack)
