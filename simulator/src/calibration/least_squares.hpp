// A bounded least-squares fit that leaves undetermined unknowns alone.
#pragma once

#include <functional>
#include <vector>

namespace tilelab::internal {

struct Unknown {
  double start = 0;
  double low = 0;
  double high = 0;
  /// Of unknowns that the data can't tell apart, the one of lowest rank is fitted.
  int rank = 0;
};

struct FitProblem {
  std::vector<Unknown> unknowns;
  /// Each observation is positive.
  std::vector<double> observed;
  /// One prediction for each observation, from one value for each unknown.
  std::function<std::vector<double>(const std::vector<double>&)> predict;
};

struct FitSolution {
  /// An unknown that isn't `fitted` keeps its start.
  std::vector<double> values;
  std::vector<bool> fitted;
  /// Whether any prediction depends on the unknown.
  std::vector<bool> touched;
  double squared_error = 0;
};

/// Minimises the squared relative errors over the unknowns that the observations determine, searching from `guess`.
FitSolution solve_least_squares(const FitProblem& problem, const std::vector<double>& guess);

}  // namespace tilelab::internal
