find_package(spdlog REQUIRED)

tilelab_library(experiments
  src/attribute_reader.cpp
  src/calibration_report.cpp
  src/baseline.cpp
  src/catalog.cpp
  src/check_operator.cpp
  src/destination.cpp
  src/experiment.cpp
  src/findings_text.cpp
  src/graph_reader.cpp
  src/html/page.cpp
  src/html/run_page.cpp
  src/html/sweep_page.cpp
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
  src/schema.cpp
  src/selection.cpp
  src/suite.cpp
  src/sweep/automatic_grid.cpp
  src/sweep/grid.cpp
  src/sweep/merge.cpp
  src/sweep/point.cpp
  src/sweep/ranking.cpp
  src/sweep/sweep.cpp
  src/sweep/sweep_csv.cpp
  src/sweep/sweep_json.cpp
  src/sweep/sweep_text.cpp
  src/sweep/words.cpp
  src/table.cpp
  src/tuning/kernel_search.cpp
  src/tuning/tune.cpp
  src/tuning/tune_suite.cpp
  src/tuning/tuned_file.cpp
  src/tile_listing.cpp)
file(GLOB pages CONFIGURE_DEPENDS pages/*)
tilelab_embed(tilelab_experiments page_assets ${pages})
target_include_directories(tilelab_experiments PRIVATE src)
target_link_libraries(tilelab_experiments
  PUBLIC tilelab::operators tilelab::simulator
  PRIVATE $<BUILD_INTERFACE:tilelab_framework_internal> $<BUILD_INTERFACE:tilelab_simulator_internal> spdlog::spdlog)
