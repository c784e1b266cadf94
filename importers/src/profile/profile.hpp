// A real chip's profile: its rows, the graphs that they stand for, and their times beside ours.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <tilelab/machine.hpp>
#include <vector>

#include "support/json.hpp"

namespace tilelab::internal {

inline constexpr int64_t max_profile_bytes = int64_t{256} << 20;

struct ProfileTensor {
  std::vector<int64_t> shape{};
  /// In one spelling, however the file has it: tilelab's name, or else capitals without "DT_".
  std::string dtype{};

  /// A real number, since a file's lengths may overflow any integer.
  double elements() const;

  auto operator<=>(const ProfileTensor&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
};

/// Rows with equal signatures are runs of one kernel.
struct KernelSignature {
  std::string type{};
  std::vector<ProfileTensor> inputs{};
  std::vector<ProfileTensor> outputs{};

  auto operator<=>(const KernelSignature&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
};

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

/// The kernel as an experiment, with the attributes that had to be guessed in `guessed`.
/// Throws `Error`, with the reason, for one that our operators can't express.
Json kernel_experiment(const KernelSignature& kernel, std::vector<std::string>& guessed, bool copies_result);

struct ComparedKernel {
  KernelSignature signature{};
  std::vector<std::string> guessed{};
  int64_t count = 0;
  /// The median.
  double measured_us = 0;
  double cold_us = 0;
  double warm_us = 0;
  /// The chip's rules that our program for it breaks. With any, our times are a what-if.
  std::vector<std::string> violations{};

  /// Over all its runs, if each took our cold time.
  double saving_us() const;
};

struct LeftOutKernels {
  std::string type{};
  std::string reason{};
  int64_t count = 0;
  double total_us = 0;
};

/// Over the distinct kernels, as fractions of the measured time. `nearer` takes each kernel's better prediction.
struct MedianErrors {
  double cold = 0;
  double warm = 0;
  double nearer = 0;
};

struct ProfileComparison {
  std::string machine{};
  int64_t rows = 0;
  /// The largest saving first.
  std::vector<ComparedKernel> kernels{};
  /// The longest first.
  std::vector<LeftOutKernels> left_out{};
  /// Absent if nothing was compared.
  std::optional<MedianErrors> errors{};
  std::vector<std::string> warnings{};
};

ProfileComparison compare_profile(const std::vector<ProfileRow>& rows, const Machine& machine, int threads);

std::string comparison_text(const ProfileComparison& comparison);
std::string comparison_json(const ProfileComparison& comparison);
void save_comparison_csv(const std::filesystem::path& path, const ProfileComparison& comparison);

}  // namespace tilelab::internal
