// What a profile's rows show of the chip: which machine it is, and what its L2 holds before each row.
#include <fmt/core.h>

#include <cmath>
#include <map>

#include "machine/cost.hpp"
#include "profile/profile.hpp"
#include "support/arithmetic.hpp"
#include "support/option_name.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
namespace {

/// The value with the most votes, or 0 if there are no votes.
int64_t commonest(const std::map<int64_t, int64_t>& votes) {
  return votes.empty() ? 0 : std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; })->first;
}

struct ShownChip {
  int64_t cores = 0;
  int64_t clock_mhz = 0;
};

/// Only large kernels tell the core count, as small kernels leave cores idle. Triton's kernels give their grid instead.
ShownChip shown_chip(const std::vector<ProfileRow>& rows) {
  constexpr double large_elements = 1 << 18;
  constexpr int64_t most_cores = 128;
  constexpr double clock_step = 50;
  std::map<int64_t, int64_t> sizes;
  std::map<int64_t, int64_t> counted_sizes;
  std::map<int64_t, int64_t> clocks;
  for (const ProfileRow& row : rows) {
    if (!row.reason.empty() || row.cores == 0 || row.cores > most_cores) continue;
    if (row.clock_mhz > 0) ++clocks[std::llround(std::round(std::min(row.clock_mhz, 1e6) / clock_step) * clock_step)];
    if (row.cube_cores > 0) ++counted_sizes[vector_cores_of_a_cube * row.cube_cores];
    const bool is_large = !row.signature.outputs.empty() && row.signature.outputs[0].elements() >= large_elements;
    if (is_large && !row.is_on_cube) ++sizes[row.cores];
  }
  return {commonest(counted_sizes.empty() ? sizes : counted_sizes), commonest(clocks)};
}

}  // namespace

Machine machine_of(const std::vector<ProfileRow>& rows, const std::optional<Machine>& given,
                   std::vector<std::string>& warnings) {
  const ShownChip shown = shown_chip(rows);
  const auto distance = [&](const Machine& machine) {
    return std::pair(shown.cores > 0 && machine.cores() != shown.cores,
                     shown.clock_mhz > 0 ? std::abs(machine.clock_mhz() - real(shown.clock_mhz)) : 0);
  };
  Machine nearest;
  for (const std::string& name : Machine::builtin_names())
    nearest = std::ranges::min(nearest, Machine::named(name), {}, distance);
  Machine machine = given.value_or(nearest);
  if (distance(machine).first) {
    warnings.push_back(fmt::format("the profile's large kernels mostly ran on {}, but {} has {}. Give {} {}.",
                                   counted(shown.cores, "core"), printable(machine.name()), machine.cores(),
                                   option_name("machine"),
                                   distance(nearest).first ? "a machine file for your chip" : nearest.name()));
  } else if (!given && (shown.clock_mhz == 0 || shown.cores == 0)) {
    warnings.push_back(
        fmt::format("the profile hides the clock or the cores, so {} is a guess. Give {} if it is another chip.",
                    machine.name(), option_name("machine")));
  }
  return machine;
}

// A profile has no addresses, so a tensor is known by its size. A row's inputs are taken to be the latest results of
// their size, and the row's results to reuse the memory of still earlier results, as under PyTorch's allocator.
std::vector<double> warm_shares(const std::vector<ProfileRow>& rows, const Machine& machine) {
  // For each result, grouped by size: how many bytes had passed when its kernel began.
  std::map<double, std::vector<double>> written;
  double passed = 0;
  std::vector<double> shares;
  for (const ProfileRow& row : rows) {
    const double all = total_bytes(row.signature.inputs) + total_bytes(row.signature.outputs);
    double warm = 0;
    std::map<double, std::size_t> taken;
    for (const auto* side : {&row.signature.inputs, &row.signature.outputs}) {
      for (const ProfileTensor& tensor : *side) {
        const std::vector<double>& earlier = written[tensor.bytes()];
        if (const std::size_t back = ++taken[tensor.bytes()]; back <= earlier.size())
          warm += tensor.bytes() * l2_survival(machine.model(), passed - earlier[earlier.size() - back]);
      }
    }
    shares.push_back(share(warm, all));
    for (const ProfileTensor& tensor : row.signature.outputs) written[tensor.bytes()].push_back(passed);
    passed += all;
  }
  return shares;
}

}  // namespace tilelab::internal
