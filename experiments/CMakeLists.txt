find_package(spdlog REQUIRED)

# reports/, search/, emit/, models/ and importers/ add their sources to this library.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
tilelab_library(experiments ${sources})
tilelab_precompile(tilelab_experiments <nlohmann/json.hpp>)
tilelab_public_headers(experiments ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(tilelab_experiments
  PUBLIC tilelab::operators tilelab::simulator
  PRIVATE $<BUILD_INTERFACE:tilelab_framework_internal> $<BUILD_INTERFACE:tilelab_simulator_internal> spdlog::spdlog)
