// Writes tuned schedules back into an experiment.
#pragma once

#include "suite/experiment.hpp"

namespace tilelab::internal {

/// The case as an experiment in `folder`, with its paths made to start from there. It may be broken.
Json moved_experiment(const Case& source, const std::filesystem::path& folder);

/// `Case::merged`, with the tuned schedules and no other override.
Json rescheduled_experiment(const Case& source, const Experiment& experiment, const Tuning& tuning);

/// The case as an experiment in `folder` that needs no flag: with the overrides and any tuned schedules written in.
Json standalone_experiment(const Case& source, const Experiment& experiment, const std::optional<Tuning>& tuning,
                           const std::filesystem::path& folder);

}  // namespace tilelab::internal
