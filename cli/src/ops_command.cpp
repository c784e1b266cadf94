#include <tilelab/internal/catalog.hpp>

#include "console.hpp"
#include "flags.hpp"

namespace tilelab::cli {

Command ops_command() {
  return {.name = "ops",
          .summary = "List the operators and their attributes",
          .flags = {json_flag()},
          .execute = [](const Arguments& arguments) {
            const Registry& operators = builtin_operators();
            print(arguments.has("--json") ? internal::operators_json(operators) : internal::operators_text(operators));
            return ExitStatus::success;
          }};
}

}  // namespace tilelab::cli
