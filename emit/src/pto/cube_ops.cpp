// Prints a micro-op of a cube core. Its views say where a matrix lies, and the prelude's tiles lay it out as PTO wants.
#include <fmt/core.h>

#include <tilelab/error.hpp>

#include "isa/matrices.hpp"
#include "program/routes.hpp"
#include "pto/instructions.hpp"
#include "support/arithmetic.hpp"
#include "support/text.hpp"
#include "tensor/storage.hpp"

namespace tilelab::internal {
namespace {

class CubePrinter {
 public:
  CubePrinter(const Scope& scope, const MicroOp& op, const OffsetMap& offset_map)
      : scope_(scope), source_(scope.source), op_(op), offset_map_(offset_map) {}

  void print() const {
    if (op_.opcode == Opcode::MMAD) return print_product();
    if (op_.opcode == Opcode::IMG2COL) return print_patches();
    if (op_.opcode == Opcode::COPY_IN) return op_.matrix.exists() ? print_matrix_load() : print_image_load();
    if (op_.opcode == Opcode::COPY_OUT) return print_store();
    if (is_in(op_.dst, CoreMemory::l0c)) return source_.line("begins = true;");
    if (is_in(op_.dst, CoreMemory::bias_table))
      return source_.call("TMOV", {bias_row(op_.dst, "Bias"), bias_row(op_.a, "Mat")});
    print_extraction();
  }

 private:
  const UbBuffer& buffer_of(const View& view) const {
    return scope_.kernel.ub[scope_.kernel.loops->in_slot(view.buffer, 0)];
  }
  bool is_in(const View& view, CoreMemory memory) const { return buffer_of(view).memory == name_of(memory); }

  std::string tile(std::string_view maker, const View& view, int64_t rows, int64_t columns) const {
    return fmt::format("{}<{}, {}, {}>({})", maker, element_type(view.dtype), rows, columns,
                       scope_.address_of(view).text());
  }

  std::string bias_row(const View& view, std::string_view place) const {
    return fmt::format("bias_row<TileType::{}, {}, {}>({})", place, element_type(view.dtype), op_.matrix.columns,
                       scope_.address_of(view).text());
  }

  Storage storage() const { return Storage(scope_.program.tensors[op_.tensor].type); }

  /// The offset of the box's first element in its tensor, in elements.
  Sum global_offset() const {
    Sum offset;
    for (int axis = 0; axis < op_.box.rank(); ++axis) {
      offset.add(op_.box.origin[axis] * storage().strides()[axis]);
      scope_.add_movement(offset, offset_map_[axis], storage().strides()[axis]);
    }
    return offset;
  }

  std::string global_rows(int64_t rows, int64_t pitch, int64_t columns, const Sum& offset) const {
    return fmt::format("gm<{}, Axis<{}, {}>, Axis<{}>>({}, {})", element_type(global_dtype(op_)), rows,
                       rows == 1 ? columns : pitch, columns, scope_.parameters[op_.tensor], offset.text());
  }

  int64_t global_pitch() const { return op_.matrix.rows == 1 ? 0 : storage().strides()[op_.box.rank() - 2]; }

  void print_matrix_load() const {
    const auto [rows, columns, depth] = op_.matrix;
    if (global_pitch() > UINT16_MAX) {
      throw Error(
          "", fmt::format("the rows of {} lie {} elements apart, but PTO loads a matrix only up to 65,535. Store it "
                          "transposed.",
                          quote(scope_.program.tensors[op_.tensor].name), grouped(global_pitch())));
    }
    source_.call("TLOAD", {op_.dst.rank() == 2 ? bias_row(op_.dst, "Mat") : tile("l1", op_.dst, rows, columns),
                           global_rows(rows, global_pitch(), columns, global_offset())});
  }

  /// The last four axes of the view are C1, H, W and C0.
  std::string image(const View& view) const {
    const int first = view.rank() - 4;
    return fmt::format("l1_image<{}, {}, {}, {}>({})", element_type(view.dtype), view.shape[first],
                       view.shape[first + 1], view.shape[first + 2], scope_.address_of(view).text());
  }

