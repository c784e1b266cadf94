find_package(Protobuf REQUIRED)
find_package(ONNX REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS src/profile/*.cpp)
tilelab_add_folder(experiments ${sources})

file(GLOB sources CONFIGURE_DEPENDS src/onnx/*.cpp src/aten/*.cpp)
tilelab_library(onnx ${sources})
target_link_libraries(tilelab_onnx PUBLIC tilelab::experiments PRIVATE ${CMAKE_DL_LIBS}
  $<BUILD_INTERFACE:tilelab_experiments_internal> $<BUILD_INTERFACE:tilelab_framework_internal>)

# Linking ONNX and protobuf would slow every start of the command, so they sit in a module that an import loads.
add_library(tilelab_onnx_reader MODULE src/onnx/reader/reader.cpp src/onnx/reader/functions.cpp)
tilelab_configure_target(tilelab_onnx_reader)
target_compile_options(tilelab_onnx_reader PRIVATE -O0)
target_link_libraries(tilelab_onnx_reader PRIVATE onnx tilelab_framework_internal tilelab_experiments_internal)
set_target_properties(tilelab_onnx_reader PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
tilelab_install(tilelab_onnx_reader LIBDIR)
add_dependencies(tilelab_onnx tilelab_onnx_reader)
target_compile_definitions(tilelab_onnx PRIVATE TILELAB_ONNX_READER="$<TARGET_FILE_NAME:tilelab_onnx_reader>")
