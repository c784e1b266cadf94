// Reads the rows of msprof's op_summary and kernel_details files, whose columns differ by version.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <tilelab/error.hpp>

#include "profile/profile.hpp"
#include "support/arithmetic.hpp"
#include "support/csv.hpp"
#include "support/sheet_numbers.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
namespace {

constexpr std::size_t most_profile_rows = 1'000'000;

struct ProfileColumn {
  ProfileColumn(const CsvRecord& header, std::initializer_list<std::string_view> names) {
    const auto found = std::ranges::find_if(
        header.cells, [&](const std::string& heading) { return std::ranges::count(names, column_name(heading)) > 0; });
    if (found != header.cells.end()) index = static_cast<std::size_t>(found - header.cells.begin());
  }

  /// Empty for a missing value. Shapes are quoted twice, so their inner quotes go too.
  std::string_view in(const CsvRecord& record) const {
    if (!index || *index >= record.cells.size()) return {};
    std::string_view cell = record.cells[*index];
    if (cell.size() >= 2 && cell.starts_with('"') && cell.ends_with('"')) cell = cell.substr(1, cell.size() - 2);
    return cell == "N/A" ? std::string_view() : cell;
  }

  std::optional<std::size_t> index;
};

struct TensorColumns {
  TensorColumns(const CsvRecord& header, const std::string& side)
      : shapes(header, {side + "_shapes"}),
        dtypes(header, {side + "_data_types"}),
        formats(header, {side + "_formats"}) {}

  ProfileColumn shapes;
  ProfileColumn dtypes;
  ProfileColumn formats;
};

std::vector<int64_t> profile_shape(std::string_view text) {
  std::vector<int64_t> shape;
  if (trimmed(text).empty()) return shape;
  for (const std::string_view part : split(text, ",")) {
    const std::optional<int64_t> length = parse_integer(trimmed(part));
    if (!length || *length < 0) throw Error("", "a shape isn't a list of lengths");
    shape.push_back(*length);
  }
  return shape;
}

/// The format without "FORMAT_" or a count of groups. Empty for a row-major format with the channels first.
std::string format_name(std::string_view spelling) {
  constexpr auto plain = std::to_array<std::string_view>({"NULL", "ND", "NCL", "NCHW", "NCDHW"});
  std::string format = upper_case(trimmed(spelling.substr(0, spelling.find(':'))));
  if (format.starts_with("FORMAT_")) format.erase(0, format.find('_') + 1);
  return std::ranges::count(plain, format) > 0 ? "" : format;
}

/// One profile may have both FLOAT16 and DT_FLOAT16. A few spellings recur many times, so each is parsed once.
class DTypeSpellings {
 public:
  const std::string& name_of(std::string_view spelling) {
    const auto [entry, is_new] = names_.try_emplace(upper_case(spelling));
    if (!is_new) return entry->second;
    try {
      entry->second = to_string(parse_dtype(spelling));
    } catch (const Error&) {
      entry->second = entry->first.substr(entry->first.starts_with("DT_") ? 3 : 0);
    }
    return entry->second;
  }

 private:
  std::map<std::string, std::string> names_;
};

std::vector<ProfileTensor> profile_tensors(const CsvRecord& record, const TensorColumns& columns,
                                           DTypeSpellings& spellings) {
  std::vector<ProfileTensor> tensors;
  if (columns.dtypes.in(record).empty()) return tensors;
  const std::vector<std::string_view> dtypes = split(columns.dtypes.in(record), ";");
  const std::vector<std::string_view> shapes = split(columns.shapes.in(record), ";");
  std::vector<std::string_view> formats = split(columns.formats.in(record), ";");
  formats.resize(dtypes.size());
  if (shapes.size() != dtypes.size()) throw Error("", "its shapes and dtypes differ in number");
  for (std::size_t index = 0; index < dtypes.size(); ++index) {
    const std::string& dtype = spellings.name_of(trimmed(dtypes[index]));
    if (dtype.empty() || dtype.ends_with("UNDEFINED")) continue;  // an optional tensor that wasn't given
    tensors.push_back({profile_shape(shapes[index]), dtype, format_name(formats[index])});
  }
  return tensors;
}

bool is_core_unit(const std::string& name) {
  return name.empty() || name == "AI_CORE" || name == "AI_VECTOR_CORE" || name.starts_with("MIX_");
}

/// The counters that identify the chip. A core's cycles divided by its time give the clock. The cube's utilization is a
/// share of all cube cores, and so gives their count.
class ChipColumns {
 public:
  explicit ChipColumns(const CsvTable& table) : table_(table) {}

  void read(const CsvRecord& record, ProfileRow& row) const {
    const double cycles = number(row.is_on_cube ? cube_cycles_ : vector_cycles_, record);
    const double core_us = number(row.is_on_cube ? cube_time_ : vector_time_, record) * real(row.cores);
    row.clock_mhz = share(cycles, core_us);
    const double one_core_percent = row.time_us * row.clock_mhz * number(utilization_, record) / 100;
    if (row.is_on_cube) row.cube_cores = std::llround(std::min(share(cycles, one_core_percent), 1e6));
    row.hf32 = upper_case(hf32_.in(record)) == "YES";
  }

