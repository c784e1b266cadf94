find_package(benchmark REQUIRED)

add_executable(tilelab_bench simulate_bench.cpp)
tilelab_configure_target(tilelab_bench)
target_link_libraries(tilelab_bench PRIVATE tilelab::experiments benchmark::benchmark_main)
