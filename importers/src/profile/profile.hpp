// A real chip's profile: its rows, and the functions that they stand for.
#pragma once

#include <tilelab/compare.hpp>

namespace tilelab::internal {

struct ProfileRow {
  KernelSignature signature{};
  double time_us = 0;
  /// 0 if it isn't recorded.
  int64_t cores = 0;
  /// Why the row can't be compared, if the row alone shows it.
  std::string reason{};
};

/// One for each row of an op_summary or kernel_details file. Throws `Error` for no profile, or one without shapes.
std::vector<ProfileRow> read_profile(std::string bytes);

/// The kernel's work, with the attributes that had to be guessed in `guessed`.
/// Throws `Error`, with the reason, for one that our operators can't express.
Function kernel_function(const KernelSignature& kernel, std::vector<std::string>& guessed, bool copies_result);

void save_comparison_csv(const std::filesystem::path& path, const ProfileComparison& comparison);

}  // namespace tilelab::internal
