# One line for each operator file. src/NAME.cpp defines `void register_NAME(Registry&)`, which the generated list calls.
set(operator_files
  arg_reduce
  attention
  broadcast_to
  cast
  composed
  concat
  conv
  conv_transpose
  cumsum
  curves
  elementwise
  fillpad
  gather
  matmul
  normalize
  other_names
  pad
  permute
  pool
  reduce
  reshape
  resize
  slice
  to_layout
  update
  where
)

list(TRANSFORM operator_files REPLACE ".+" "src/\\0.cpp" OUTPUT_VARIABLE sources)
list(TRANSFORM operator_files REPLACE ".+" "void register_\\0(Registry& registry)" OUTPUT_VARIABLE declarations)
list(TRANSFORM operator_files REPLACE ".+" "register_\\0(registry)" OUTPUT_VARIABLE calls)
configure_file(src/builtin_operators.cpp.in builtin_operators.cpp @ONLY)

find_package(Eigen3 REQUIRED NO_MODULE)
file(GLOB parts CONFIGURE_DEPENDS src/*/*.cpp)
tilelab_library(operators ${sources} ${CMAKE_CURRENT_BINARY_DIR}/builtin_operators.cpp
  ${parts})
target_link_libraries(tilelab_operators PUBLIC tilelab::framework PRIVATE Eigen3::Eigen)