  void print_image_load() const {
    const int first = op_.box.rank() - 4;
    const Shape& shape = op_.box.shape;
    const Dims strides = storage().strides();
    source_.call("TLOAD", {image(op_.dst), fmt::format("gm_image<{}, Axis<{}, {}>, Axis<{}, {}>, {}>({}, {})",
                                                       element_type(op_.dst.dtype), shape[first], strides[first],
                                                       shape[first + 1], strides[first + 1], shape[first + 2],
                                                       scope_.parameters[op_.tensor], global_offset().text())});
  }

  /// The source is a part of a matrix in NZ, perhaps seen transposed.
  void print_extraction() const {
    const bool is_turned = op_.a.strides[1] == 1;
    View stored = is_turned ? op_.a.permuted({2, 3, 0, 1}) : op_.a;
    const int64_t lanes = stored.shape[3];
    const int64_t height = stored.strides[2] / lanes;
    const int64_t row = stored.offset % stored.strides[2] / lanes;
    const int64_t column = stored.offset / stored.strides[2] * lanes;
    stored.offset = 0;
    const int64_t width = column + matrix_columns(stored);
    source_.call("TEXTRACT",
                 {tile(is_in(op_.dst, CoreMemory::l0a) ? "l0a" : "l0b", op_.dst, op_.matrix.rows, op_.matrix.columns),
                  is_turned ? tile("l1_transposed", stored, width, height) : tile("l1", stored, height, width),
                  std::to_string(is_turned ? column : row), std::to_string(is_turned ? row : column)});
  }

  void print_patches() const {
    const auto& [window, strides, dilations, before, after, first_column] = op_.patches;
    constexpr int longest_stride = 63;
    if (std::max({window[0], window[1], dilations[0], dilations[1], before[0], before[1], after[0], after[1]}) >
            UINT8_MAX ||
        std::ranges::max(strides) > longest_stride || first_column > UINT16_MAX)
      throw Error("",
                  "PTO's img2col takes windows, dilations and pads up to 255, and strides up to 63. Use smaller ones.");
    const auto on_axis = [&](int axis) {
      const Patches& all = op_.patches;
      return fmt::format("{{{}, {}, {}, {}, {}}}", all.window[axis], all.strides[axis], all.dilations[axis],
                         all.before[axis], all.after[axis]);
    };
    source_.call("img2col", {tile("l0a", op_.dst, op_.matrix.rows, op_.matrix.columns), image(op_.a), on_axis(0),
                             on_axis(1), std::to_string(first_column)});
  }

  void print_product() const {
    const auto [rows, columns, depth] = op_.matrix;
    std::vector<std::string> operands = {"begins", tile("l0c", op_.dst, rows, columns), tile("l0a", op_.a, rows, depth),
                                         tile("l0b", op_.b, depth, columns)};
    for (int buffer = 0; buffer < std::ssize(scope_.kernel.loops->placements); ++buffer) {
      if (is_in({buffer}, CoreMemory::bias_table)) operands.push_back(bias_row({buffer, op_.dst.dtype}, "Bias"));
    }
    source_.call("mmad", operands);
  }

  /// A convolution's result has a block for each column of fractals, in which the tile's pixels are neighbours.
  void print_store() const {
    const char* const instruction = op_.relu ? "TSTORE_RELU" : "TSTORE";
    if (op_.matrix.exists()) {
      const auto [rows, columns, depth] = op_.matrix;
      return source_.call(instruction, {global_rows(rows, global_pitch(), columns, global_offset()),
                                        tile("l0c", op_.a, rows, columns)});
    }
    const int blocks = op_.a.rank() - 4;
    const int64_t pixels = op_.a.shape[blocks + 1] * op_.a.shape[blocks + 2];
    const Sum address = scope_.address_of(op_.a).add(op_.a.strides[blocks] * size_of(op_.a.dtype), "block");
    source_.open_loop("block", op_.a.shape[blocks]);
    source_.call(instruction,
                 {global_rows(pixels, fractal_rows, fractal_rows,
                              global_offset().add(storage().strides()[blocks], "int64_t(block)")),
                  fmt::format("l0c<{}, {}, {}>({})", element_type(op_.a.dtype), pixels, fractal_rows, address.text())});
    source_.close();
  }

  const Scope& scope_;
  SourceText& source_;
  const MicroOp& op_;
  const OffsetMap& offset_map_;
};

}  // namespace

void print_cube_op(const Scope& scope, const MicroOp& op, const OffsetMap& offset_map) {
  CubePrinter(scope, op, offset_map).print();
}

}  // namespace tilelab::internal
