// What `matmul` and `conv` share: their dtypes, their bias, and what becomes of their sums.
#include "products/summing.hpp"

#include <tilelab/elementwise.hpp>
#include <tilelab/rearrange.hpp>

#include "common.hpp"

namespace tilelab {

Matrix Summing::begin(CubeTile& tile, int64_t rows, int64_t columns) const {
  if (!bias) return zeroed_sums(tile, rows, columns, accumulator());
  // The bias table takes whole bursts of 64 bytes.
  const int64_t room = whole_steps(columns, 2 * fractal_rows);
  const Matrix loaded{tile.allocate_in(CoreMemory::l1, {1, room}, *bias), 1, columns};
  tile.load_to_l1(loaded.view, bias_input, tile.box_of(bias_input), loaded.size());
  const Matrix table{tile.allocate_in(CoreMemory::bias_table, {1, room}, accumulator()), 1, columns};
  copy_matrix(tile, table, loaded);
  const Matrix sums = new_matrix(tile, CoreMemory::l0c, rows, columns, accumulator());
  tile.copy(sums.view, {table.view.buffer, accumulator(), 0, sums.view.shape, {0, 0, fractal_rows, 1}});
  return sums;
}

MicroOp Summing::store(const View& sums, MatrixSize size) const {
  return {
      .a = sums, .matrix = size, .narrows = result != sums.dtype ? std::optional(result) : std::nullopt, .relu = relu};
}

View Summing::finish(Tile& tile, const View& sums) const {
  if (relu) tile.compute(Opcode::RELU, sums, sums);
  return in_dtype(tile, sums, result);
}

std::vector<AttributeSchema> summing_schemas() {
  using enum AttributeType;
  return {
      {.name = "dtype", .type = dtype, .summary = "What the sums are rounded to. The inputs' by default, or int32."},
      {.name = "hf32",
       .type = boolean,
       .summary = "Round fp32 inputs to 11 bits, for twice the rate.",
       .fallback = false},
      {.name = "relu", .type = boolean, .summary = "Apply ReLU to the result.", .fallback = false}};
}

Summing read_summing(const Call& call, int64_t outputs) {
  const std::string& op = call.op().name;
  const DType dtype = call.input().dtype();
  if (!is_float(dtype) && dtype != DType::int8)
    throw Error("in", fmt::format("{} takes fp32, fp16, bf16 or int8, not {}. Cast it first.", op, to_string(dtype)));
  if (call.input(1).dtype() != dtype) {
    throw Error("in", fmt::format("{} takes two inputs of one dtype, not {} and {}. Cast one of them first.", op,
                                  to_string(dtype), to_string(call.input(1).dtype())));
  }
  Summing summing{
      .operands = dtype, .hf32 = call.boolean("hf32") && dtype == DType::fp32, .relu = call.boolean("relu")};
  summing.result = call.has("dtype") ? call.dtype("dtype") : is_float(dtype) ? dtype : DType::int32;
  if (is_float(dtype) ? !is_float(summing.result) : summing.result != DType::int32) {
    throw Error("dtype", fmt::format("{} of {} can't give {}. Use {}, and cast the result.", op, to_string(dtype),
                                     to_string(summing.result), to_string(summing.accumulator())));
  }
  if (call.inputs().size() <= bias_input) return summing;
  const TensorType& bias = call.input(bias_input);
  if (bias.shape() != Shape{outputs} || (bias.dtype() != dtype && bias.dtype() != summing.accumulator())) {
    throw Error("in[2]",
                fmt::format("the bias is {}. Give it the shape [{}], and the dtype {}{}.", to_string(bias), outputs,
                            dtype == summing.accumulator() ? "" : fmt::format("{} or ", to_string(dtype)),
                            to_string(summing.accumulator())));
  }
  summing.bias = bias.dtype();
  return summing;
}

std::optional<Fold> fold_into_store(const Call& product, const Call& reader) {
  if (!product.has("relu")) return std::nullopt;
  if (reader.op().name == "relu") return Fold{Fold::Keeps::producer, {{"relu", true}}};
  // Only a cast from fp32 folds: after a narrower result, the cast is a second rounding that the store wouldn't do.
  if (reader.op().name == "cast" && reader.input().dtype() == DType::fp32 && is_float(reader.dtype("dtype")))
    return Fold{Fold::Keeps::producer, {{"dtype", reader.dtype("dtype")}}};
  return std::nullopt;
}

Value in_rows(const Value& value, const std::string& name) {
  return value.type().layout() == Layout::row_major ? value : to_layout(value, Layout::row_major).named(name + "_rows");
}

Value in_layout(const Value& value, Layout layout) {
  return value.type().layout() == layout ? value : to_layout(value, layout);
}

Value usable_bias(const Value& bias) {
  const DType dtype = bias.type().dtype();
  if (dtype != DType::bf16 && dtype != DType::int8) return bias;
  return cast(bias, is_float(dtype) ? DType::fp32 : DType::int32).named("bias");
}

Value in_shape(const Value& value, const Shape& shape, const std::string& name) {
  return value.type().shape() == shape ? value : reshape(value, shape).named(name);
}

Value call_part(const std::string& name, const Operation& operation, const std::vector<Value>& inputs) {
  const Operator part{
      .name = name, .inputs = static_cast<int>(inputs.size()), .bind = [operation](const Call&) { return operation; }};
  return call(std::make_shared<const Operator>(part), inputs).named("product");
}

}  // namespace tilelab
