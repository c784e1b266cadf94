find_package(spdlog REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER sources EXCLUDE REGEX "/src/onnx/(reader/)?[^/]*$")
tilelab_library(experiments ${sources})
tilelab_precompile(tilelab_experiments <nlohmann/json.hpp>)
file(GLOB assets CONFIGURE_DEPENDS src/html/assets/*)
tilelab_embed(tilelab_experiments page_assets ${assets})
target_link_libraries(tilelab_experiments
  PUBLIC tilelab::operators tilelab::simulator
  PRIVATE $<BUILD_INTERFACE:tilelab_framework_internal> $<BUILD_INTERFACE:tilelab_simulator_internal> spdlog::spdlog)

add_subdirectory(src/onnx)
