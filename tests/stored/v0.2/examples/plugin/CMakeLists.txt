cmake_minimum_required(VERSION 3.25)
project(tilelab_roll LANGUAGES CXX)

if(NOT TARGET tilelab::framework)
  find_package(tilelab 0.2 REQUIRED)
endif()

add_library(roll MODULE roll.cpp)
target_link_libraries(roll PRIVATE tilelab::framework)

add_executable(roll_test roll_test.cpp)
target_link_libraries(roll_test PRIVATE tilelab::experiments)

enable_testing()
add_test(NAME roll_random COMMAND roll_test $<TARGET_FILE:roll>)
add_test(NAME roll_json COMMAND tilelab::tilelab run ${PROJECT_SOURCE_DIR}/roll.json --plugin $<TARGET_FILE:roll>)
