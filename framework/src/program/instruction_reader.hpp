// Reads one micro-op line of a program file.
#pragma once

#include <map>

#include "program/tree_builder.hpp"
#include "support/json_reader.hpp"

namespace tilelab::internal {

/// The tensors or buffers that lines may name.
class NameIndex {
 public:
  explicit NameIndex(std::string_view kind) : kind_(kind) {}

  void add(const std::string& name) { indices_.emplace(name, static_cast<int>(indices_.size())); }
  int find(const Field& name) const;

 private:
  std::string_view kind_;
  std::map<std::string, int> indices_;
};

/// Refuses a number beyond `largest_index`.
Dims read_indices(const Field& field);

/// One micro-op line of a program file.
Instruction read_instruction(const Field& line, const Program& program, const NameIndex& tensors,
                             const NameIndex& buffers);

/// How the box of a transfer to or from a tensor of that type moves with the `loops` around it.
OffsetMap read_offset_map(const Field& follows, const TensorType& type, std::span<const LoopNode> loops);

}  // namespace tilelab::internal
