// Puts predictions beside the times in a real chip's profile.
#pragma once

#include <tilelab/run.hpp>

namespace tilelab {

struct ProfileTensor {
  std::vector<int64_t> shape{};
  /// tilelab's name for the dtype, however the file spells it. An unknown dtype is in capitals, without "DT_".
  std::string dtype{};
  /// Such as "NC1HWC0". It is empty for ND and NCHW.
  std::string format{};

  /// The count is a double, since a file's lengths may overflow any integer.
  double elements() const;
  double bytes() const;

  auto operator<=>(const ProfileTensor&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
};

/// Rows with equal signatures are runs of one kernel.
struct KernelSignature {
  std::string type{};
  std::vector<ProfileTensor> inputs{};
  std::vector<ProfileTensor> outputs{};

  auto operator<=>(const KernelSignature&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
};

struct ComparedKernel {
  KernelSignature signature{};
  std::vector<std::string> guessed{};
  int64_t count = 0;
  /// The median of the kernel's rows.
  double measured_us = 0;
  double cold_us = 0;
  double warm_us = 0;
  /// The prediction, with the L2 as the earlier rows would leave it. It is the median over the kernel's rows.
  double predicted_us = 0;
  /// The chip's rules that tilelab's program for the kernel breaks. If there are any, its times are a what-if.
  std::vector<std::string> violations{};

  /// The time saved over all the kernel's runs, if each took the predicted time.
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
  double predicted = 0;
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
  /// The time of all rows on the cube and vector cores, compared or not.
  double on_cores_us = 0;

  /// The sum of `time` over all runs of the compared kernels.
  double total_us(double ComparedKernel::*time) const;
};

struct CompareOptions {
  /// The number of host threads. 0 uses every host core.
  int threads = 0;
  /// The file that gets a row for each kind of kernel. It isn't written if no kernel was compared.
  std::filesystem::path csv{};
};

/// Reads an op_summary*.csv or kernel_details.csv, and takes the machine from `overrides` or else from the profile.
/// Throws `Error` if the file is no profile, or has no shapes.
ProfileComparison compare_profile(const std::filesystem::path& path, const Overrides& overrides = {},
                                  const CompareOptions& options = {});

std::string to_text(const ProfileComparison& comparison);
/// The document that `tilelab compare --json` prints.
std::string to_json(const ProfileComparison& comparison);

}  // namespace tilelab
