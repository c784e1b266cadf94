find_package(Eigen3 REQUIRED NO_MODULE)
find_package(nlohmann_json REQUIRED)

tilelab_library(framework
  src/version.cpp
  src/graph/attribute.cpp
  src/graph/bind.cpp
  src/graph/call.cpp
  src/graph/function.cpp
  src/graph/plugin.cpp
  src/graph/registry.cpp
  src/lowering/buffer_assignment.cpp
  src/lowering/default_schedule.cpp
  src/lowering/estimate.cpp
  src/lowering/fusion.cpp
  src/lowering/kernels.cpp
  src/lowering/lower.cpp
  src/lowering/lower_bound.cpp
  src/lowering/plan.cpp
  src/lowering/reference.cpp
  src/lowering/schedule.cpp
  src/lowering/segments.cpp
  src/lowering/tile_candidates.cpp
  src/lowering/tile_expander.cpp
  src/lowering/tile_grid.cpp
  src/lowering/tiled_stream.cpp
  src/lowering/tiling.cpp
  src/machine/machine.cpp
  src/machine/machine_file.cpp
  src/machine/parameters.cpp
  src/machine/transfer_cost.cpp
  src/machine/vector_cost.cpp
  src/program/describe.cpp
  src/program/instruction_reader.cpp
  src/program/line_reader.cpp
  src/program/micro_op.cpp
  src/program/program.cpp
  src/program/program_reader.cpp
  src/program/program_writer.cpp
  src/program/spool.cpp
  src/program/stream.cpp
  src/program/view.cpp)
include(src/base/sources.cmake)

target_include_directories(tilelab_framework PRIVATE src)
target_link_libraries(tilelab_framework PRIVATE Eigen3::Eigen nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
target_compile_definitions(tilelab_framework PRIVATE TILELAB_VERSION="${PROJECT_VERSION}")

file(GLOB machine_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/configs/machines/*.json)
tilelab_embed(tilelab_framework machine_files ${machine_files})
