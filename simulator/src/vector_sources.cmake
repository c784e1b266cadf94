target_sources(tilelab_simulator PRIVATE
  ${CMAKE_CURRENT_LIST_DIR}/vector_elementwise.cpp
  ${CMAKE_CURRENT_LIST_DIR}/vector_integer.cpp
  ${CMAKE_CURRENT_LIST_DIR}/vector_op.cpp
  ${CMAKE_CURRENT_LIST_DIR}/vector_reduction.cpp
  ${CMAKE_CURRENT_LIST_DIR}/vector_simd.cpp)

# Highway includes this file again, by its name, for each instruction set.
target_include_directories(tilelab_simulator PRIVATE ${CMAKE_CURRENT_LIST_DIR})
set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/vector_simd.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
