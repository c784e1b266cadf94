// What Ctrl-C does: it ends a search with its best so far, or else ends the command without leaving a file half
// written. SIGTERM and its like end the command at once, and leave no temporary file either.
#pragma once

#include <atomic>
#include <tilelab/run.hpp>

#include "progress_bar.hpp"

namespace tilelab::cli {

/// Returns the flag for an `Interruption`.
const std::atomic<bool>* catch_interrupts();
/// Ends the process as an uncaught Ctrl-C would, which is how a shell knows to stop a script.
[[noreturn]] void end_by_interrupt();

/// `limits`, with progress shown on `bar`. If `searches`, the first Ctrl-C during the search ends only the search.
SearchLimits watched(SearchLimits limits, bool searches, ProgressBar& bar);

}  // namespace tilelab::cli
