#include "console.hpp"
#include "flags.hpp"
#include "suite/schema.hpp"

namespace tilelab::cli {

Command schema_command() {
  return {.name = "schema",
          .summary = "Print a JSON Schema of experiment files, for editors",
          .flags = {plugin_flag(), json_flag()},
          .execute = [](const Arguments& arguments) {
            print(internal::experiment_schema(read_operators(arguments)));
            return ExitStatus::success;
          }};
}

}  // namespace tilelab::cli
