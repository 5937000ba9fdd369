if(NOT AVX2CUDA_TRANSLATOR)
  return()
endif()

avx2cuda_add_test(driver_test
  SOURCES build_test.cpp database_test.cpp input_test.cpp large_source_test.cpp meaning_test.cpp
          options_test.cpp outputs_test.cpp program_test.cpp scan_test.cpp toolchain_test.cpp trace_test.cpp
          translate_test.cpp tuning_test.cpp
  LIBRARIES avx2cuda_workspace avx2cuda_ir)
set_target_properties(driver_test PROPERTIES UNITY_BUILD ON)
string(REGEX MATCH "-fsanitize=[^ ]+" sanitizer_flag "${CMAKE_CXX_FLAGS}")
target_compile_definitions(driver_test PRIVATE HAS_CUDA=$<BOOL:${AVX2CUDA_HAS_CUDA}>
                           SANITIZER_FLAG="${sanitizer_flag}")

# How arguments reach a port does not depend on its width.
avx2cuda_add_ports(c_signatures SOURCES signatures/in_c.c LANES 2
                   OPTIONS --function sig_* --batch sig_sum4:p=4)
avx2cuda_add_ports(cxx_signatures SOURCES signatures/in_cxx.cpp LANES 2
                   OPTIONS --function sig_* --function shifted<3> --function shifted<5>
                           --function first<float> --function first<short>)
avx2cuda_add_port_test(signature_test SOURCES signature_test.cpp PORTS c_signatures cxx_signatures)
