find_package(benchmark REQUIRED)
find_package(Protobuf REQUIRED)
find_package(ONNX REQUIRED)

# Only ./dev bench builds it, so the tests don't wait for it.
add_executable(tilelab_bench EXCLUDE_FROM_ALL simulate_bench.cpp sweep_bench.cpp schedule_bench.cpp model_bench.cpp)
tilelab_configure_target(tilelab_bench)
target_compile_definitions(tilelab_bench PRIVATE
  TILELAB_COMMAND="$<TARGET_FILE:tilelab>"
  TILELAB_CONFIGS="${PROJECT_SOURCE_DIR}/configs"
  TILELAB_HARD_TO_TUNE="${CMAKE_CURRENT_SOURCE_DIR}/hard_to_tune.json"
  TILELAB_SCRATCH="${CMAKE_CURRENT_BINARY_DIR}"
  TILELAB_WORKLOADS="${CMAKE_CURRENT_SOURCE_DIR}/workloads.json")
target_include_directories(tilelab_bench PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(tilelab_bench PRIVATE tilelab::onnx onnx_proto tilelab_framework_internal benchmark::benchmark_main fmt::fmt
  openblas)
add_dependencies(tilelab_bench tilelab)
