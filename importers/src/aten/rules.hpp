// The ATen ops that tilelab can make.
#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace tilelab::internal::aten {

class CaseBuilder;

struct Rule {
  /// The op's name without "aten." and the overload. The arguments tell the overloads apart.
  std::string name;
  std::function<void(CaseBuilder&)> build;
  /// The name of the op's first argument.
  std::string first;
};

/// Reads "aten.add.Tensor", "torch.ops.aten.add_", "aten::add" and "add" alike. Throws `Error` for an unknown op.
const Rule& find_rule(std::string_view name);

}  // namespace tilelab::internal::aten
