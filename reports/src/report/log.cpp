// The log of steps, which is silent unless it is turned on.
#include "report/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "support/text.hpp"

namespace tilelab::internal {
namespace {

// Not spdlog's default logger, which belongs to the program that links this library.
spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    spdlog::logger made("tilelab", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made.set_pattern("[%T.%e] %v");
    made.set_level(spdlog::level::off);
    return made;
  }();
  return instance;
}

}  // namespace

void enable_logging() { logger().set_level(spdlog::level::info); }

void log_step(std::string_view subject, std::string_view step) {
  if (logger().should_log(spdlog::level::info)) logger().info("{}: {}", printable(subject), printable(step));
}

}  // namespace tilelab::internal
