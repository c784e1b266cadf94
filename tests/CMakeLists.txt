find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

# One program a library: starting a process for each test would take longer than the tests do.
function(tilelab_test folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
  set(target ${folder}_test)
  add_executable(${target} ${sources})
  tilelab_configure_target(${target})
  tilelab_precompile(${target} <gmock/gmock.h>)
  # Optimising the tests' own code costs more time than it saves.
  target_compile_options(${target} PRIVATE -O0)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_definitions(${target} PRIVATE TILELAB_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(${target} PRIVATE ${ARGN} tilelab_framework_internal fmt::fmt GTest::gmock GTest::gtest_main rapidcheck)
  add_test(NAME ${folder} COMMAND ${target} --gtest_brief=1)
  set_tests_properties(${folder} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1")
endfunction()

find_package(Protobuf REQUIRED)
find_package(ONNX REQUIRED)
tilelab_test(framework tilelab::experiments)
tilelab_test(operators tilelab::experiments)
tilelab_test(simulator tilelab::experiments tilelab_simulator_internal hwy::hwy)
tilelab_test(experiments tilelab_experiments_internal tilelab::onnx onnx_proto)
tilelab_test(cli tilelab::operators)
add_test(NAME shards COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/cli/shards $<TARGET_FILE:tilelab>)
add_test(NAME pages COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/experiments/html/browser_check $<TARGET_FILE:tilelab>)

target_compile_definitions(cli_test PRIVATE TILELAB_COMMAND="$<TARGET_FILE:tilelab>")
add_dependencies(cli_test tilelab roll)

# Libraries that `load_plugin` must refuse.
file(GLOB bad_plugins CONFIGURE_DEPENDS cli/plugins/*.cpp)
foreach(source IN LISTS bad_plugins)
  get_filename_component(name ${source} NAME_WE)
  add_library(${name} MODULE ${source})
  tilelab_configure_target(${name})
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE tilelab::framework)
  add_dependencies(cli_test ${name})
endforeach()
target_compile_definitions(cli_test PRIVATE
  TILELAB_BAD_PLUGINS="$<TARGET_FILE_DIR:no_plugin>" TILELAB_ROLL_PLUGIN="$<TARGET_FILE:roll>")
