add_library(avx2cuda_schedule STATIC
  box.cpp dependence.cpp diophantine.cpp fallbacks.cpp footprint.cpp form.cpp
  index.cpp inspection.cpp launch.cpp order.cpp partition.cpp piece.cpp queue.cpp
  read_ahead.cpp recorder.cpp recorder_attempts.cpp recorder_peeks.cpp recorder_steps.cpp
  unforeseen.cpp)
target_include_directories(avx2cuda_schedule PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/runtime>)
target_link_libraries(avx2cuda_schedule PUBLIC avx2cuda_warp)
