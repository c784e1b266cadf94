find_package(CLI11 REQUIRED)

add_executable(tilelab
  src/calibrate_command.cpp
  src/console.cpp
  src/flags.cpp
  src/import_command.cpp
  src/lower_command.cpp
  src/machines_command.cpp
  src/main.cpp
  src/merge_command.cpp
  src/ops_command.cpp
  src/parser.cpp
  src/progress_bar.cpp
  src/replay_command.cpp
  src/reporter.cpp
  src/run_command.cpp
  src/schema_command.cpp
  src/sweep_command.cpp
  src/sweep_output.cpp
  src/tune_command.cpp)
add_executable(tilelab::tilelab ALIAS tilelab)
tilelab_configure_target(tilelab)
tilelab_install(tilelab BINDIR)
target_link_libraries(tilelab PRIVATE tilelab_experiments_internal tilelab_framework_internal tilelab_onnx_internal
  CLI11::CLI11 fmt::fmt)
set_target_properties(tilelab PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# CLI11 is slow to compile and runs once, so it is built apart from the rest, and without optimization.
set_source_files_properties(src/parser.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -O0)
