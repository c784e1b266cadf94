#include "console.hpp"
#include "flags.hpp"
#include "report/catalog.hpp"

namespace tilelab::cli {

Command machines_command() {
  return {.name = "machines",
          .summary = "List the built-in machines, or print one as a machine file",
          .flags = {{.name = "NAME", .help = "A built-in machine or a machine file"}, json_flag()},
          .execute = [](const Arguments& arguments) {
            if (const auto name = arguments.find("NAME")) {
              print(Machine::find(*name).to_json());
            } else {
              print(arguments.has("--json") ? internal::machines_json() : internal::machines_text());
            }
            return ExitStatus::success;
          }};
}

}  // namespace tilelab::cli
