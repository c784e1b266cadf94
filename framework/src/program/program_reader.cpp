// Reads a program file's header, kernels and loops.
#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <set>
#include <tilelab/schedule.hpp>
#include <utility>

#include "machine/machine_model.hpp"
#include "program/instruction_reader.hpp"
#include "program/line_reader.hpp"
#include "program/program_format.hpp"
#include "support/arithmetic.hpp"
#include "support/option_name.hpp"
#include "support/text.hpp"

namespace tilelab {
namespace internal {
namespace {

TensorType read_tensor_type(const Field& entry) {
  const Shape shape = entry["shape"].dims();
  const DType dtype = entry["dtype"].parsed(parse_dtype);
  const Layout layout = entry.find("layout") ? entry["layout"].parsed(parse_layout) : Layout::row_major;
  const auto padded = entry.find("padded_shape") ? std::optional(entry["padded_shape"].dims()) : std::nullopt;
  return entry.locate([&] { return TensorType(shape, dtype, layout, padded); });
}

class ProgramReader {
 public:
  ProgramReader(const std::filesystem::path& path, DataEntries& data) : path_(path), data_(data) {}

  Program read() {
    LineReader lines(path_);
    bool has_header = false;
    while (const auto text = lines.next()) {
      if (trimmed(*text).empty() || trimmed(*text).starts_with("//")) continue;
      try {
        const Json json = parse_json(*text, lines.number());
        if (std::exchange(has_header, true)) {
          read_line(Field(json), lines.number());
        } else {
          read_header(Field(json));
        }
      } catch (const Error& error) {
        if (!error.file().empty() || error.key().starts_with("line ") || error.message().starts_with("line ")) throw;
        throw Error(fmt::format("line {}", lines.number()), error.what());
      }
    }
    if (!has_header)
      throw Error("", "the file is empty. Write one with `tilelab lower` and " + option_name("save") + ".");
    close_kernel();
    return std::move(program_);
  }

 private:
  void read_header(const Field& header) {
    if (!header.find("version")) header.fail(R"(a program starts with a header that has "version": 2.)");
    header.require_version(program_version);
    header.allow_only({"version", "name", "description", "machine", "cache", "tensors", "outputs"});
    program_.name = header.find("name") ? header["name"].string() : path_.stem().string();
    if (const auto cache = header.find("cache")) program_.cache = cache->parsed(parse_cache);
    if (const auto machine = header.find("machine"))
      program_.machine = read_machine_entry(*machine, path_.parent_path());
    for (const auto& [name, entry] : header["tensors"].members()) read_tensor(name, entry);
    if (const auto outputs = header.find("outputs")) read_outputs(*outputs);
  }

  void read_tensor(const std::string& name, const Field& entry) {
    entry.allow_only({"shape", "dtype", "padded_shape", "layout", "input", "data", "view_of", "overwrites", "indexes",
                      "seeds_below", "cached"});
    GlobalTensor tensor{name, read_tensor_type(entry), entry.find("input") && entry["input"].boolean()};
    if (const auto owner = entry.find("view_of")) tensor.view_of = tensors_.find(*owner);
    if (const auto old = entry.find("overwrites")) tensor.overwrites = tensors_.find(*old);
    if (const auto length = entry.find("indexes")) tensor.indexes = length->integer(0, INT64_MAX);
    if (const auto limit = entry.find("seeds_below")) tensor.seeds_below = limit->integer(1, INT64_MAX);
    if (const auto cached = entry.find("cached")) tensor.cached = cached->fraction();
    if (const auto source = entry.find("data")) {
      if (!tensor.is_input) source->fail(R"(only an input has data. Add "input": true.)");
      data_[name] = source->json();
    }
    if (real(tensor.type.bytes()) > program_.machine.model().memory_bytes.value) {
      entry.fail(fmt::format("its {} don't fit the machine's global memory. Use a smaller shape.",
                             byte_size(tensor.type.bytes())));
    }
    program_.tensors.push_back(std::move(tensor));
    tensors_.add(name);
  }

  /// A list of tensors, or an object that gives each another name.
  void read_outputs(const Field& outputs) {
    if (outputs.is_object()) {
      for (const auto& [name, tensor] : outputs.members()) program_.outputs.push_back({name, tensors_.find(tensor)});
    } else {
      for (const Field& tensor : outputs.items()) program_.outputs.push_back({tensor.string(), tensors_.find(tensor)});
      std::set<int> listed;
      for (const ProgramOutput& output : program_.outputs) {
        if (!listed.insert(output.tensor).second)
          outputs.fail(quote(output.name) + " is an output twice. List it once.");
      }
    }
  }

  void read_line(const Field& line, int64_t number) {
    if (line.find("kernel")) return open_kernel(line, number);
    if (program_.kernels.empty()) line.fail(R"(no kernel is open. Put a line with "kernel" and "ub" before this one.)");
    if (line.find("op")) return read_micro_op(line, number);
    if (const auto index = line.find("loop")) {
      line.allow_only({"loop", "count", "step"});
      builder_.open_loop(index->small_integer(0, max_rank - 1), line["count"].integer(1, max_tiles),
                         line.find("step") ? line["step"].integer(1, largest_index) : 1);
    } else if (const auto kind = line.find("end")) {
      line.allow_only({"end"});
      if (kind->string() != "loop" && kind->string() != "tile") kind->expected(R"("loop" or "tile")");
      builder_.close(kind->string());
    } else if (const auto stop = line.find("break")) {
      line.allow_only({"break"});
      if (stop->boolean()) builder_.add_stop();
    } else if (line.find("tile") && line.json().size() == 1) {
      builder_.open_tile(read_indices(line["tile"]));
    } else {
      line.fail(R"(a line needs one of the keys "op", "kernel", "loop", "break" and "end", or "tile" alone.)");
    }
  }

