include(${CMAKE_CURRENT_LIST_DIR}/tilelab-targets.cmake)
