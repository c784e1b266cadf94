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
  /// Lets a later operator take the place of each that is here now. The built-in ones allow that, so that a new one
  /// never breaks a plugin that had its name first.
  void allow_replacing();
  /// Reads "pad", "Pad" and "OP_PAD" alike. Throws `Error`, with the nearest name, if there is none.
  std::shared_ptr<const Operator> find(std::string_view name) const;
  /// In order of name.
  std::vector<std::shared_ptr<const Operator>> all() const;

 private:
  std::map<std::string, std::shared_ptr<const Operator>, std::less<>> operators_;
  /// The names that `add` refuses.
  std::set<std::string> taken_;
};

}  // namespace tilelab
