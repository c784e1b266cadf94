find_package(benchmark REQUIRED)

add_executable(tilelab_bench schedule_bench.cpp simulate_bench.cpp sweep_bench.cpp)
target_compile_definitions(tilelab_bench PRIVATE TILELAB_CONFIGS="${PROJECT_SOURCE_DIR}/configs")
tilelab_configure_target(tilelab_bench)
target_link_libraries(tilelab_bench PRIVATE tilelab::experiments benchmark::benchmark_main)
