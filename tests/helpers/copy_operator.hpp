// An operator that copies its input, for tests that need no built-in operator.
#pragma once

#include <tilelab/operator.hpp>

namespace tilelab::test {

/// The smallest whole operator, for tests to use as it is or to spoil.
inline Operation bind_copy(const Call& call) {
  return {.result = call.input(),
          .expand =
              [](Tile& tile) {
                const View source = tile.load(0, tile.box());
                const View result = tile.allocate(source.shape, source.dtype);
                tile.copy(result, source);
                return result;
              },
          .reference =
              [](std::span<const Tensor> inputs, Tensor& result) {
                for_each_index(result.shape(),
                               [&](const Dims& index) { result.set_bits(index, inputs[0].bits(index)); });
              }};
}

inline Operator copy_operator() { return {.name = "copy", .bind = bind_copy}; }

}  // namespace tilelab::test
