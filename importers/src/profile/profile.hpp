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
  /// Whether the kernel ran on the cube or vector cores at all, and whether on the cube cores alone.
  bool is_on_cores = false;
  bool is_on_cube = false;
  bool hf32 = false;
  /// What the row's counters show of the chip, or 0.
  double clock_mhz = 0;
  int64_t cube_cores = 0;
};

/// One for each row of an op_summary or kernel_details file. Throws `Error` for no profile, or one without shapes.
std::vector<ProfileRow> read_profile(std::string bytes);

double total_bytes(const std::vector<ProfileTensor>& tensors);

/// The built-in machine with the cores and the clock that the rows show. `warnings` gets whatever stays in doubt.
Machine machine_of(const std::vector<ProfileRow>& rows, const std::optional<Machine>& given,
                   std::vector<std::string>& warnings);

/// For each row, the share of its bytes that the rows before it have left in the L2. It reads only shapes.
std::vector<double> warm_shares(const std::vector<ProfileRow>& rows, const Machine& machine);

struct KernelWork {
  Function function;
  /// The attributes that a profile doesn't record.
  std::vector<std::string> guessed{};
  /// Set if the layout changes around a convolution aren't timed, because they are rows of their own in the profile.
  bool counts_only_products = false;
  /// The kernel does the function's work `repeats` times, after a setup that takes `setup_us` if all cores are used.
  double repeats = 1;
  double setup_us = 0;
};

/// Throws `Error`, with the reason, for a kernel that our operators can't express.
KernelWork kernel_work(const KernelSignature& kernel, bool hf32, bool copies_result);

void save_comparison_csv(const std::filesystem::path& path, const ProfileComparison& comparison);

}  // namespace tilelab::internal
