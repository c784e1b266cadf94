find_package(Eigen3 REQUIRED NO_MODULE)
find_package(TBB REQUIRED)

tilelab_library(simulator
  src/calibration/calibrate.cpp
  src/calibration/csv.cpp
  src/calibration/least_squares.cpp
  src/calibration/measurements.cpp
  src/calibration/probe.cpp
  src/calibration/sheet_numbers.cpp
  src/chrome_trace.cpp
  src/executor.cpp
  src/advice.cpp
  src/explain.cpp
  src/explain_text.cpp
  src/faults.cpp
  src/global_memory.cpp
  src/host_memory.cpp
  src/l2.cpp
  src/mismatch.cpp
  src/mismatch_pattern.cpp
  src/parallel.cpp
  src/report.cpp
  src/roofline.cpp
  src/simulate.cpp
  src/survey.cpp
  src/timer.cpp
  src/timing.cpp
  src/trace_counters.cpp
  src/verification.cpp
  src/written_bytes.cpp)
include(src/vector_sources.cmake)

target_link_libraries(tilelab_simulator
  PUBLIC tilelab::framework
  PRIVATE $<BUILD_INTERFACE:tilelab_framework_internal> Eigen3::Eigen hwy::hwy TBB::tbb)

# Clang takes many minutes to optimise Eigen and Highway under the fuzzer's instrumentation, and neither is a reader.
if(TILELAB_FUZZ AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  set_source_files_properties(src/calibration/least_squares.cpp src/vector_simd.cpp PROPERTIES
    SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS "-O0;-fno-sanitize=fuzzer-no-link,undefined")
endif()
