// A bounded least-squares fit that leaves undetermined unknowns alone.
#include "calibration/least_squares.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unsupported/Eigen/LevenbergMarquardt>
#include <utility>

namespace tilelab::internal {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// A column at a smaller angle to the chosen ones would magnify the noise more than tenfold.
constexpr double least_sine = 0.1;
/// Doubling an unknown must move the predictions by about the scatter of measurements...
constexpr double least_effect = 0.05;
/// ...or else it must remove an error well above that scatter.
constexpr double least_evidence = 0.15;
constexpr int most_selections = 4;

VectorXd as_column(const std::vector<double>& values) {
  return Eigen::Map<const VectorXd>(values.data(), std::ssize(values));
}

/// The relative errors at `values`.
VectorXd residuals(const FitProblem& problem, const std::vector<double>& values) {
  return as_column(problem.predict(values)).cwiseQuotient(as_column(problem.observed)).array() - 1;
}

/// How each relative error moves with each unknown. Unknowns that aren't `wanted` get zeros.
MatrixXd jacobian(const FitProblem& problem, std::vector<double> values, const std::vector<bool>& wanted) {
  const VectorXd base = residuals(problem, values);
  MatrixXd slopes = MatrixXd::Zero(base.size(), std::ssize(values));
  for (Index index = 0; index < slopes.cols(); ++index) {
    if (!wanted[index]) continue;
    const double value = values[index];
    const double step = 1e-4 * std::max(value, 1e-3);
    values[index] += step;
    slopes.col(index) = (residuals(problem, values) - base) / step;
    values[index] = value;
  }
  return slopes;
}

/// By rank, and within a rank the largest part of the predictions first.
std::vector<Index> by_preference(const FitProblem& problem, const MatrixXd& slopes, const std::vector<double>& values) {
  std::vector<std::pair<int, double>> keys;
  for (Index index = 0; index < slopes.cols(); ++index) {
    keys.emplace_back(problem.unknowns[index].rank, -slopes.col(index).norm() * values[index]);
  }
  std::vector<Index> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](Index index) { return keys[index]; });
  return order;
}

/// Gram-Schmidt steps in order of preference: an unknown is chosen for what the earlier ones can't imitate.
std::vector<bool> determined(const FitProblem& problem, MatrixXd slopes, const std::vector<double>& values) {
  // Taken relative to the predictions, the choice doesn't depend on how far off the start is.
  const VectorXd errors = residuals(problem, values);
  const VectorXd ratios = (errors.array() + 1).max(1e-9);
  const VectorXd misfit = errors.cwiseQuotient(ratios);
  slopes.array().colwise() /= ratios.array();
  const VectorXd lengths = slopes.colwise().norm();
  const std::vector<Index> order = by_preference(problem, slopes, values);

  std::vector<bool> chosen(values.size());
  for (const bool by_evidence : {false, true}) {
    for (const Index index : order) {
      const double own = slopes.col(index).norm();
      if (chosen[index] || own <= least_sine * lengths[index]) continue;
      const VectorXd direction = slopes.col(index) / own;
      if (by_evidence ? std::abs(direction.dot(misfit)) < least_evidence : own * values[index] < least_effect) continue;
      chosen[index] = true;
      for (const Index other : order) slopes.col(other) -= direction * direction.dot(slopes.col(other));
    }
  }
  return chosen;
}

/// The errors as Eigen's solver wants them: as a function of the fitted unknowns alone, without bounds.
struct BoundedErrors : Eigen::DenseFunctor<double> {
  const FitProblem& problem;
  FitSolution& solution;
  std::vector<Index> fitted;

  /// Puts `point` into the solution, as far as the bounds allow.
  int operator()(const VectorXd& point, VectorXd& errors) const {
    for (Index place = 0; place < point.size(); ++place) {
      const Unknown& unknown = problem.unknowns[fitted[place]];
      solution.values[fitted[place]] = std::clamp(point[place], unknown.low, unknown.high);
    }
    errors = residuals(problem, solution.values);
    return 0;
  }

  /// Moves `point` back inside the bounds. An unknown that pushes against its bound gets no slope, and so stays there.
  int df(VectorXd& point, MatrixXd& slopes) const {
    VectorXd errors;
    (*this)(point, errors);
    point = as_column(solution.values)(fitted);
    slopes = jacobian(problem, solution.values, solution.fitted)(Eigen::all, fitted);
    for (Index place = 0; place < point.size(); ++place) {
      const Unknown& unknown = problem.unknowns[fitted[place]];
      if (point[place] == (slopes.col(place).dot(errors) > 0 ? unknown.low : unknown.high)) slopes.col(place).setZero();
    }
    return 0;
  }
};

void descend(const FitProblem& problem, FitSolution& solution) {
  std::vector<Index> fitted;
  for (Index index = 0; index < std::ssize(solution.values); ++index) {
    if (solution.fitted[index]) fitted.push_back(index);
    if (!solution.fitted[index]) solution.values[index] = problem.unknowns[index].start;
  }
  BoundedErrors errors_at{
      {static_cast<int>(fitted.size()), static_cast<int>(problem.observed.size())}, problem, solution, fitted};
  VectorXd point = as_column(solution.values)(fitted);
  if (!fitted.empty()) Eigen::LevenbergMarquardt(errors_at).minimize(point);
  VectorXd errors;
  errors_at(point, errors);
  solution.squared_error = errors.squaredNorm();
}

}  // namespace

FitSolution solve_least_squares(const FitProblem& problem, const std::vector<double>& guess) {
  const std::vector<bool> all(guess.size(), true);
  FitSolution best = {guess, {}, std::vector<bool>(guess.size()), 0};
  // A fit can change which term bounds a prediction, and so what is determined. Choose again while that pays.
  for (int round = 0; round < most_selections; ++round) {
    const MatrixXd slopes = jacobian(problem, best.values, all);
    for (Index index = 0; index < slopes.cols(); ++index) {
      if (slopes.col(index).norm() > 0) best.touched[index] = true;
    }
    FitSolution next = best;
    next.fitted = determined(problem, slopes, best.values);
    if (next.fitted == best.fitted) break;
    descend(problem, next);
    if (round > 0 && next.squared_error >= best.squared_error * 0.9 - 1e-12) break;
    best = std::move(next);
  }
  return best;
}

}  // namespace tilelab::internal
