cmake_minimum_required(VERSION 3.25)
project(tilelab_plugins LANGUAGES CXX)

if(NOT TARGET tilelab::framework)
  find_package(tilelab 0.2 REQUIRED)
endif()

enable_testing()
foreach(name argmax max_pool roll)
  add_library(${name} MODULE ${name}.cpp)
  target_link_libraries(${name} PRIVATE tilelab::framework)

  add_executable(${name}_test ${name}_test.cpp)
  target_link_libraries(${name}_test PRIVATE tilelab::experiments)

  add_test(NAME ${name}_random COMMAND ${name}_test $<TARGET_FILE:${name}>)
  add_test(NAME ${name}_json
    COMMAND tilelab::tilelab run ${PROJECT_SOURCE_DIR}/${name}.json --plugin $<TARGET_FILE:${name}>)
endforeach()
