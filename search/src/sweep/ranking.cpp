// Ranks a sweep's points.
#include "sweep/ranking.hpp"

#include <algorithm>

namespace tilelab::internal {
namespace {

bool same_problem(const SweepPoint& left, const SweepPoint& right) {
  return left.machine == right.machine && left.symbols == right.symbols;
}

/// The key that ranks points. Lower is better.
std::pair<bool, int64_t> standing(const SweepPoint& point) { return {point.illegal(), point.cycles}; }

}  // namespace

std::vector<SweepPoints> problems_of(const SweepCase& swept) {
  std::vector<SweepPoints> problems;
  for (auto first = swept.points.begin(); first != swept.points.end();) {
    const auto end =
        std::find_if(first, swept.points.end(), [&](const SweepPoint& point) { return !same_problem(*first, point); });
    problems.emplace_back(first, end);
    first = end;
  }
  return problems;
}

std::vector<const SweepPoint*> ranked_schedules(SweepPoints problem) {
  const bool any_legal = std::ranges::any_of(problem, &SweepPoint::legal);
  std::map<std::pair<int64_t, std::uint32_t>, const SweepPoint*> distinct;
  for (const SweepPoint& point : problem) {
    if (point.ok() && !(any_legal && point.illegal())) distinct.try_emplace({point.cycles, point.schedule_id}, &point);
  }
  std::vector<const SweepPoint*> ranked;
  for (const auto& [key, point] : distinct) ranked.push_back(point);
  std::ranges::sort(ranked, {}, [](const SweepPoint* point) { return std::pair(point->cycles, point->index); });
  return ranked;
}

std::optional<std::size_t> best_point(SweepPoints points) {
  std::optional<std::size_t> best;
  for (std::size_t place = 0; place < points.size(); ++place) {
    if (points[place].ok() && (!best || standing(points[place]) < standing(points[*best]))) best = place;
  }
  return best;
}

int64_t rank_of_default(const SweepCase& swept) {
  if (!swept.default_point || !swept.default_point->ok()) return 0;
  const SweepPoint& chosen = *swept.default_point;
  for (const SweepPoints problem : problems_of(swept)) {
    if (!same_problem(problem.front(), chosen)) continue;
    return 1 + std::ranges::count_if(ranked_schedules(problem),
                                     [&](const SweepPoint* point) { return standing(*point) < standing(chosen); });
  }
  return 0;
}

}  // namespace tilelab::internal
