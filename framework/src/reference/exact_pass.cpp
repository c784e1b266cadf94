// Makes the terms and the program of the exact pass.
#include "reference/exact_pass.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "schedule/search.hpp"
#include "tensor/boxes.hpp"

namespace tilelab::internal {
namespace {

/// Large enough that the mean of billions of terms is still an fp16 number.
constexpr int64_t term_unit = 256;
/// The bound on a sum of fewer terms, in one tile, is tight enough as it is.
constexpr int64_t few_terms = 1024;
/// fp32 counts this far exactly.
constexpr int64_t exact_range = int64_t{1} << 24;

/// Puts one term in each tile or, with `lone`, only in each result's first tile. Either way a result's terms add up to
/// `term_unit`, because the later half of its tiles cancels the earlier half. So the sum stays small enough for any
/// dtype to show one tile's term.
Tensor exact_terms(const TileGrid& grid, DType dtype, bool lone) {
  Tensor terms(TensorType(grid.space(), dtype));
  const int64_t half = grid.tiles_per_result() / 2;
  const int64_t largest = std::clamp<int64_t>(exact_range / (half + 1), 1, 32);
  std::minstd_rand random;  // NOLINT(cert-msc51-cpp): a mismatch must repeat
  for (int64_t position = 0; position < grid.tiles(); position += lone ? grid.tiles_per_result() : 1) {
    const int64_t tile = position % grid.tiles_per_result();
    int64_t units = (tile < half ? 1 : -1) * (1 + tile % half * 7 % largest);
    if (tile == 0 && grid.tiles_per_result() % 2 == 0) ++units;
    if (lone || tile == 2 * half) units = 1;
    const Bits term = Scalar(units * term_unit).bits(dtype);
    const Box box = grid.box(grid.index(position));
    for_each_index(kept_shape(box.shape, grid.reduced()), [&](Dims index) {
      for (int axis = 0; axis < box.rank(); ++axis)
        index[axis] += box.origin[axis] + (grid.reduced()[axis] ? static_cast<int64_t>(random()) % box.shape[axis] : 0);
      terms.set_bits(index, term);
    });
  }
  return terms;
}

Tensor reduced_plainly(const Operation& operation, const Tensor& terms) {
  Tensor result(TensorType(operation.result.shape(), operation.result.dtype()));
  operation.reference(std::span(&terms, 1), result);
  return result;
}

/// The cells that get a term each: the tiles, or parts of the tile if one tile holds all of a result's terms.
TileGrid cells_of(const TileGrid& grid) {
  if (grid.tiles_per_result() > 1) return grid;
  Shape cell = grid.tile();
  for (int axis = 0; axis < cell.rank(); ++axis)
    cell[axis] = grid.reduced()[axis] ? (cell[axis] + 15) / 16 : cell[axis];
  return {grid.space(), cell, grid.reduced()};
}

std::optional<ExactPass> make_exact_pass(const Choice& choice, const Machine& machine) {
  const TileGrid& grid = choice.tiling->grid();
  Node node = choice.tiling->group().root();
  const DType dtype = node.input_types[0].dtype();
  const Tensor expected = reduced_plainly(*node.operation, exact_terms(cells_of(grid), dtype, true));
  ExactPass pass{{.machine = machine}, exact_terms(cells_of(grid), dtype, false)};
  if (!std::ranges::equal(reduced_plainly(*node.operation, pass.terms).bytes(), expected.bytes())) return std::nullopt;

  node.input_types = {pass.terms.type()};
  pass.program.tensors = {{"terms", pass.terms.type(), true}, {node.name, node.type}};
  const auto group = std::make_shared<Group>(choice.tiling->group().with_only(node, 0, 1));
  group->schedule = {{grid.tile().begin(), grid.tile().end()}, choice.cores, 1};
  L2 l2(pass.program);
  append_kernels(pass.program, l2, choose_schedule(group, {pass.program, l2}).choice);

  // The smallest term changes the result by the result's whole size. A bound of half that size leaves room for a mean's
  // division.
  Expected wanted{
      .op = node.name, .tensor = 1, .logical = expected, .computed = true, .error_bound = expected.values()};
  for (double& bound : wanted.error_bound) bound = std::abs(bound) / 2;
  const auto compute = [wanted](auto /*inputs*/, const auto& /*tapping*/, const auto& check) { check(wanted); };
  const Reference reference{static_cast<int>(pass.program.kernels.size()), {}, {1}, 0, compute};
  pass.program.references = std::make_shared<const References>(References{{reference}});
  return pass;
}

}  // namespace

std::function<std::optional<ExactPass>()> exact_pass_of(const Choice& choice, const Machine& machine) {
  const Node& root = choice.tiling->group().root();
  const Operation& operation = *root.operation;
  const TileGrid& grid = choice.tiling->grid();
  if (!operation.reduction || root.stores() || grid.tiles_per_result() > exact_range) return {};
  const bool is_short =
      grid.tiles_per_result() == 1 && volume(grid.space()) < few_terms * volume(operation.result.shape());
  if (is_short || !operation.error_bound || operation.reduction->accumulator != std::vector{DType::fp32} ||
      root.inputs.size() > 1 || !is_float(root.input_types[0].dtype())) {
    return {};
  }
  return [choice, machine] { return make_exact_pass(choice, machine); };
}

}  // namespace tilelab::internal
