// Binds and prints attribute values.
#include <fmt/core.h>

#include <tilelab/attribute.hpp>
#include <tilelab/error.hpp>

#include "support/option_name.hpp"
#include "support/text.hpp"

namespace tilelab {

int64_t Dim::bind(const Bindings& bindings) const {
  const std::string* name = symbol();
  if (name == nullptr) return std::get<int64_t>(value_);
  const auto found = bindings.find(*name);
  if (found == bindings.end()) {
    throw Error("", fmt::format("the symbol {} has no value. Give it one under \"symbols\", or with {} {}=N.",
                                internal::quote(*name), internal::option_name("symbols"), internal::shortened(*name)));
  }
  return found->second;
}

DimList::DimList(std::initializer_list<Pair> pairs) : paired(true) {
  for (const Pair& pair : pairs) {
    entries.push_back(pair.first);
    entries.push_back(pair.second);
  }
}

std::vector<int64_t> DimList::bind(const Bindings& bindings) const {
  std::vector<int64_t> values;
  values.reserve(entries.size());
  for (const Dim& entry : entries) values.push_back(entry.bind(bindings));
  return values;
}

std::string to_string(const Attribute& attribute) {
  struct Show {
    std::string operator()(bool value) const { return value ? "true" : "false"; }
    std::string operator()(int64_t value) const { return std::to_string(value); }
    std::string operator()(const Scalar& value) const { return value.to_string(); }
    std::string operator()(const std::string& choice) const { return choice; }
    std::string operator()(DType dtype) const { return std::string(to_string(dtype)); }
    std::string operator()(const DimList& list) const {
      std::vector<std::string> parts;
      for (std::size_t index = 0; index < list.entries.size(); ++index) {
        const Dim& entry = list.entries[index];
        std::string text = entry.symbol() != nullptr ? *entry.symbol() : std::to_string(entry.bind({}));
        if (list.paired) text = index % 2 == 0 ? "[" + text : text + "]";
        parts.push_back(text);
      }
      return fmt::format("[{}]", internal::joined(parts));
    }
  };
  return std::visit(Show{}, attribute);
}

}  // namespace tilelab