  void read_micro_op(const Field& line, int64_t number) {
    Instruction instruction = read_instruction(line, program_, tensors_, buffers_);
    instruction.line = number;
    int& cores = program_.kernels.back().cores;
    if (infers_cores_) cores = std::max(cores, instruction.core + 1);
    if (line.find("core")) builder_.name_cores();
    const auto follows = line.find("follows");
    if (!follows) return builder_.add(instruction);
    if (instruction.op.tensor < 0) follows->fail("only a transfer has a box that can move. Leave it out.");
    // The parts of a split move a box as a loop around the whole kernel would.
    std::vector<LoopNode> loops = builder_.open_loops();
    loops.push_back({.axis = part_entry, .count = loops_.distribution.parts, .step = 1});
    builder_.add(instruction, read_offset_map(*follows, program_.tensors[instruction.op.tensor].type, loops));
  }

  void open_kernel(const Field& line, int64_t number) {
    close_kernel();
    line.allow_only({"kernel", "cores", "ub", "tile", "tiles", "buffers", "together", "parts", "l1_depth"});
    Kernel& kernel = program_.kernels.emplace_back();
    kernel.line = number;
    for (const Field& op : line["kernel"].is_list() ? line["kernel"].items() : std::vector{line["kernel"]})
      kernel.ops.push_back(op.string());
    infers_cores_ = !line.find("cores");
    if (!infers_cores_) kernel.cores = line["cores"].small_integer(1, max_cores);
    if (const auto tile = line.find("tile")) kernel.tile = tile->dims();
    if (const auto tiles = line.find("tiles")) kernel.tiles = tiles->integer(0, max_tiles);
    if (const auto buffers = line.find("buffers")) kernel.buffers = buffers->small_integer(1, max_buffers);
    if (const auto depth = line.find("l1_depth")) kernel.l1_depth = depth->small_integer(1, INT32_MAX);
    builder_ = TreeBuilder();
    loops_ = {.file = path_.string()};
    Distribution& distribution = loops_.distribution;
    if (const auto together = line.find("together")) distribution.together = together->integer(1, max_tiles);
    if (const auto parts = line.find("parts")) distribution.parts = parts->integer(1, distribution.together);
    buffers_ = NameIndex("buffer");
    for (const auto& [name, entry] : line["ub"].members()) add_buffer(kernel, name, entry);
  }

  void add_buffer(Kernel& kernel, const std::string& name, const Field& entry) {
    constexpr int64_t most = int64_t{1} << 32;
    if (entry.is_object()) entry.allow_only({"offset", "bytes", "rotates", "memory"});
    const auto has = [&](std::string_view key) { return entry.is_object() && entry.find(key); };
    const std::string memory = has("memory") ? entry["memory"].string() : "";
    loops_.placements.push_back(
        place_buffer(kernel, name, (entry.is_object() ? entry["bytes"] : entry).integer(0, most),
                     has("rotates") && entry["rotates"].boolean(),
                     has("offset") ? std::optional(entry["offset"].integer(0, most)) : std::nullopt,
                     memory == unified_buffer ? "" : memory));
    buffers_.add(name);
  }

  void close_kernel() {
    if (program_.kernels.empty()) return;
    Kernel& kernel = program_.kernels.back();
    try {
      loops_.tree = builder_.finish();
      if (loops_.is_list()) loops_.distribution = {};
      if (!loops_.is_list()) deal_tiles(kernel);
    } catch (const Error& error) {
      throw Error(fmt::format("line {}", kernel.line), error.what());
    }
    kernel.loops = std::make_shared<KernelLoops>(std::move(loops_));
  }

  void deal_tiles(Kernel& kernel) {
    auto& [parts, units, cores, together] = loops_.distribution;
    kernel.tiles = loops_.tree->root.tiles;
    if (kernel.tiles % together != 0)
      throw Error("together", fmt::format("it must divide the kernel's {}.", counted(kernel.tiles, "tile")));
    units = kernel.tiles / together * parts;
    if (kernel.cores > units || (parts > 1 && kernel.cores != units)) {
      throw Error("cores", fmt::format("the tiles make {} of work. Use {} that many cores.", counted(units, "unit"),
                                       parts > 1 ? "exactly" : "at most"));
    }
    cores = kernel.cores;
    loops_.slots = kernel.buffers;
  }

  const std::filesystem::path& path_;
  DataEntries& data_;
  Program program_;
  NameIndex tensors_{"tensor"};
  NameIndex buffers_{"buffer"};
  /// The kernel that is open.
  TreeBuilder builder_;
  KernelLoops loops_;
  bool infers_cores_ = false;
};

}  // namespace

Program load_program(const std::filesystem::path& path, DataEntries& data) {
  return in_file(path, [&] { return ProgramReader(path, data).read(); });
}

}  // namespace internal

Program load_program(const std::filesystem::path& path) {
  internal::DataEntries ignored;
  return internal::load_program(path, ignored);
}

}  // namespace tilelab
