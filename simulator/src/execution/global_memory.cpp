// The tensors of a running program, and when each exists.
#include "execution/global_memory.hpp"

#include <fmt/core.h>

#include <tilelab/error.hpp>

#include "program/references.hpp"
#include "support/text.hpp"

namespace tilelab::internal {

Lifetimes::Lifetimes(const Program& program, const std::vector<KernelTotals>& all_totals, bool verify)
    : born(all_totals.size() + 1),
      dead(all_totals.size() + 1),
      indices(all_totals.size() + 1),
      tracked(program.tensors.size()) {
  const auto end = static_cast<int>(all_totals.size());
  std::vector<int> first(program.tensors.size(), end);
  std::vector<int> last(program.tensors.size(), -1);
  for (int kernel = 0; kernel < end; ++kernel) {
    for (const TensorTraffic& traffic : all_totals[kernel].traffic) {
      const int owner = program.storage_of(traffic.tensor);
      first[owner] = std::min(first[owner], kernel);
      last[owner] = kernel + 1;
      if (const std::optional<int> old = program.tensors[owner].overwrites; old && first[owner] == kernel)
        last[program.storage_of(*old)] = kernel + 1;
      if (traffic.read > 0 && program.tensors[traffic.tensor].indexes) indices[kernel].push_back(traffic.tensor);
      if (verify && traffic.read > 0 && !program.tensors[owner].is_input) tracked[owner] = true;
    }
  }
  if (verify && program.references) {
    for (const Reference& reference : program.references->in_order) {
      const auto keep = [&](int tensor) {
        int& until = last[program.storage_of(tensor)];
        until = std::max(until, reference.after_kernels);
      };
      std::ranges::for_each(reference.results, keep);
      std::ranges::for_each(reference.inputs, keep);
    }
  }
  for (const ProgramOutput& output : program.outputs) {
    const int owner = program.storage_of(output.tensor);
    last[owner] = end;
    if (verify && !program.references && !program.tensors[owner].is_input) tracked[owner] = true;
  }
  for (int tensor = 0; tensor < std::ssize(program.tensors); ++tensor) {
    if (program.tensors[tensor].is_input || first[tensor] == end) continue;
    if (program.tensors[tensor].overwrites) tracked[tensor] = false;
    born[first[tensor]].push_back(tensor);
    dead[last[tensor]].push_back(tensor);
  }
}

GlobalMemory::GlobalMemory(const Program& program, const Tensors& inputs, Lifetimes lifetimes)
    : program_(program), lifetimes_(std::move(lifetimes)), slots_(program.tensors.size()) {
  place_inputs(inputs);
}

void GlobalMemory::place_inputs(const Tensors& inputs) {
  std::vector<std::string> names;
  for (std::size_t index = 0; index < slots_.size(); ++index) {
    const GlobalTensor& wanted = program_.tensors[index];
    if (!wanted.is_input) continue;
    names.push_back(wanted.name);
    const std::string key = "inputs." + shortened(wanted.name);
    const auto given = inputs.find(wanted.name);
    if (given == inputs.end())
      throw Error(key, fmt::format("is missing. Give a tensor of {}.", to_string(wanted.type)));
    const Tensor& tensor = given->second;
    if (tensor.dtype() != wanted.type.dtype() || tensor.shape() != wanted.type.shape()) {
      throw Error(key,
                  fmt::format("is {}, but the program takes {}.", to_string(tensor.type()), to_string(wanted.type)));
    }
    Slot& slot = slots_[index];
    slot.tensor = tensor.type() == wanted.type ? tensor : tensor.stored_as(wanted.type);
    // The range checks let no micro-op write to an input, so the caller's storage can be used as it is.
    slot.bytes = const_cast<std::byte*>(slot.tensor->bytes().data());
  }
  if (names.size() == inputs.size()) return;
  for (const auto& entry : inputs) {
    if (std::ranges::find(names, entry.first) == names.end())
      throw Error("inputs", unknown("input", entry.first, names));
  }
}

void GlobalMemory::advance(int kernels_run) {
  // An overwritten tensor was kept for the reference, and the caller's own data is never changed. From here on, a
  // kernel that still reads it finds what the chip would have left there.
  for (const int tensor : kernels_run > 0 ? lifetimes_.born[kernels_run - 1] : std::vector<int>()) {
    if (const std::optional<int> old = program_.tensors[tensor].overwrites; old && !program_.tensors[*old].view_of)
      slots_[*old] = slots_[tensor];
  }
  for (const int tensor : lifetimes_.dead[kernels_run]) slots_[tensor] = {};
  for (const int tensor : lifetimes_.indices[kernels_run]) check_indices(tensor);
  for (const int tensor : lifetimes_.born[kernels_run]) {
    Slot& slot = slots_[tensor];
    const TensorType& type = program_.tensors[tensor].type;
    const std::optional<int> old = program_.tensors[tensor].overwrites;
    slot.bytes = slot.tensor.emplace(old ? this->tensor(*old) : Tensor(type)).mutable_bytes().data();
    if (lifetimes_.tracked[tensor]) slot.written = WrittenBytes(type.bytes());
  }
}

void GlobalMemory::check_indices(int indices) const {
  const GlobalTensor& named = program_.tensors[indices];
  const int64_t length = named.indexes.value_or(0);
  const Tensor values = tensor(indices).logical();
  std::vector<int64_t> numbers(volume(values.shape()));
  widen(values.dtype(), values.bytes().data(), numbers);
  auto next = numbers.begin();
  for_each_index(values.shape(), [&](const Dims& place) {
    if (const int64_t index = *next++; index < -length || index >= length) {
      throw Error("", fmt::format("the index {}{} is {}, but its axis has {}. Use {} to {}.", shortened(named.name),
                                  to_string(place), index, counted(length, "element"), -length, length - 1));
    }
  });
}

bool GlobalMemory::is_left_unwritten(int tensor) const {
  const int owner = program_.storage_of(tensor);
  const TensorType& type = program_.tensors[tensor].type;
  const WrittenBytes& written = slots_[owner].written;
  if (!lifetimes_.tracked[owner] || volume(type.shape()) == 0) return false;
  return !written.tracks() || !written.covers(type, Box::whole(type.shape()));
}

Tensor GlobalMemory::tensor(int tensor) const {
  const TensorType& type = program_.tensors[tensor].type;
  const std::optional<Tensor>& owner = slots_[program_.storage_of(tensor)].tensor;
  return owner ? owner->viewed_as(type) : Tensor(type);  // no micro-op touches the tensor, as when it is empty
}

}  // namespace tilelab::internal
