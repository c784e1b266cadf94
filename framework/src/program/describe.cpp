// A micro-op as one line of text.
#include <fmt/core.h>

#include <tilelab/program.hpp>

#include "isa/opcodes.hpp"
#include "isa/operands.hpp"
#include "support/text.hpp"

namespace tilelab {
namespace {

/// Faults describe micro-ops too, so an index may be out of range.
template <typename Named>
std::string name_at(const std::vector<Named>& list, int index) {
  return index >= 0 && index < std::ssize(list) ? internal::shortened(list[index].name) : fmt::format("#{}", index);
}

std::string view_text(const View& view, const Kernel& kernel) {
  std::string text = name_at(kernel.ub, view.buffer);
  if (view.offset != 0) text += fmt::format("{:+}", view.offset);
  text += fmt::format(" {}{}", to_string(view.dtype), to_string(view.shape));
  if (!view.is_dense()) text += " strides " + to_string(view.strides);
  return text;
}

}  // namespace

std::string describe(const MicroOp& op, const Kernel& kernel, const Program& program) {
  const Form form = info(op.opcode).form;
  const auto global = [&] { return name_at(program.tensors, op.tensor) + to_string(op.box); };
  std::vector<std::string> sources;
  if (form == Form::load) sources.push_back(global());
  internal::for_each_source(op, [&](const View& view) { sources.push_back(view_text(view, kernel)); });
  if (form == Form::pad && !sources.empty()) sources.back() += " at " + to_string(op.at);
  if (op.saturate) sources.emplace_back("saturating");
  if (op.number) {
    sources.push_back((internal::is_elementwise(form) ? "" : "fill ") +
                      internal::element_text(op.number.value_or(0), number_dtype(op)));
  }
  return fmt::format("{} {} <- {}", to_string(op.opcode), form == Form::store ? global() : view_text(op.dst, kernel),
                     internal::joined(sources));
}

}  // namespace tilelab
