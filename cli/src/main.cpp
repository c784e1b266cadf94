// The command's entry: runs one command, and turns each kind of failure into a message and an exit status.
#include <csignal>
#include <new>
#include <tilelab/error.hpp>
#include <tilelab/interruption.hpp>

#include "command_line.hpp"
#include "console.hpp"
#include "interrupts.hpp"
#include "report/log.hpp"
#include "support/option_name.hpp"

namespace tilelab::cli {
namespace {

ExitStatus dispatch(const std::vector<std::string>& words) {
  internal::spell_options(flag_for);
  const Interruption interruption(catch_interrupts());
  Options options;
  const Command command = parse_command_line(words, options);
  if (options.verbose) internal::enable_logging();
  const ExitStatus status = command != nullptr ? command(options) : ExitStatus::success;
  Interruption::check();
  flush_output();
  return status;
}

ExitStatus dispatch_and_catch(const std::vector<std::string>& words) {
  try {
    return dispatch(words);
  } catch (const Error& error) {
    complain("error", error.what());
    return ExitStatus::bad_input;
  } catch (const Interrupted&) {
    end_by_interrupt();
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
  // With these signals ignored, a closed pipe or a file size limit fails the write instead of ending the process.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  return static_cast<int>(tilelab::cli::dispatch_and_catch({argv + 1, argv + argc}));
}
