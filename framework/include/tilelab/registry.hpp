// The operators that a graph may use, by name.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <tilelab/operator.hpp>
#include <vector>

namespace tilelab {

/// The operators that graphs may use. Built-in operators and plugins enter it the same way, through `add`.
class Registry {
 public:
  /// Throws `Error` if the name is taken or the definition is incomplete.
  void add(Operator op);
  /// Lets later operators replace those registered so far. Built-in operators are replaceable, so that a new built-in
  /// never breaks a plugin that had the name first.
  void allow_replacing();
  /// Reads "pad", "Pad" and "OP_PAD" alike. Throws `Error`, with the name that was probably meant, if there is none.
  std::shared_ptr<const Operator> find(std::string_view name) const;
  /// In order of name.
  std::vector<std::shared_ptr<const Operator>> all() const;

  /// Records what another tool calls the operator `name`, which may be added later. Only the message for an unknown op
  /// uses `other_name`. Matching ignores letter case, '_', and prefixes and suffixes as in "aten.sum.default".
  void add_other_name(std::string name, std::string_view other_name);

 private:
  /// The operators that another tool may mean by `other_name`.
  std::vector<std::string> meant_by(std::string_view other_name) const;

  std::map<std::string, std::shared_ptr<const Operator>, std::less<>> operators_;
  /// The names that `add` refuses.
  std::set<std::string> taken_;
  std::multimap<std::string, std::string> names_by_other_name_;
};

}  // namespace tilelab
