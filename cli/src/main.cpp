#include <algorithm>
#include <csignal>
#include <new>
#include <tilelab/error.hpp>

#include "console.hpp"
#include "parser.hpp"
#include "run/log.hpp"
#include "support/option_name.hpp"

namespace tilelab::cli {
namespace {

std::string flag_for(std::string_view option) {
  if (option == "symbols") return "--set";
  if (option.ends_with("=false")) return "--no-" + std::string(option.substr(0, option.find('=')));
  std::string flag = "--" + std::string(option);
  std::ranges::replace(flag, '_', '-');
  return flag;
}

ExitStatus dispatch(const std::vector<std::string>& words) {
  internal::spell_options(flag_for);
  const std::vector<Command> commands = {run_command(),   lower_command(),    replay_command(),    sweep_command(),
                                         merge_command(), tune_command(),     calibrate_command(), import_command(),
                                         ops_command(),   machines_command(), schema_command()};
  const Invocation invocation = parse(commands, words);
  if (invocation.verbose) internal::enable_logging();
  print(invocation.answer);
  const ExitStatus status =
      invocation.command != nullptr ? invocation.command->execute(invocation.arguments) : ExitStatus::success;
  flush_output();
  return status;
}

ExitStatus dispatch_and_catch(const std::vector<std::string>& words) {
  try {
    return dispatch(words);
  } catch (const Error& error) {
    complain("error", error.what());
    return ExitStatus::bad_input;
  } catch (const std::bad_alloc&) {
    complain("error", "the host ran out of memory.");
    return ExitStatus::bad_input;
  } catch (const Fault& fault) {
    complain("error", fault.what());
    return ExitStatus::failure;
  } catch (const std::exception& bug) {
    complain("internal error", std::string(bug.what()) + "\nThis is a bug in tilelab, not in your input.");
    return ExitStatus::failure;
  }
}

}  // namespace
}  // namespace tilelab::cli

int main(int argc, char** argv) {
  // A closed pipe or a file size limit then fails the write, which gets a message, instead of ending the process.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  return static_cast<int>(tilelab::cli::dispatch_and_catch({argv + 1, argv + argc}));
}
