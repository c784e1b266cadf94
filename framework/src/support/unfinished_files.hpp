// The process's temporary files, listed so that a signal handler can remove them.
#pragma once

#include <string>

namespace tilelab::internal {

/// Creates a file that must not exist yet, and lists it. Returns its descriptor, or -1 with `errno` set.
int create_unfinished_file(const std::string& path);
/// Takes a file off the list, once it is renamed or removed.
void forget_unfinished_file(const std::string& path);

/// Safe in a signal handler. The process must end next: this thread's signals stay blocked, and the list stays locked.
void remove_unfinished_files();

}  // namespace tilelab::internal
