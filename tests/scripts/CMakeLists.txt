add_test(NAME scripts.architectures COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/architectures.sh)
set_tests_properties(scripts.architectures PROPERTIES LABELS cpu)
