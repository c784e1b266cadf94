// An explanation as text.
#include <fmt/core.h>

#include <tilelab/explain.hpp>

#include "support/text.hpp"

namespace tilelab {
namespace {

/// Rows of elements, with the one in focus between brackets.
std::string window_text(const ExplainedStep& step) {
  std::vector<std::string> cells;
  std::size_t width = 0;
  for_each_index(step.window.shape, [&](Dims index) {
    for (int axis = 0; axis < index.rank(); ++axis) index[axis] += step.window.origin[axis];
    const std::string value = internal::element_text(step.elements.at(cells.size()), step.dtype);
    cells.push_back(step.focus == index ? fmt::format("[{}]", value) : fmt::format(" {} ", value));
    width = std::max(width, cells.back().size());
  });
  const std::size_t columns = step.window.rank() == 0 ? 1 : step.window.shape[step.window.rank() - 1];
  std::string text;
  for (std::size_t first = 0; first < cells.size(); first += columns) {
    std::string row = "     ";
    for (std::size_t column = 0; column < columns; ++column) row += fmt::format("{:>{}}", cells[first + column], width);
    text += row.substr(0, row.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

std::string step_text(const ExplainedStep& step) {
  return fmt::format("\n  {}\n    {}cycles {} to {}; {} from UB byte {}, strides {}; its {}{}:\n{}", step.text,
                     step.line > 0 ? fmt::format("line {}; ", step.line) : "", internal::grouped(step.start_cycle),
                     internal::grouped(step.start_cycle + step.cycles), internal::shortened(step.buffer),
                     internal::grouped(step.byte_offset), to_string(step.strides), to_string(step.window),
                     step.focus ? "" : ", which has no part in the element", window_text(step));
}

}  // namespace

std::string to_text(const Explanation& explanation) {
  std::string text =
      fmt::format("{}{} = {} ({})\n", internal::shortened(explanation.tensor), to_string(explanation.index),
                  internal::element_text(explanation.value, explanation.dtype),
                  internal::hex_bits(explanation.value, explanation.dtype));
  if (!explanation.kernel) return text + "  No micro-op writes it: it is an input's element, or was left out.\n";
  text += fmt::format("  written by kernel {} ({}) on core {}{}\n", *explanation.kernel,
                      internal::printable(internal::joined(explanation.ops)), explanation.core,
                      explanation.tile ? ", in the tile at " + to_string(*explanation.tile) : "");
  for (const ExplainedStep& step : explanation.steps) text += step_text(step);
  if (explanation.depends_on_earlier_steps) {
    text +=
        "\n  It also depends on what was in the UB before these steps: an accumulator, or bytes that this tile never "
        "wrote.\n";
  }
  return text;
}

}  // namespace tilelab
