// A sweep's lists of values, and the point at each index of their product.
#include "sweep/grid.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "machine/machine_model.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
namespace {

std::vector<Field> swept_items(const Field& list) {
  std::vector<Field> items = list.items();
  if (items.empty()) list.fail("the list is empty. Give at least one value, or leave it out.");
  return items;
}

std::vector<int64_t> swept_integers(const Field& list, int64_t low, int64_t high) {
  std::vector<int64_t> values;
  for (const Field& item : swept_items(list)) values.push_back(item.integer(low, high));
  return values;
}

std::vector<std::vector<int64_t>> swept_sizes(const Field& lists) {
  std::vector<std::vector<int64_t>> sizes;
  for (const Field& list : swept_items(lists)) sizes.push_back(swept_integers(list, 1, INT64_MAX));
  return sizes;
}

SweptMachine swept_machine(const Field& entry, const std::filesystem::path& folder) {
  const std::string& name = entry.string();
  const std::vector<std::string> builtin = Machine::builtin_names();
  const bool is_builtin = std::ranges::find(builtin, lower_case(name)) != builtin.end();
  return {is_builtin ? name : (folder / name).string(), read_machine_entry(entry, folder)};
}

SweepGrid written_grid(const Field& sweep, const Case& source, const Experiment& experiment) {
  sweep.allow_only({"tile", "tile_grid", "cores", "buffers", "machine", "symbols"});
  if (sweep.find("tile") && sweep.find("tile_grid")) sweep.fail("it has both tile and tile_grid. Keep one.");
  SweepGrid grid;
  if (const auto tiles = sweep.find("tile")) grid.tiles = swept_sizes(*tiles);
  if (const auto axes = sweep.find("tile_grid")) {
    grid.tile_axes = swept_sizes(*axes);
    if (std::ssize(grid.tile_axes) > max_rank) axes->fail(fmt::format("a tile has at most {} axes.", max_rank));
  }
  if (const auto cores = sweep.find("cores")) grid.cores = swept_integers(*cores, 1, max_cores);
  if (const auto buffers = sweep.find("buffers")) grid.buffers = swept_integers(*buffers, 1, max_buffers);
  if (const auto machines = sweep.find("machine")) {
    for (const Field& entry : swept_items(*machines))
      grid.machines.push_back(swept_machine(entry, source.file().path.parent_path()));
  }
  if (const auto symbols = sweep.find("symbols")) {
    const std::vector<std::string> known = symbols_of(experiment);
    for (const auto& [name, values] : symbols->members()) {
      if (known.empty()) values.fail(fmt::format("unknown symbol {}: the experiment has none.", quote(name)));
      if (std::ranges::find(known, name) == known.end()) values.fail(unknown("symbol", name, known));
      for (const Field& value : swept_items(values)) grid.symbols[name].push_back(value.integer());
    }
  }
  return grid;
}

void replace_overridden_lists(SweepGrid& grid, const Experiment& experiment, const Overrides& overrides) {
  const Schedule& forced = overrides.schedule;
  if (!forced.tile.empty()) {
    grid.tiles = {forced.tile};
    grid.tile_axes.clear();
  }
  if (forced.cores) grid.cores = {*forced.cores};
  if (forced.buffers) grid.buffers = {*forced.buffers};
  grid.sweeps_machine = !grid.machines.empty() && !overrides.machine;
  if (!grid.sweeps_machine) grid.machines = {{experiment.machine.name(), experiment.machine}};
  for (auto& swept : grid.machines) swept.machine = overrides.machine_for(swept.machine);
  for (const std::string& symbol : symbols_of(experiment)) {
    if (overrides.symbols.contains(symbol)) grid.symbols[symbol] = {overrides.symbols.at(symbol)};
  }
}

}  // namespace

int64_t SweepGrid::size() const {
  int64_t count = 1;
  const auto multiply = [&](const auto& list) {
    count = checked_multiply(count, std::max<int64_t>(std::ssize(list), 1));
    if (count <= max_sweep_points) return;
    throw Error("sweep", fmt::format("its lists make {} points or more, and the limit is {}. Shorten them.",
                                     grouped(count), grouped(max_sweep_points)));
  };
  multiply(machines);
  for (const auto& [name, values] : symbols) multiply(values);
  multiply(tiles);
  for (const auto& sizes : tile_axes) multiply(sizes);
  multiply(cores);
  multiply(buffers);
  return default_schedule ? count + 1 : count;
}

SweepSetting SweepGrid::at(int64_t index) const {
  const bool is_default = default_schedule && index == size() - 1;
  const auto take = [&](const auto& list) -> const auto& {
    const int64_t place = index % std::ssize(list);
    index /= std::ssize(list);
    return list[place];
  };
  SweepSetting setting;
  Schedule& schedule = setting.schedule;
  if (!buffers.empty()) schedule.buffers = static_cast<int>(take(buffers));
  if (!cores.empty()) schedule.cores = static_cast<int>(take(cores));
  schedule.tile.resize(tile_axes.size());
  for (std::size_t axis = tile_axes.size(); axis-- > 0;) schedule.tile[axis] = take(tile_axes[axis]);
  if (!tiles.empty()) schedule.tile = take(tiles);
  if (is_default) schedule = *default_schedule;
  std::for_each(symbols.rbegin(), symbols.rend(),
                [&](const auto& symbol) { setting.symbols[symbol.first] = take(symbol.second); });
  setting.machine = &take(machines);
  return setting;
}

SweepGrid read_sweep_grid(const Case& source, const Experiment& experiment, const Overrides& overrides) {
  const auto sweep = source.find("sweep");
  SweepGrid grid = sweep ? written_grid(*sweep, source, experiment) : automatic_grid(experiment);
  replace_overridden_lists(grid, experiment, overrides);
  const Schedule& forced = overrides.schedule;
  const bool chooses = (!grid.tiles.empty() && forced.tile.empty()) || (!grid.cores.empty() && !forced.cores);
  if (!sweep && chooses) grid.default_schedule = forced;
  return grid;
}

}  // namespace tilelab::internal
