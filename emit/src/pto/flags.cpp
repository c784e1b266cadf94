// Finds the pipes that share each buffer, and deals out the flags.
#include "pto/flags.hpp"

#include <fmt/core.h>

#include <map>
#include <set>
#include <tilelab/error.hpp>

#include "isa/operands.hpp"
#include "program/routes.hpp"

namespace tilelab::internal {
namespace {

constexpr int flags_of_two_pipes = 8;

/// The scalar unit has read an index before it issues anything further, so no pipe need wait for that read.
bool is_read_by_scalar_unit(const MicroOp& op, const View& view) { return is_indexed(op) && &view == &op.b; }

std::string flag_call(std::string_view verb, const Pipe& from, const Pipe& to, const std::string& flag) {
  return fmt::format("{}(PIPE_{}, PIPE_{}, {});", verb, from.name(), to.name(), flag);
}

}  // namespace

Flags::Flags(const Kernel& kernel, const Machine& machine) : kernel_(kernel), machine_(machine) {
  std::map<int, std::set<Pipe>> users;
  kernel.loops->for_each_class([&](const TileClass& tiles) {
    for (const MicroOp& op : tiles.code->ops) {
      for_each_view(op, [&](const View& view) {
        if (is_in_a_ring(op, view)) users[view.buffer].insert(pipe_of(op, kernel, machine));
      });
    }
  });
  const auto ring_like = [&](const std::set<Pipe>& pipes) {
    return std::ranges::find(rings_.rbegin(), rings_.rend(), std::vector(pipes.begin(), pipes.end()), &Ring::pipes);
  };
  // Each distinct cycle of pipes gets one ring before any cycle gets a second.
  std::erase_if(users, [&](const auto& entry) {
    const auto& [buffer, pipes] = entry;
    return pipes.size() < 2 || (ring_like(pipes) == rings_.rend() && add_ring({pipes.begin(), pipes.end()}, buffer));
  });
  for (const auto& [buffer, pipes] : users) {
    if (add_ring({pipes.begin(), pipes.end()}, buffer)) continue;
    if (ring_like(pipes) == rings_.rend()) throw InternalError("two pipes have no flag left");
    ring_like(pipes)->buffers.push_back(buffer);
  }
}

int Flags::tokens_of(int buffer) const {
  return kernel_.loops->placements[buffer].slot_stride > 0 ? kernel_.buffers : 1;
}

bool Flags::is_in_a_ring(const MicroOp& op, const View& view) const {
  const Placement& placement = kernel_.loops->placements[view.buffer];
  const std::string& memory = kernel_.ub[placement.first].memory;
  return !is_read_by_scalar_unit(op, view) &&
         (placement.slot_stride > 0 || memory == name_of(CoreMemory::l0a) || memory == name_of(CoreMemory::l0b));
}

bool Flags::add_ring(const std::vector<Pipe>& pipes, int buffer) {
  const auto step_of = [](const std::vector<Pipe>& ring, std::size_t from) {
    return std::pair(ring[from], ring[(from + 1) % ring.size()]);
  };
  Ring added{pipes, {}, {buffer}, tokens_of(buffer)};
  // The cube's pipe keeps its last flag for lending buffers: see `add_loans`.
  const int available = flags_of_two_pipes - (std::ranges::count(pipes, Pipe::M) > 0 ? 1 : 0);
  for (std::size_t from = 0; from < pipes.size(); ++from) {
    int taken = 0;
    for (const Ring& ring : rings_) {
      for (std::size_t other = 0; other < ring.pipes.size(); ++other)
        taken += step_of(ring.pipes, other) == step_of(pipes, from) ? ring.tokens : 0;
    }
    if (taken + added.tokens > available) return false;
    added.flags.push_back(taken);
  }
  rings_.push_back(std::move(added));
  return true;
}

std::string Flags::step(std::string_view verb, const Ring& ring, std::size_t from) const {
  const std::string flag = ring.tokens == 1 ? fmt::format("EVENT_ID{}", ring.flags[from])
                                            : fmt::format("flag({})", Sum(ring.flags[from]).add(1, "slot").text());
  return flag_call(verb, ring.pipes[from], ring.pipes[(from + 1) % ring.pipes.size()], flag);
}

void Flags::print_every_slot(SourceText& source, std::string_view verb) const {
  for (const bool has_slots : {false, true}) {
    const auto is_meant = [&](const Ring& ring) { return (ring.tokens > 1) == has_slots; };
    if (std::ranges::none_of(rings_, is_meant)) continue;
    if (has_slots) source.open_loop("slot", kernel_.buffers);
    for (const Ring& ring : rings_) {
      if (is_meant(ring)) source.line(step(verb, ring, ring.pipes.size() - 1));
    }
    if (has_slots) source.close();
  }
}

std::vector<Flags::Round> Flags::rounds_of(const Ring& ring, const TileCode& body) const {
  std::vector<Round> rounds;
  for (std::size_t op = 0; op < body.ops.size(); ++op) {
    for_each_view(body.ops[op], [&](const View& view) {
      if (std::ranges::count(ring.buffers, view.buffer) == 0 || !is_in_a_ring(body.ops[op], view)) return;
      const Pipe pipe = pipe_of(body.ops[op], kernel_, machine_);
      if (rounds.empty() || pipe < rounds.back().rbegin()->first) rounds.emplace_back();
      rounds.back().try_emplace(pipe, op, op).first->second.second = op + 1;
    });
  }
  return rounds;
}

/// `calls` has an entry before each micro-op, and one after the last.
void Flags::add_loans(const TileCode& body, std::vector<std::vector<std::string>>& calls) const {
  const std::string flag = fmt::format("EVENT_ID{}", flags_of_two_pipes - 1);
  for (std::size_t index = 0; index < body.ops.size(); ++index) {
    const MicroOp& op = body.ops[index];
    const std::string& memory = kernel_.ub[kernel_.loops->in_slot(main_view(op).buffer, 0)].memory;
    const Pipe pipe = pipe_of(op, kernel_, machine_);
    const bool is_kept = memory == name_of(CoreMemory::l0c) || memory == name_of(CoreMemory::bias_table);
    if (!is_kept || pipe == Pipe::M || is_in_a_ring(op, main_view(op))) continue;
    for (const char* verb : {"set_flag", "wait_flag"}) calls[index].push_back(flag_call(verb, Pipe::M, pipe, flag));
    for (const char* verb : {"set_flag", "wait_flag"}) calls[index + 1].push_back(flag_call(verb, pipe, Pipe::M, flag));
  }
}

std::vector<std::vector<std::string>> Flags::around(const TileCode& body) const {
  const std::size_t end = body.ops.size();
  // Between two micro-ops, the calls that end the first come before the waits of the second.
  std::vector<std::vector<std::string>> calls(end + 1);
  std::vector<std::vector<std::string>> waits(end + 1);
  for (const Ring& ring : rings_) {
    std::size_t released = 0;
    for (Round& spans : rounds_of(ring, body)) {
      for (std::size_t at = 0; at < ring.pipes.size(); ++at) {
        // A pipe that has no use for the buffers in this round passes the token straight on.
        const auto [from, to] = spans.contains(ring.pipes[at]) ? spans[ring.pipes[at]] : std::pair(released, released);
        (from == to ? calls : waits)[from].push_back(step("wait_flag", ring, (at == 0 ? ring.pipes.size() : at) - 1));
        calls[released = to].push_back(step("set_flag", ring, at));
      }
    }
  }
  add_loans(body, calls);
  // Buffers that stay resident for all tiles are loaded before the tiles, and handed over once.
  const auto loads_resident = [&](const MicroOp& op) {
    return op.opcode == Opcode::COPY_IN && kernel_.loops->placements[op.dst.buffer].slot_stride == 0;
  };
  if (const auto last = std::ranges::find_if(body.ops.rbegin(), body.ops.rend(), loads_resident);
      last != body.ops.rend()) {
    std::vector<std::string>& place = calls[body.ops.rend() - last];
    const Pipe loader = pipe_of(*last, kernel_, machine_);
    const std::string flag = fmt::format("EVENT_ID{}", flags_of_two_pipes - 1);
    place.insert(place.begin(),
                 {flag_call("set_flag", loader, Pipe::V, flag), flag_call("wait_flag", loader, Pipe::V, flag)});
  }
  for (std::size_t op = 0; op <= end; ++op) calls[op].insert(calls[op].end(), waits[op].begin(), waits[op].end());
  return calls;
}

}  // namespace tilelab::internal
