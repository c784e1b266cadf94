// Keeps operators by name, and refuses incomplete ones.
#include <fmt/core.h>

#include <set>
#include <tilelab/registry.hpp>

#include "support/text.hpp"

namespace tilelab {
namespace {

constexpr std::string_view opcode_prefix = "op_";

bool is_operator_name(std::string_view name) {
  return !name.empty() && !name.starts_with(opcode_prefix) &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_.") == std::string_view::npos;
}

/// "reducesum" for both "ReduceSum" and "reduce_sum".
std::string bare_name(std::string_view name) {
  std::string bare = internal::lower_case(internal::trimmed(name));
  std::erase(bare, '_');
  return bare;
}

}  // namespace

void Registry::add(Operator op) {
  const auto refuse = [&](std::string_view reason) {
    throw Error("", fmt::format("can't register the operator {}: {}", internal::quote(op.name), reason));
  };
  if (!is_operator_name(op.name)) refuse("use lower-case letters, digits, '_' and '.', and don't start with op_.");
  if (taken_.contains(op.name)) refuse("that name is taken. Give it another.");
  if (!op.bind) refuse("it needs a `bind` function.");
  if (op.inputs < (op.takes_number ? 2 : 1)) refuse("it needs at least one tensor input.");
  // An op's attributes share one JSON object with these keys.
  std::set<std::string> keys = {"op", "in", "out", "schedule"};
  for (const AttributeSchema& schema : op.attributes) {
    if (!keys.insert(schema.name).second) refuse(fmt::format("the attribute name {} is taken.", schema.name));
  }
  std::string name = op.name;
  taken_.insert(name);
  operators_.insert_or_assign(std::move(name), std::make_shared<const Operator>(std::move(op)));
}

void Registry::allow_replacing() { taken_.clear(); }

void Registry::add_other_name(std::string name, std::string_view other_name) {
  names_by_other_name_.emplace(bare_name(other_name), std::move(name));
}

std::vector<std::string> Registry::meant_by(std::string_view other_name) const {
  std::string tool;
  for (const std::string_view part : internal::split(other_name, ".:")) {
    const std::string word = bare_name(part);
    if (word.empty()) continue;
    for (const std::string& key : {fmt::format("{}.{}", tool, word), word}) {
      std::vector<std::string> names;
      for (const auto& entry : operators_) {
        if (bare_name(entry.first) == key) names.push_back(entry.first);
      }
      for (auto [entry, end] = names_by_other_name_.equal_range(key); entry != end; ++entry) {
        if (operators_.contains(entry->second)) names.push_back(entry->second);
      }
      if (!names.empty()) return names;
    }
    tool = word;
  }
  return {};
}

std::shared_ptr<const Operator> Registry::find(std::string_view name) const {
  std::string plain = internal::lower_case(name);
  if (plain.starts_with(opcode_prefix)) plain.erase(0, opcode_prefix.size());
  if (const auto found = operators_.find(plain); found != operators_.end()) return found->second;
  if (const std::vector<std::string> meant = meant_by(name); !meant.empty()) {
    throw Error("", fmt::format(R"(unknown op {}. Did you mean "{}"? `tilelab ops` lists each op's attributes.)",
                                internal::quote(name), internal::joined(meant, R"(" or ")")));
  }
  std::vector<std::string> names;
  for (const auto& entry : operators_) names.push_back(entry.first);
  throw Error("", internal::unknown("op", name, names));
}

std::vector<std::shared_ptr<const Operator>> Registry::all() const {
  std::vector<std::shared_ptr<const Operator>> result;
  for (const auto& entry : operators_) result.push_back(entry.second);
  return result;
}

}  // namespace tilelab
