// A sweep's ranking as text.
#include <fmt/core.h>

#include <algorithm>

#include "report/table.hpp"
#include "support/arithmetic.hpp"
#include "support/option_name.hpp"
#include "support/text.hpp"
#include "sweep/ranking.hpp"
#include "sweep/rerun_command.hpp"

namespace tilelab::internal {
namespace {

constexpr double near_tie = 1.005;
constexpr std::size_t shown_schedules = 8;
constexpr std::size_t shown_of_several_problems = 3;
constexpr std::size_t shown_problems = 12;

Table schedule_table(const std::string& first, const std::string& last) {
  constexpr auto right = Table::Align::right;
  return Table({{first},
                {"tile"},
                {"cores", right},
                {"buffers", right},
                {"cycles", right},
                {"roofline", right},
                {"limit"},
                {last},
                {"chip"}});
}

std::vector<std::string> schedule_row(const std::string& first, const SweepPoint& point, const std::string& last) {
  return {first,
          tile_word(point),
          std::to_string(point.cores),
          std::to_string(point.buffers),
          grouped(point.cycles),
          percent_of(real(point.bound_cycles), real(point.cycles)),
          std::string(to_string(point.limit)),
          last,
          point.illegal() ? "ILLEGAL" : "legal"};
}

std::string against_best(const SweepPoint& point, const SweepPoint& best) {
  if (&point == &best) return "best";
  const double ratio = best.cycles > 0 ? real(point.cycles) / real(best.cycles) : 1;
  return ratio <= near_tie && ratio * near_tie >= 1 ? "tie" : fmt::format("{:+.1f}%", 100 * (ratio - 1));
}

std::string problem_title(const SweepPoint& point) {
  std::vector<std::string> parts = {shortened(point.machine)};
  for (const auto& [name, value] : point.symbols) parts.push_back(fmt::format("{}={}", shortened(name), value));
  return joined(parts);
}

std::string problem_ranking(const SweepCase& swept, SweepPoints problem, std::size_t rows) {
  const std::vector<const SweepPoint*> ranked = ranked_schedules(problem);
  std::string title =
      fmt::format("\n{}: {}\n", problem_title(problem.front()), counted(std::ssize(ranked), "distinct schedule"));
  if (ranked.empty()) return title;
  Table table = schedule_table("rank", "against the best");
  for (std::size_t place = 0; place < std::min(rows, ranked.size()); ++place) {
    const std::string gap = against_best(*ranked[place], *ranked.front());
    table.add(schedule_row(gap == "tie" ? "1" : std::to_string(place + 1), *ranked[place], gap));
  }
  if (swept.default_rank > 0 && ranked.front() == &swept.points[*swept.best]) {
    SweepPoint chosen = *swept.default_point;
    while (chosen.tile.size() > ranked.front()->tile.size() && chosen.tile.front() == 1)
      chosen.tile.erase(chosen.tile.begin());
    table.add(
        schedule_row(fmt::format("{} (default)", swept.default_rank), chosen, against_best(chosen, *ranked.front())));
  }
  return title + table.text("  ");
}

/// A line that counts the points of one kind, and gives the first one's reason. Empty if there is none.
std::string kind_summary(const SweepCase& swept, std::string_view kind, std::string_view remark,
                         const std::function<bool(const SweepPoint&)>& is_of_kind) {
  const auto first = std::ranges::find_if(swept.points, is_of_kind);
  if (first == swept.points.end()) return {};
  return fmt::format("{}: {}{}. The first: {}\n", kind,
                     counted(std::ranges::count_if(swept.points, is_of_kind), "point"), remark,
                     printable(first->illegal() ? first->violations.front() : first->error));
}

std::string swept_case_text(const SweepReport& report, const SweepCase& swept) {
  if (!swept.error.empty()) return {};
  std::string text = fmt::format("{}: {}, {} cache\n", shortened(swept.name),
                                 counted(std::ssize(swept.points), "point"), to_string(swept.cache));
  const std::vector<SweepPoints> problems = problems_of(swept);
  for (const SweepPoints problem : std::span(problems).first(std::min(problems.size(), shown_problems)))
    text += problem_ranking(swept, problem, problems.size() == 1 ? shown_schedules : shown_of_several_problems);
  if (problems.size() > shown_problems)
    text += fmt::format("\nAnd {} more; {}, {} and {} have them all.\n", problems.size() - shown_problems,
                        option_name("csv"), option_name("html"), option_name("json"));
  text += "\n" + kind_summary(swept, "Unfit", "", [](const SweepPoint& one) { return one.status == Status::error; });
  text += kind_summary(swept, "Illegal", ", ranked only where none is legal", &SweepPoint::illegal);
  if (!swept.best) return text;
  if (swept.default_point && !swept.default_point->ok())
    text += fmt::format("The default schedule fails: {}\n", printable(swept.default_point->error));
  text += fmt::format("Best: {}\n", printable(command_for(report, swept, swept.points[*swept.best])));
  return swept.advice.empty() ? text : text + printable(swept.advice) + "\n";
}

std::string swept_suite_text(const SweepReport& report) {
  Table table = schedule_table("case", "default");
  for (const SweepCase& swept : report.cases) {
    if (!swept.best) {
      table.add({shortened(swept.name), swept.error.empty() ? "no point fits" : "error"});
      continue;
    }
    const SweepPoint& best = swept.points[*swept.best];
    const std::string chosen =
        swept.default_rank == 0
            ? "fails"
            : fmt::format("{}, rank {}", against_best(*swept.default_point, best), swept.default_rank);
    table.add(schedule_row(shortened(swept.name), best, chosen));
  }
  return table.text() + fmt::format("\nEach row is its case's best point. Pick one with {} to rank its others.\n",
                                    option_name("cases"));
}

}  // namespace
}  // namespace tilelab::internal

namespace tilelab {

std::string to_text(const SweepReport& report) {
  const std::string shard =
      report.shard.count > 1 ? fmt::format("Shard {}/{} only.\n", report.shard.index, report.shard.count) : "";
  return shard + (report.cases.size() == 1 ? internal::swept_case_text(report, report.cases.front())
                                           : internal::swept_suite_text(report));
}

}  // namespace tilelab
