// A chip's sizes and costs.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <tilelab/pipe.hpp>
#include <vector>

namespace tilelab {

namespace internal {
struct MachineModel;
}

/// How far a parameter can be trusted.
enum class Source : std::uint8_t { measured, published, assumed };

std::string_view to_string(Source source);

struct Parameter {
  double value = 0;
  Source source = Source::assumed;
};

/// A chip: its sizes, and every cost that the simulator charges. It never changes; `with` makes a variant.
class Machine {
 public:
  /// The default machine, ascend910b.
  Machine();
  static Machine named(std::string_view name);
  static std::vector<std::string> builtin_names();
  static Machine load(const std::filesystem::path& path);
  /// A built-in name, or else a path relative to `folder`.
  static Machine find(std::string_view name_or_path, const std::filesystem::path& folder = {});

  const std::string& name() const;
  const std::string& description() const;
  /// The number of vector cores.
  int cores() const;
  int cube_cores() const;
  double clock_mhz() const;
  std::int64_t ub_bytes() const;
  std::vector<Pipe> pipes() const;

  /// The keys of the machine file's numbers, such as "load.latency" and "instructions.ADD.startup".
  std::vector<std::string> keys() const;
  Parameter get(std::string_view key) const;
  Machine with(std::string_view key, double value, Source source = Source::assumed) const;
  Machine renamed(std::string name, std::string description) const;
  /// The same chip, programmed through "pto" or with its own instructions ("chip"). Lowering obeys the target's rules.
  Machine for_target(std::string_view target) const;
  std::string_view target() const;

  /// A complete machine file.
  std::string to_json() const;
  /// Eight hex digits that change with any parameter's value.
  std::string hash() const;

  /// For tilelab's own libraries: not part of the interface.
  const internal::MachineModel& model() const { return *model_; }
  explicit Machine(std::shared_ptr<const internal::MachineModel> model) : model_(std::move(model)) {}

 private:
  std::shared_ptr<const internal::MachineModel> model_;
};

}  // namespace tilelab
