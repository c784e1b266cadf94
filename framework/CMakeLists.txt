find_package(Eigen3 REQUIRED NO_MODULE)
find_package(TBB REQUIRED)
find_library(TILELAB_LIBCSV csv REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
tilelab_library(framework ${sources})
target_link_libraries(tilelab_framework PRIVATE Eigen3::Eigen nlohmann_json::nlohmann_json TBB::tbb
  ${TILELAB_LIBCSV} ${CMAKE_DL_LIBS})
target_link_libraries(tilelab_framework_internal INTERFACE nlohmann_json::nlohmann_json)
target_compile_definitions(tilelab_framework PRIVATE TILELAB_VERSION="${PROJECT_VERSION}")

file(GLOB machine_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/configs/machines/*.json)
tilelab_embed(tilelab_framework machine_files ${machine_files})
