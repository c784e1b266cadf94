// Reads the rows of a table of measurements.
#include <fmt/core.h>

#include <map>
#include <tilelab/calibrate.hpp>
#include <tilelab/error.hpp>

#include "calibration/probe.hpp"
#include "support/csv.hpp"
#include "support/files.hpp"
#include "support/sheet_numbers.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
namespace {

constexpr std::size_t most_measurements = 20'000;

std::vector<std::string> required_columns() { return {"op", "dtype", "rows", "cols", "cycles"}; }

std::vector<std::string> known_columns() {
  std::vector<std::string> names = required_columns();
  names.insert(names.end(), {"out_dtype", "stride", "offset", "cores", "cache", "depth", "unit"});
  return names;
}

/// "Row_Sum" as "rowsum", and "MAXIMUMS" as "maxs".
std::string op_spelling(std::string_view name) {
  std::string spelling = column_name(name);
  std::erase(spelling, '_');
  if (spelling.find("imum") != std::string::npos) spelling.erase(spelling.find("imum"), 4);
  return spelling;
}

void read_op(std::string_view name, Measurement& row) {
  const std::string given = op_spelling(name);
  std::vector<std::string> known;
  for (const OpcodeInfo& kind : all_opcodes()) {
    for (const bool with_number : {false, true}) {
      if ((with_number && kind.form != Form::binary) || kind.form == Form::patches) continue;
      known.push_back(instruction_name(kind.opcode, with_number));
      const std::string spelling = op_spelling(known.back());
      if (given != spelling && given != 't' + spelling) continue;
      row.opcode = kind.opcode;
      row.with_number = with_number;
      return;
    }
  }
  throw Error("", unknown("op", name, known));
}

/// Which cell of a row holds what.
class SheetColumns {
 public:
  explicit SheetColumns(const CsvRecord& header) : header_(header) {
    std::vector<std::string> absent = known_columns();
    for (std::size_t index = 0; index < header.cells.size(); ++index) {
      const std::string name = column_name(header.cells[index]);
      if (places_.contains(name)) fail(fmt::format("the column {} appears twice. Remove one.", quote(name)));
      if (std::erase(absent, name) > 0) {
        places_[name] = index;
      } else if (!name.empty()) {
        ignored_.push_back(header.cells[index]);
      }
    }
    for (const std::string& heading : ignored_) {
      if (nearest_name(heading, absent) != nullptr) fail(unknown("column", heading, absent));
    }
    for (const std::string& name : required_columns()) {
      if (places_.contains(name)) continue;
      fail(fmt::format("there is no column {}. The header needs {}.", quote(name), joined(required_columns())));
    }
  }

  const std::vector<std::string>& ignored() const { return ignored_; }

  /// Empty if the file or the row has no such cell.
  std::string_view cell(const CsvRecord& record, const std::string& name) const {
    const auto place = places_.find(name);
    if (place == places_.end() || place->second >= record.cells.size()) return {};
    return record.cells[place->second];
  }

  /// A cell past the last heading is most likely half of a number that was cut at its comma.
  void check_width(const CsvRecord& record) const {
    std::size_t width = header_.cells.size();
    while (header_.cells[width - 1].empty()) --width;
    for (std::size_t index = width; index < record.cells.size(); ++index) {
      if (record.cells[index].empty()) continue;
      throw Error(fmt::format("line {}", record.line),
                  fmt::format("{} is under no heading. Write numbers without commas, or name its column.",
                              quote(record.cells[index])));
    }
  }

 private:
  [[noreturn]] void fail(std::string message) const {
    throw Error(fmt::format("line {}", header_.line), std::move(message));
  }

  CsvRecord header_;
  std::map<std::string, std::size_t> places_;
  std::vector<std::string> ignored_;
};

template <typename Number>
Number required(std::optional<Number> number, std::string_view cell) {
  if (number) return *number;
  throw Error("", fmt::format("expected a {}number, such as 64, not {}.", std::is_integral_v<Number> ? "whole " : "",
                              quote(cell)));
}

Unit read_unit(std::string_view cell) {
  for (const Unit unit : {Unit::vector, Unit::cube}) {
    if (lower_case(cell) == to_string(unit)) return unit;
  }
  throw Error("", unknown("unit", cell, {"vector", "cube"}));
}

void read_cell(const std::string& column, std::string_view cell, char decimal_mark, Measurement& row) {
  const auto whole = [&] { return required(sheet_integer(cell, decimal_mark), cell); };
  if (column == "op") read_op(cell, row);
  if (column == "dtype") row.dtype = parse_dtype(cell);
  if (column == "rows") row.rows = whole();
  if (column == "cols") row.cols = whole();
  if (column == "cycles") row.cycles = required(sheet_number(cell, decimal_mark), cell);
  if (column == "out_dtype") row.out_dtype = parse_dtype(cell);
  if (column == "stride") row.stride = whole();
  if (column == "offset") row.offset = whole();
  if (column == "cores") row.cores = whole();
  if (column == "depth") row.depth = whole();
  if (column == "unit") row.unit = read_unit(cell);
  if (column == "cache") row.cache = parse_cache(cell);
}

Measurement read_row(const CsvRecord& record, const SheetColumns& columns, char decimal_mark) {
  const auto at = [&](std::string_view column) { return fmt::format("line {}, column {}", record.line, column); };
  columns.check_width(record);
  for (const std::string& name : required_columns()) {
    if (columns.cell(record, name).empty()) throw Error(at(name), "is empty. Fill it in, or remove the row.");
  }
  Measurement row;
  for (const std::string& name : known_columns()) {
    try {
      if (const std::string_view cell = columns.cell(record, name); !cell.empty())
        read_cell(name, cell, decimal_mark, row);
    } catch (const Error& error) {
      throw Error(at(name), error.message());
    }
  }
  try {
    const Probe checked(row);
  } catch (const Error& error) {
    throw Error(at(error.key()), error.message());
  }
  return row;
}

}  // namespace
}  // namespace tilelab::internal

namespace tilelab {

Measurements parse_measurements(std::string bytes) {
  using namespace internal;
  const CsvTable table = read_csv(std::move(bytes), required_columns(), most_measurements);
  const SheetColumns columns(table.header);
  if (table.rows.empty()) throw Error("", "has no rows under its header. Add one such as ADD,fp32,64,64,160");
  Measurements measurements;
  for (const CsvRecord& record : table.rows) measurements.rows.push_back(read_row(record, columns, table.decimal_mark));
  if (!columns.ignored().empty()) {
    measurements.warnings.push_back(fmt::format("ignored {}: {}", counted(std::ssize(columns.ignored()), "column"),
                                                shortened(joined(columns.ignored()))));
  }
  return measurements;
}

Measurements load_measurements(const std::filesystem::path& path) {
  try {
    return parse_measurements(internal::read_file(path));
  } catch (const Error& error) {
    throw error.in_file(path.string());
  }
}

}  // namespace tilelab
