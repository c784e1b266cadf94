#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace tilelab::cli {

enum class ExitStatus { success = 0, failure = 1, bad_input = 2 };

/// A flag such as "--tile", or a positional argument such as "FILE".
struct Flag {
  std::string name{};
  /// What the help calls its value. A flag without one is a switch.
  std::string value{};
  std::string help{};
  bool repeatable = false;
  bool required = false;

  bool is_positional() const { return !name.starts_with('-'); }
};

/// What the user typed, by `Flag::name`.
class Arguments {
 public:
  void set(const Flag& flag, std::vector<std::string> values) { values_[flag.name] = std::move(values); }

  bool has(const std::string& name) const { return values_.contains(name); }
  std::vector<std::string> all(const std::string& name) const {
    return has(name) ? values_.at(name) : std::vector<std::string>();
  }
  std::optional<std::string> find(const std::string& name) const {
    return has(name) ? std::optional(values_.at(name).front()) : std::nullopt;
  }
  /// Of a required argument.
  const std::string& operator[](const std::string& name) const { return values_.at(name).front(); }

 private:
  std::map<std::string, std::vector<std::string>> values_;
};

struct Command {
  std::string name{};
  std::string summary{};
  std::vector<Flag> flags{};
  std::function<ExitStatus(const Arguments&)> execute{};
};

Command run_command();
Command lower_command();
Command replay_command();
Command sweep_command();
Command merge_command();
Command tune_command();
Command calibrate_command();
Command import_command();
Command ops_command();
Command machines_command();
Command schema_command();

}  // namespace tilelab::cli
