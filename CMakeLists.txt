cmake_minimum_required(VERSION 3.25)
project(tilelab VERSION 0.1.0 LANGUAGES CXX
  DESCRIPTION "A tile framework and a cycle-approximate simulator of NPU vector cores")

option(TILELAB_TESTS "Build the tests and the examples" ${PROJECT_IS_TOP_LEVEL})
option(TILELAB_BENCHMARKS "Build the benchmarks" OFF)
option(TILELAB_WERROR "Treat warnings as errors" ${PROJECT_IS_TOP_LEVEL})
option(TILELAB_INSTALL "Add the install rules" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

include(cmake/targets.cmake)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)

add_subdirectory(framework)
add_subdirectory(operators)
add_subdirectory(simulator)
add_subdirectory(experiments)
add_subdirectory(cli)

if(TILELAB_INSTALL)
  include(cmake/install.cmake)
endif()
if(TILELAB_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
endif()
if(TILELAB_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