 private:
  double number(const ProfileColumn& column, const CsvRecord& record) const {
    const std::string_view cell = column.in(record);
    try {
      const double value =
          sheet_number(cell, cell.find(',') == std::string_view::npos ? '.' : table_.decimal_mark).value_or(0);
      return value > 0 && value < 1e15 ? value : 0;
    } catch (const Error&) {
      return 0;  // the other rows still identify the chip
    }
  }

  const CsvTable& table_;
  ProfileColumn cube_cycles_{table_.header, {"aic_total_cycles"}};
  ProfileColumn cube_time_{table_.header, {"aicore_time(us)"}};
  ProfileColumn vector_cycles_{table_.header, {"aiv_total_cycles"}};
  ProfileColumn vector_time_{table_.header, {"aiv_time(us)"}};
  ProfileColumn utilization_{table_.header, {"cube_utilization(%)"}};
  ProfileColumn hf32_{table_.header, {"hf32_eligible"}};
};

/// A MemSet records no shapes. It clears the result of the next kernel, which then adds to that result.
void give_memsets_their_tensors(std::vector<ProfileRow>& rows) {
  for (std::size_t index = rows.size(); index-- > 0;) {
    KernelSignature& kernel = rows[index].signature;
    if (lower_case(kernel.type) != "memset" || !kernel.outputs.empty()) continue;
    const bool is_followed = index + 1 < rows.size() && !rows[index + 1].signature.outputs.empty();
    kernel.outputs = {is_followed ? rows[index + 1].signature.outputs[0] : ProfileTensor{{}, "fp32"}};
  }
}

/// 0 if the cell is no number. Throws `Error` if the cell could be read as two different numbers.
double duration_us(const CsvRecord& record, const ProfileColumn& time, char decimal_mark) {
  const std::string_view cell = time.in(record);
  try {
    // A cell without a comma has the profiler's own decimal point, even if a spreadsheet has saved the file since.
    return sheet_number(cell, cell.find(',') == std::string_view::npos ? '.' : decimal_mark).value_or(0);
  } catch (const Error& error) {
    throw Error(fmt::format("line {}", record.line), "the duration " + error.message());
  }
}

}  // namespace

std::vector<ProfileRow> read_profile(std::string bytes) {
  const CsvTable table = read_csv(
      std::move(bytes), {"type", "duration(us)", "input_shapes", "op_type", "task_duration(us)"}, most_profile_rows);
  const CsvRecord& header = table.header;
  const std::vector<CsvRecord>& records = table.rows;
  const ProfileColumn type(header, {"op_type", "type"});
  const ProfileColumn time(header, {"task_duration(us)", "duration(us)"});
  const ProfileColumn cores(header, {"block_dim", "block_num"});
  const ProfileColumn unit(header, {"task_type", "accelerator_core"});
  const TensorColumns inputs(header, "input");
  const TensorColumns outputs(header, "output");
  if (!type.index) throw Error("", "has no column OP Type or Type. Give an op_summary*.csv or kernel_details.csv.");
  if (!time.index) throw Error("", "has no column Task Duration(us) or Duration(us). Keep the profiler's columns.");
  if (records.empty()) throw Error("", "has no rows. Profile a step that runs kernels.");
  for (const ProfileColumn& column : {inputs.shapes, inputs.dtypes, outputs.shapes, outputs.dtypes}) {
    const auto is_filled = [&](const CsvRecord& record) { return !column.in(record).empty(); };
    if (!column.index || (column.index == outputs.dtypes.index && std::ranges::none_of(records, is_filled)))
      throw Error("", "lacks the shapes and dtypes of inputs and outputs. Profile again at level 1 or higher.");
  }

  std::map<std::string, std::string> types;  // each as it is first spelled, by its lower case
  DTypeSpellings spellings;
  const ChipColumns chip(table);
  std::vector<ProfileRow> rows;
  for (const CsvRecord& record : records) {
    ProfileRow& row = rows.emplace_back();
    const std::string_view spelling = type.in(record).empty() ? "N/A" : type.in(record);
    row.signature.type = types.try_emplace(lower_case(spelling), spelling).first->second;
    // pandas writes 40.0 in a column that has blanks.
    const std::string_view count = cores.in(record);
    row.cores = std::max<int64_t>(parse_integer(count.substr(0, count.find_first_of(".,"))).value_or(0), 0);
    const double time_us = duration_us(record, time, table.decimal_mark);
    try {
      if (!(time_us >= 1e-6 && time_us <= 1e12)) throw Error("", "has no usable duration");
      row.time_us = time_us;
      row.is_on_cores = is_core_unit(upper_case(unit.in(record)));
      row.is_on_cube = upper_case(unit.in(record)) == "AI_CORE";
      if (!row.is_on_cores) throw Error("", fmt::format("ran on {}, not on the AI cores", shortened(unit.in(record))));
      chip.read(record, row);
      row.signature.inputs = profile_tensors(record, inputs, spellings);
      row.signature.outputs = profile_tensors(record, outputs, spellings);
    } catch (const Error& error) {
      row.reason = error.message();
    }
  }
  give_memsets_their_tensors(rows);
  return rows;
}

}  // namespace tilelab::internal
