// Writes tuned schedules back into an experiment.
#pragma once

#include "suite/experiment.hpp"

namespace tilelab::internal {

/// The case as an experiment in `folder`, with its paths made relative to `folder`. The case may be a broken one.
Json moved_experiment(const Case& source, const std::filesystem::path& folder);

/// `Case::merged`, with the tuned schedules and no other override.
Json rescheduled_experiment(const Case& source, const Experiment& experiment, const Tuning& tuning);

/// Writes the machine, the cache, the symbols and any tuned schedules into the experiment's `json`.
void write_settings(Json& json, const Experiment& experiment, const std::optional<Tuning>& tuning);

/// The case as an experiment in `folder` that needs no flag: with the overrides and the tuned schedules written in.
Json standalone_experiment(const Case& source, const Experiment& experiment, const Tuning& tuning,
                           const std::filesystem::path& folder);

/// Throws `Error` unless `update_schedules` can edit the file: it is UTF-8, and still holds what was loaded.
std::string editable_text(const SuiteFile& file);

/// `cases` has each of the file's cases as `Case::merged` gives it, with new schedules. Only the schedules change in
/// the file. Throws `Error`, and writes nothing, if anything else would have to change.
void update_schedules(const SuiteFile& file, const std::vector<Json>& cases);

}  // namespace tilelab::internal
