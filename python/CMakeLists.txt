find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
  OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core NB_SUPPRESS_WARNINGS bindings.cpp)
tilelab_configure_target(_core)
target_link_libraries(_core PRIVATE tilelab::onnx)
set_target_properties(_core PROPERTIES INSTALL_RPATH $ORIGIN/lib)
install(TARGETS _core LIBRARY DESTINATION .)

# The operators' type stubs come from the registry, so a new operator needs no edit here.
set(stub_writer ${CMAKE_CURRENT_SOURCE_DIR}/tilelab/_stubs.py)
add_custom_command(OUTPUT ops.pyi DEPENDS tilelab ${stub_writer}
  COMMAND tilelab ops --json | ${Python_EXECUTABLE} -I ${stub_writer} > ops.pyi)
add_custom_target(operator_stubs ALL DEPENDS ops.pyi)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/ops.pyi DESTINATION .)

# The wheel carries every library but those that any Linux has, with their licences.
install(RUNTIME_DEPENDENCY_SET carried DESTINATION ${CMAKE_INSTALL_LIBDIR}
  PRE_EXCLUDE_REGEXES "^(ld-linux|lib(c|m|dl|pthread|gcc_s|stdc\\+\\+|z)\\.so|libtilelab)")
foreach(package csv fmt hwy onnx protobuf spdlog tbb)
  install(FILES /usr/share/doc/lib${package}-dev/copyright DESTINATION licenses RENAME ${package} OPTIONAL)
endforeach()
