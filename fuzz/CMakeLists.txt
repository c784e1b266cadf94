add_executable(tilelab_fuzz readers.cpp)
tilelab_configure_target(tilelab_fuzz)
target_link_libraries(tilelab_fuzz PRIVATE tilelab::onnx)
# Only Clang has libFuzzer. Under another compiler the target is there for the linters alone.
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  target_link_options(tilelab_fuzz PRIVATE -fsanitize=fuzzer)
endif()
