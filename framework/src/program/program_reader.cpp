// Reads a program file's header and kernels.
#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <set>
#include <tilelab/schedule.hpp>
#include <utility>

#include "machine/machine_model.hpp"
#include "program/instruction_reader.hpp"
#include "program/instruction_store.hpp"
#include "program/line_reader.hpp"
#include "program/program_format.hpp"
#include "support/arithmetic.hpp"
#include "support/option_name.hpp"
#include "support/text.hpp"
#include "tensor/storage.hpp"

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
    if (!header.find("version")) header.fail(R"(a program starts with a header that has "version": 1.)");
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
    entry.allow_only({"shape", "dtype", "padded_shape", "layout", "input", "data", "view_of"});
    GlobalTensor tensor{name, read_tensor_type(entry), entry.find("input") && entry["input"].boolean()};
    if (const auto owner = entry.find("view_of")) tensor.view_of = tensors_.find(*owner);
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
    Instruction instruction = read_instruction(line, program_, tensors_, buffers_);
    instruction.line = number;
    int& cores = program_.kernels.back().cores;
    if (infers_cores_) cores = std::max(cores, instruction.core + 1);
    store_->append(instruction);
  }

  void open_kernel(const Field& line, int64_t number) {
    close_kernel();
    line.allow_only({"kernel", "cores", "ub", "tile", "tiles", "buffers"});
    Kernel& kernel = program_.kernels.emplace_back();
    kernel.line = number;
    for (const Field& op : line["kernel"].is_list() ? line["kernel"].items() : std::vector{line["kernel"]})
      kernel.ops.push_back(op.string());
    infers_cores_ = !line.find("cores");
    if (!infers_cores_) kernel.cores = line["cores"].small_integer(1, max_cores);
    if (const auto tile = line.find("tile")) kernel.tile = tile->dims();
    if (const auto tiles = line.find("tiles")) kernel.tiles = tiles->integer(0, int64_t{1} << 31);
    if (const auto buffers = line.find("buffers")) kernel.buffers = buffers->small_integer(1, max_buffers);
    buffers_ = NameIndex("buffer");
    for (const auto& [name, entry] : line["ub"].members()) add_buffer(kernel, name, entry);
  }

  /// A bare size puts the buffer on the first block after the one before it.
  void add_buffer(Kernel& kernel, const std::string& name, const Field& entry) {
    constexpr int64_t most = int64_t{1} << 32;
    UbBuffer buffer{
        name, kernel.ub.empty() ? 0 : round_up(kernel.ub.back().offset + kernel.ub.back().bytes, buffer_alignment)};
    if (entry.is_object()) entry.allow_only({"offset", "bytes"});
    buffer.bytes = (entry.is_object() ? entry["bytes"] : entry).integer(0, most);
    if (entry.is_object() && entry.find("offset")) buffer.offset = entry["offset"].integer(0, most);
    kernel.ub.push_back(std::move(buffer));
    buffers_.add(name);
  }

  void close_kernel() {
    if (program_.kernels.empty()) return;
    const int64_t from = std::exchange(kernel_start_, store_->position());
    program_.kernels.back().stream = std::make_shared<StoredStream>(store_, from, kernel_start_, path_.string());
  }

  const std::filesystem::path& path_;
  DataEntries& data_;
  Program program_;
  NameIndex tensors_{"tensor"};
  NameIndex buffers_{"buffer"};
  std::shared_ptr<InstructionStore> store_ = std::make_shared<InstructionStore>();
  int64_t kernel_start_ = 0;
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
