// A case's mismatches and explained elements, as text.
#include <fmt/core.h>

#include <set>

#include "report/report_text.hpp"
#include "report/table.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
namespace {

std::string mismatch_text(const CaseReport& report, const Mismatch& mismatch, bool against_dump) {
  const auto value = [&](Bits bits) {
    return fmt::format("{} ({})", element_text(bits, mismatch.dtype), hex_bits(bits, mismatch.dtype));
  };
  Table table({{"index"},
               {against_dump ? "simulated" : "got"},
               {against_dump ? "in the dump" : "expected"},
               {"tile"},
               {"core", Table::Align::right}});
  for (const WrongElement& element : mismatch.first) {
    table.add({to_string(element.index), value(element.got),
               element.unrounded ? fmt::format("{}", *element.unrounded) : value(element.expected),
               element.tile ? to_string(*element.tile) : "none", element.core ? std::to_string(*element.core) : "-"});
  }
  const bool began_earlier = !mismatch.op.empty() && mismatch.op != mismatch.tensor;
  return fmt::format("\n{}: {}{} differs from {} in {}{}:\n{}", printable(report.name),
                     began_earlier ? quote(mismatch.op) + " is the first op to go wrong, and so " : "",
                     quote(mismatch.tensor), printable(mismatch.against), counted(mismatch.count, "element"),
                     mismatch.pattern.empty() ? "" : "; " + mismatch.pattern, table.text("  "));
}

}  // namespace

std::string findings_text(const CaseReport& report) {
  std::string text;
  std::set<std::string> shown;  // one wrong tensor may spoil several outputs
  for (const OutputReport& output : report.outputs) {
    if (output.mismatch && shown.insert(output.mismatch->tensor).second)
      text += mismatch_text(report, *output.mismatch, output.mismatch->against == output.expected);
  }
  for (const Explanation& explanation : report.explanations)
    text += fmt::format("\n{}: {}", printable(report.name), to_text(explanation));
  return text;
}

}  // namespace tilelab::internal
