// A profile's comparison as text, JSON and CSV.
#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "profile/profile.hpp"
#include "report/csv_writer.hpp"
#include "report/report_json.hpp"
#include "report/table.hpp"
#include "support/option_name.hpp"
#include "support/text.hpp"

namespace tilelab {
namespace internal {
namespace {

constexpr std::size_t most_listed_kernels = 25;

std::string profile_time(double time_us) { return fmt::format("{:.2f}", time_us); }

std::string profile_tensors_text(const std::vector<ProfileTensor>& tensors) {
  std::vector<std::string> parts;
  parts.reserve(tensors.size());
  for (const ProfileTensor& tensor : tensors)
    parts.push_back(fmt::format("{}[{}]", tensor.dtype, fmt::join(tensor.shape, ",")));
  return joined(parts, " ");
}

void add_profile_tensors(Json& json, const std::string& side, const std::vector<ProfileTensor>& tensors) {
  Json::array_t shapes;
  Json::array_t dtypes;
  for (const ProfileTensor& tensor : tensors) {
    shapes.emplace_back(tensor.shape);
    dtypes.emplace_back(tensor.dtype);
  }
  json[side + "_shapes"] = std::move(shapes);
  json[side + "_dtypes"] = std::move(dtypes);
}

std::string unlisted_text(std::size_t count) {
  if (count <= most_listed_kernels) return {};
  return fmt::format("  and {} more, which {} and {} list\n", count - most_listed_kernels, option_name("csv"),
                     option_name("json"));
}

std::string illegal_kernels_text(const std::vector<ComparedKernel>& kernels) {
  const auto is_illegal = [](const ComparedKernel& kernel) { return !kernel.violations.empty(); };
  const auto first = std::ranges::find_if(kernels, is_illegal);
  if (first == kernels.end()) return {};
  return fmt::format("  The chip couldn't run our program for {}, so those times are a what-if. The first, {}: {}\n",
                     counted(std::ranges::count_if(kernels, is_illegal), "kernel"), first->signature.type,
                     printable(first->violations.front()));
}

std::string compared_kernels_text(const std::vector<ComparedKernel>& kernels) {
  constexpr Table::Align right = Table::Align::right;
  Table table({{"type"},
               {"count", right},
               {"measured", right},
               {"predicted", right},
               {"cold", right},
               {"warm", right},
               {"saving", right},
               {"chip"},
               {"inputs"},
               {"guessed"}});
  for (const ComparedKernel& kernel : std::span(kernels).first(std::min(kernels.size(), most_listed_kernels))) {
    table.add({kernel.signature.type, grouped(kernel.count), profile_time(kernel.measured_us),
               profile_time(kernel.predicted_us), profile_time(kernel.cold_us), profile_time(kernel.warm_us),
               profile_time(kernel.saving_us()), kernel.violations.empty() ? "legal" : "ILLEGAL",
               shortened(profile_tensors_text(kernel.signature.inputs)), joined(kernel.guessed, " ")});
  }
  return "\nTimes in µs. The saving is over all runs, if each took our predicted time.\n" + table.text("  ") +
         unlisted_text(kernels.size()) + illegal_kernels_text(kernels);
}

std::string left_out_kernels_text(const std::vector<LeftOutKernels>& entries) {
  Table table({{"type"}, {"count", Table::Align::right}, {"total µs", Table::Align::right}, {"reason"}});
  for (const LeftOutKernels& entry : std::span(entries).first(std::min(entries.size(), most_listed_kernels)))
    table.add({shortened(entry.type), grouped(entry.count), profile_time(entry.total_us), entry.reason});
  return "\nLeft out:\n" + table.text("  ") + unlisted_text(entries.size());
}

}  // namespace
}  // namespace internal

std::string to_text(const ProfileComparison& comparison) {
  using namespace internal;
  int64_t compared = 0;
  for (const ComparedKernel& kernel : comparison.kernels) compared += kernel.count;
  std::string text =
      fmt::format("{} of {} compared with {}, as {}\n", grouped(compared), counted(comparison.rows, "row"),
                  printable(comparison.machine), counted(std::ssize(comparison.kernels), "distinct kernel"));
  if (const auto& errors = comparison.errors) {
    const double measured_us = comparison.total_us(&ComparedKernel::measured_us);
    text += fmt::format(
        "They are {} of the cores' time. Predicted: {:.1f} µs, against {:.1f} measured. Median error: {:.1f}%\n",
        percent_of(std::min(measured_us, comparison.on_cores_us), comparison.on_cores_us),
        comparison.total_us(&ComparedKernel::predicted_us), measured_us, 100 * errors->predicted);
    text += compared_kernels_text(comparison.kernels);
  }
  if (!comparison.left_out.empty()) text += left_out_kernels_text(comparison.left_out);
  return text;
}

std::string to_json(const ProfileComparison& comparison) {
  using namespace internal;
  Json::array_t kernels;
  for (const ComparedKernel& kernel : comparison.kernels) {
    Json& json = kernels.emplace_back(Json{{"type", kernel.signature.type}});
    add_profile_tensors(json, "input", kernel.signature.inputs);
    add_profile_tensors(json, "output", kernel.signature.outputs);
    json.update(Json{{"count", kernel.count},
                     {"measured_us", kernel.measured_us},
                     {"predicted_us", kernel.predicted_us},
                     {"cold_us", kernel.cold_us},
                     {"warm_us", kernel.warm_us},
                     {"saving_us", kernel.saving_us()},
                     {"guessed", kernel.guessed},
                     {"legal", kernel.violations.empty()},
                     {"violations", kernel.violations}});
  }
  Json::array_t left_out;
  for (const LeftOutKernels& entry : comparison.left_out)
    left_out.push_back(
        {{"type", entry.type}, {"count", entry.count}, {"reason", entry.reason}, {"total_us", entry.total_us}});
  const auto& errors = comparison.errors;
  Json document = document_header();
  document["machine"] = comparison.machine;
  document["rows"] = comparison.rows;
  document["on_cores_us"] = comparison.on_cores_us;
  document["measured_us"] = comparison.total_us(&ComparedKernel::measured_us);
  document["predicted_us"] = comparison.total_us(&ComparedKernel::predicted_us);
  document["median_error"] = errors ? Json{{"predicted", errors->predicted},
                                           {"cold", errors->cold},
                                           {"warm", errors->warm},
                                           {"nearer", errors->nearer}}
                                    : Json();
  document["warnings"] = comparison.warnings;
  document["kernels"] = std::move(kernels);
  document["left_out"] = std::move(left_out);
  return pretty(std::move(document));
}

void internal::save_comparison_csv(const std::filesystem::path& path, const ProfileComparison& comparison) {
  OutputFile file(path);
  write_csv_row(file, {"type", "inputs", "outputs", "count", "measured_us", "cold_us", "warm_us", "saving_us",
                       "guessed", "left_out", "legal", "predicted_us"});
  for (const ComparedKernel& kernel : comparison.kernels) {
    write_csv_row(file, {kernel.signature.type, profile_tensors_text(kernel.signature.inputs),
                         profile_tensors_text(kernel.signature.outputs), std::to_string(kernel.count),
                         profile_time(kernel.measured_us), profile_time(kernel.cold_us), profile_time(kernel.warm_us),
                         profile_time(kernel.saving_us()), joined(kernel.guessed, " "), "",
                         fmt::format("{}", kernel.violations.empty()), profile_time(kernel.predicted_us)});
  }
  for (const LeftOutKernels& entry : comparison.left_out)
    write_csv_row(file, {entry.type, "", "", std::to_string(entry.count), "", "", "", "", "", entry.reason, "", ""});
  file.commit();
}

}  // namespace tilelab
