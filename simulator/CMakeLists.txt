find_package(Eigen3 REQUIRED NO_MODULE)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
tilelab_library(simulator ${sources})
# Highway includes these files again, by their names, for each instruction set. They take no precompiled header either:
# at -O0, GCC 12 leaves __OPTIMIZE__ defined after a precompiled fmt, and intrinsics that need an immediate then fail.
set(simd_sources src/execution/cube/simd_product.cpp src/execution/vector/simd_folds.cpp src/execution/vector/simd_maps.cpp)
set_source_files_properties(${simd_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON)
target_link_libraries(tilelab_simulator
  PUBLIC tilelab::framework
  PRIVATE $<BUILD_INTERFACE:tilelab_framework_internal> Eigen3::Eigen hwy::hwy)

# Clang takes many minutes to optimise Eigen and Highway under the fuzzer's instrumentation, and neither is a reader.
if(TILELAB_FUZZ AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  set_source_files_properties(src/calibration/least_squares.cpp ${simd_sources} PROPERTIES
    SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS "-O0;-fno-sanitize=fuzzer-no-link,undefined")
endif()
