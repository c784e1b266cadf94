find_package(spdlog REQUIRED)

tilelab_library(experiments
  src/attribute_reader.cpp
  src/calibration_report.cpp
  src/baseline.cpp
  src/catalog.cpp
  src/check_operator.cpp
  src/destination.cpp
  src/experiment.cpp
  src/graph_reader.cpp
  src/html/page.cpp
  src/html/run_page.cpp
  src/html/tile_map.cpp
  src/html/timeline.cpp
  src/inputs.cpp
  src/listing.cpp
  src/listing_json.cpp
  src/listing_text.cpp
  src/log.cpp
  src/replay.cpp
  src/report_json.cpp
  src/report_text.cpp
  src/run.cpp
  src/run_program.cpp
  src/selection.cpp
  src/suite.cpp
  src/table.cpp
  src/tile_listing.cpp)
file(GLOB pages CONFIGURE_DEPENDS pages/*)
tilelab_embed(tilelab_experiments page_assets ${pages})
target_link_libraries(tilelab_experiments
  PUBLIC tilelab::operators tilelab::simulator
  PRIVATE $<BUILD_INTERFACE:tilelab_framework_internal> spdlog::spdlog)
