// What the references of products are made of. They work in doubles on plain rows, and share no code with `MMAD`.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "products/summing.hpp"

namespace tilelab {

/// The elements of a row-major tensor, or their magnitudes.
std::vector<double> doubles_of(const Tensor& tensor, bool magnitudes = false);

/// A matrix of doubles. `down` is the stride between rows, and `across` the stride between columns.
struct PlainMatrix {
  const double* first;
  int64_t rows;
  int64_t columns;
  int64_t down = columns;
  int64_t across = 1;

  PlainMatrix transposed() const { return {first, columns, rows, across, down}; }
};

/// Writes the product's rows, one after another.
void plain_product(const PlainMatrix& left, const PlainMatrix& right, double* result);

/// The exact sums in the result's order or, for the bound on their error, the sums of the terms' magnitudes.
using TrueSums = std::function<std::vector<double>(std::span<const Tensor> inputs, bool magnitudes)>;

/// Sets the reference and the error bound. `least_depth` serves an op that is no reduction, and so is given no depth.
void describe_sums(Operation& operation, const Summing& summing, const TrueSums& sums, int64_t least_depth = 1);

}  // namespace tilelab
