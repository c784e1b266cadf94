// Keeps a loaded program's instructions, so that its file is parsed once.
#include "program/instruction_store.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <tilelab/error.hpp>

#include "isa/operands.hpp"

namespace tilelab::internal {
namespace {

constexpr int64_t store_chunk = int64_t{1} << 20;
/// No packed instruction is longer: under 160 numbers of at most 10 bytes.
constexpr int64_t longest_record = 1600;

[[noreturn]] void store_failed() {
  throw Error(
      "", fmt::format("can't keep the program in a temporary file: {}. Free some space for it.", std::strerror(errno)));
}

/// Seven bits a byte, as most numbers are small.
struct Packer {
  std::string& bytes;

  template <typename Number>
  void operator()(const Number& number) {
    auto rest = static_cast<std::uint64_t>(number);
    for (; rest >= 0x80; rest >>= 7U) bytes.push_back(static_cast<char>(rest | 0x80U));
    bytes.push_back(static_cast<char>(rest));
  }
};

struct Unpacker {
  const char* next;

  template <typename Number>
  void operator()(Number& number) {
    std::uint64_t value = 0;
    for (unsigned shift = 0; true; shift += 7) {
      const auto byte = static_cast<unsigned char>(*next++);
      value |= std::uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) break;
    }
    number = static_cast<Number>(value);
  }
};

/// Passes every field through a `Packer` or an `Unpacker`, so that the two can't disagree.
template <typename Coder>
void code_instruction(Coder& coder, Instruction& instruction) {
  const auto dims = [&](Dims& values) {
    int rank = values.rank();
    coder(rank);
    if (rank != values.rank()) values = Dims::filled(rank, 0);
    for (int axis = 0; axis < rank; ++axis) coder(values[axis]);
  };
  const auto present = [&](auto& optional) {
    bool has_value = optional.has_value();
    coder(has_value);
    if (!has_value) optional.reset();
    if (has_value && !optional) optional.emplace();
    return has_value;
  };
  const auto index = [&](int& value) {
    int shifted = value + 1;  // so that -1, for none, is short
    coder(shifted);
    value = shifted - 1;
  };
  MicroOp& op = instruction.op;
  coder(op.opcode);
  for (const OperandField& field : operand_fields) {
    View* const view = &(op.*field.view);
    index(view->buffer);
    coder(view->dtype);
    coder(view->offset);
    dims(view->shape);
    dims(view->strides);
  }
  if (present(op.number)) coder(*op.number);
  for (Dims* values : {&op.at, &op.box.origin, &op.box.shape}) dims(*values);
  index(op.tensor);
  coder(op.saturate);
  coder(op.source);
  coder(instruction.core);
  if (present(instruction.tile)) dims(*instruction.tile);
  coder(instruction.line);
}

}  // namespace

void InstructionStore::append(const Instruction& instruction) {
  Instruction copy = instruction;
  Packer packer{pending_};
  code_instruction(packer, copy);
  if (std::ssize(pending_) < store_chunk) return;
  if (!file_) file_.reset(std::tmpfile());
  if (!file_ || std::fwrite(pending_.data(), pending_.size(), 1, file_.get()) != 1 || std::fflush(file_.get()) != 0)
    store_failed();
  written_ += std::ssize(pending_);
  pending_.clear();
}

void InstructionStore::fetch(int64_t position, std::span<char> bytes) const {
  const int64_t from_file = std::clamp<int64_t>(written_ - position, 0, std::ssize(bytes));
  if (from_file > 0 && pread(fileno(file_.get()), bytes.data(), from_file, position) != from_file) store_failed();
  if (from_file < std::ssize(bytes))
    pending_.copy(&bytes[from_file], bytes.size() - from_file, position + from_file - written_);
}

bool InstructionStore::read(int64_t from, int64_t to, const std::function<bool(const Instruction&)>& visit) const {
  std::string chunk;
  Instruction instruction;
  while (from < to) {
    chunk.resize(std::min(store_chunk, to - from));
    fetch(from, chunk);
    const int64_t safe = std::ssize(chunk) - (from + std::ssize(chunk) < to ? longest_record : 0);
    Unpacker unpacker{chunk.data()};
    while (unpacker.next - chunk.data() < safe) {
      code_instruction(unpacker, instruction);
      if (!visit(instruction)) return false;
    }
    from += unpacker.next - chunk.data();
  }
  return true;
}

}  // namespace tilelab::internal
