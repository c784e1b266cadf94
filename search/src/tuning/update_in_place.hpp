// Saves tuned schedules over the file that they were tuned from.
#pragma once

#include "suite/suite_file.hpp"

namespace tilelab::internal {

/// Throws `Error` unless `update_schedules` can edit the file: it is UTF-8, and still holds what was loaded.
std::string editable_text(const SuiteFile& file);

/// `cases` has each of the file's cases as `Case::merged` gives it, but for its schedules. Only those change in the
/// file. Throws `Error`, and writes nothing, if anything else would have to.
void update_schedules(const SuiteFile& file, const std::vector<Json>& cases);

}  // namespace tilelab::internal
