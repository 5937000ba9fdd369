find_package(Threads REQUIRED)

# Each back end's archive holds these objects too, so that it is all the host code a port needs.
add_library(avx2cuda_host_objects OBJECT
  api.cpp argument_checks.cpp buffer.cpp bulk_copy.cpp byte_set.cpp call_heap.cpp
  channel.cpp chunking.cpp crew.cpp decisions.cpp device_inspector.cpp device_memory.cpp
  enqueued_call.cpp guarded_step.cpp heap.cpp host_services.cpp layout.cpp mirror_api.cpp mirror_placement.cpp
  mirror_table.cpp mirrors.cpp page_server.cpp placement.cpp process.cpp program.cpp
  repeated_copies.cpp residence.cpp returned_pointer.cpp safe_read.cpp search_windows.cpp stage.cpp
  staged_call.cpp trace.cpp undo_log.cpp waiting_call.cpp workspace.cpp
  ../checked/checked_call.cpp ../checked/confinement.cpp ../checked/original_run.cpp
  ../checked/recording.cpp)
# It stands in for memcpy, so it is optimised in debug builds too.
set_source_files_properties(bulk_copy.cpp PROPERTIES COMPILE_OPTIONS -O2)
target_link_libraries(avx2cuda_host_objects PRIVATE avx2cuda_warp avx2cuda_schedule)
# Only host.h is exported: each library must use its own copy of the rest, and its own CUDA runtime.
set(hidden CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
set_target_properties(avx2cuda_host_objects PROPERTIES ${hidden})

function(avx2cuda_add_runtime name)
  add_library(${name} STATIC ${ARGN} $<TARGET_OBJECTS:avx2cuda_host_objects>)
  target_link_libraries(${name}
    PUBLIC avx2cuda_warp avx2cuda_schedule
    PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  set_target_properties(${name} PROPERTIES ${hidden})
endfunction()

avx2cuda_add_runtime(avx2cuda_runtime_emulator emulator_backend.cpp fault_trap.cpp)
target_link_libraries(avx2cuda_runtime_emulator PUBLIC avx2cuda_emulator)

if(AVX2CUDA_HAS_CUDA)
  avx2cuda_add_runtime(avx2cuda_runtime_cuda cuda_backend.cpp cuda_errors.cpp cuda_graphs.cpp
                       cuda_stream_blocks.cpp)
  target_link_libraries(avx2cuda_runtime_cuda PUBLIC CUDA::cudart_static)
endif()
