#include "run/output_paths.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "suite/experiment.hpp"
#include "suite/selection.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
namespace {

/// File systems allow 255 bytes; the rest is for extensions and the suffix of a file being written.
constexpr std::size_t max_name_bytes = 200;

std::string objection_to(std::string_view name) {
  const auto is_control = [](unsigned char byte) { return byte < 0x20 || byte == 0x7F; };
  if (name.empty()) return "it is empty";
  if (name == "." || name == "..") return "it means a folder";
  if (name.find_first_of("/\\") != std::string_view::npos) return "it has a slash";
  if (std::ranges::any_of(name, is_control)) return "it has a control character";
  if (name.size() > max_name_bytes) return fmt::format("it is over {} bytes long", max_name_bytes);
  return {};
}

const std::string& as_file_name(const std::string& name, std::string_view kind, const std::string& flag) {
  const std::string objection = objection_to(name);
  if (objection.empty()) return name;
  throw Error(flag, fmt::format("the {} {} can't name a file: {}. Rename it.", kind, quote(name), objection));
}

}  // namespace

std::filesystem::path output_path(const std::filesystem::path& folder, const std::string& output) {
  return folder / (as_file_name(output, "output", "--out") + ".npy");
}

std::filesystem::path path_for_case(const std::filesystem::path& path, const Case& source, std::size_t case_count,
                                    const std::string& flag) {
  if (path.empty() || case_count == 1) return path;
  return path.parent_path() / fmt::format("{}.{}{}", path.stem().string(), as_file_name(source.name(), "case", flag),
                                          path.extension().string());
}

std::string path_from(const std::filesystem::path& folder, const std::filesystem::path& path) {
  std::error_code failure;
  const std::filesystem::path relative =
      std::filesystem::relative(std::filesystem::absolute(path), std::filesystem::absolute(folder / "."), failure);
  return failure || relative.empty() ? std::filesystem::absolute(path) : relative;
}

RunOptions options_for_case(const RunOptions& options, const Case& source, std::size_t case_count) {
  RunOptions own = options;
  if (!own.out.empty() && source.file().lists_cases()) own.out /= as_file_name(source.name(), "case", "--out");
  own.trace = path_for_case(own.trace, source, case_count, "--trace");
  return own;
}

void check_destinations(const std::vector<const Case*>& cases, const RunOptions& options) {
  for (const Case* source : cases) {
    std::vector<std::string> outputs;
    // A case that can't be read writes nothing, and gets its error when its turn comes.
    if (!options.out.empty()) failure_of(*source, [&] { outputs = read_graph(*source).outputs; });
    try {
      const RunOptions own = options_for_case(options, *source, cases.size());
      for (const std::string& output : outputs) output_path(own.out, output);
    } catch (const Error& error) {
      throw source->located(error);
    }
  }
}

}  // namespace tilelab::internal
