// Holds a kernel's bodies: in memory while they are few, and otherwise packed into a temporary file.
#include "program/body_store.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <tilelab/error.hpp>
#include <utility>

#include "isa/operands.hpp"

namespace tilelab::internal {
namespace {

[[noreturn]] void spool_failed() {
  throw Error(
      "", fmt::format("can't keep the program in a temporary file: {}. Free some space for it.", std::strerror(errno)));
}

/// Seven bits a byte, as most numbers are small. Each number is raised by one, so that -1, for none, is short too.
struct Packer {
  std::string bytes;

  template <typename Number>
  void operator()(const Number& number) {
    auto rest = static_cast<std::uint64_t>(number) + 1;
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
    number = static_cast<Number>(value - 1);
  }
};

/// Passes every field through a `Packer` or an `Unpacker`, so that the two can't disagree.
template <typename Coder>
void code_body(Coder& coder, TileCode& body) {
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
  const auto length = [&](auto& list) {
    std::size_t size = list.size();
    coder(size);
    list.resize(size);
  };
  coder(body.core);
  if (present(body.origin)) dims(*body.origin);
  length(body.lines);
  for (int64_t& line : body.lines) coder(line);
  length(body.ops);
  body.offset_maps.resize(body.ops.size());
  for (std::size_t index = 0; index < body.ops.size(); ++index) {
    MicroOp& op = body.ops[index];
    coder(op.opcode);
    for (const OperandField& field : operand_fields) {
      View& view = op.*field.view;
      coder(view.buffer);
      coder(view.dtype);
      coder(view.offset);
      dims(view.shape);
      dims(view.strides);
    }
    if (present(op.number)) coder(*op.number);
    for (Dims* values : {&op.at, &op.box.origin, &op.box.shape}) dims(*values);
    coder(op.tensor);
    coder(op.saturate);
    coder(op.axis);
    coder(op.adds);
    coder(op.source);
    for (int* number : {&op.matrix.rows, &op.matrix.columns, &op.matrix.depth, &op.patches.first_column})
      coder(*number);
    for (const PatchField& field : patch_fields) {
      for (int& number : op.patches.*field.pair) coder(number);
    }
    if (present(op.narrows)) coder(*op.narrows);
    coder(op.relu);
    coder(op.hf32);
    for (AxisOffset& axis : std::span(body.offset_maps[index]).first(op.box.origin.rank())) {
      coder(axis.entry);
      coder(axis.scale);
      coder(axis.divisor);
    }
  }
}

}  // namespace

void Spool::append(std::string_view bytes) {
  pending_ += bytes;
  if (pending_.size() < std::size_t{1} << 22) return;
  if (!file_) file_.reset(std::tmpfile());
  if (!file_ || std::fwrite(pending_.data(), pending_.size(), 1, file_.get()) != 1 || std::fflush(file_.get()) != 0)
    spool_failed();
  written_ += std::ssize(pending_);
  pending_.clear();
}

/// What one call appended lies wholly in the file, or wholly in memory.
void Spool::read(int64_t position, void* bytes, int64_t count) const {
  if (position >= written_) {
    std::memcpy(bytes, &pending_[position - written_], count);
  } else if (pread(fileno(file_.get()), bytes, count, position) != count) {
    spool_failed();
  }
}

void BodyStore::append(TileCode body) {
  room_ -= std::ssize(body.ops);
  convolves_ = convolves_ || std::ranges::count(body.ops, Opcode::IMG2COL, &MicroOp::opcode) > 0;
  kept_.push_back(std::move(body));
  if (room_ < 0) pack();
}

void BodyStore::pack() {
  room_ = -1;
  for (TileCode& body : std::exchange(kept_, {})) {
    Packer packer;
    code_body(packer, body);
    const std::array range = {packed_.size(), packed_.size() + std::ssize(packer.bytes)};
    packed_.append(packer.bytes);
    index_.append({reinterpret_cast<const char*>(range.data()), sizeof(range)});
  }
}

const TileCode& BodyStore::unpack(int64_t id, Scratch& scratch) const {
  if (std::exchange(scratch.id, id) == id) return scratch.body;
  std::array<int64_t, 2> range{};
  index_.read(id * int64_t{sizeof(range)}, range.data(), sizeof(range));
  scratch.bytes.resize(range[1] - range[0]);
  packed_.read(range[0], scratch.bytes.data(), range[1] - range[0]);
  Unpacker unpacker{scratch.bytes.data()};
  code_body(unpacker, scratch.body);
  return scratch.body;
}

}  // namespace tilelab::internal
