find_package(CLI11 REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
add_executable(tilelab ${sources})
add_executable(tilelab::tilelab ALIAS tilelab)
tilelab_configure_target(tilelab)
tilelab_install(tilelab BINDIR)
target_link_libraries(tilelab PRIVATE tilelab_experiments_internal tilelab_framework_internal tilelab::onnx
  CLI11::CLI11 fmt::fmt)
set_target_properties(tilelab PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# CLI11 is slow to compile and runs once, so it is built apart from the rest, and without optimization.
set_source_files_properties(src/command_line.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -O0)
