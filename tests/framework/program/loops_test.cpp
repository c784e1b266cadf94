// Trees of loops: how they are dealt to cores, stored, read from a file, and what their pipes wait for.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>
#include <tilelab/selection.hpp>
#include <tilelab/tilelab.hpp>

#include "helpers/support.hpp"
#include "program/waits.hpp"

namespace tilelab::internal {
namespace {

using test::message_of;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// Negates the rows of `x`, one a tile.
const std::string four_rows =
    R"({"version": 2, "tensors": {"x": {"shape": [4, 8], "dtype": "fp32", "input": true}, "y": {"shape": [4, 8], "dtype": "fp32"}}, "outputs": ["y"]}
{"kernel": "k", "cores": 2, "buffers": 2, "ub": {"p": {"bytes": 32, "rotates": true}, "q": 32}}
{"loop": 0, "count": 4}
  {"tile": [0, 0]}
    {"op": "COPY_IN", "dst": "p", "tensor": "x", "shape": [1, 8], "follows": [0, null]}
    {"op": "NEG", "dst": "q", "a": "p", "dtype": "fp32", "shape": [8]}
    {"op": "COPY_OUT", "a": "q", "tensor": "y", "shape": [1, 8], "follows": [0, null]}
  {"end": "tile"}
{"end": "loop"}
)";

class LoopFile : public testing::Test {
 protected:
  Program edited(const std::string& from, const std::string& to) const {
    std::string text = four_rows;
    text.replace(text.find(from), from.size(), to);
    return load_program(folder.write("p.jsonl", text));
  }
  static Result run(const Program& program) {
    return simulate(program, {{"x", Tensor::arange({{4, 8}, DType::fp32})}});
  }

  test::TempFolder folder;
};

TEST_F(LoopFile, ABoxFollowsAnIndexBackwards) {
  const Result result =
      run(edited(R"("follows": [0, null])", R"("origin": [3, 0], "follows": [{"index": 0, "scale": -1}, null])"));
  const Tensor& y = result.outputs.at("y");
  for_each_index(y.shape(), [&](const Dims& at) { ASSERT_EQ(y.at(at), -(8 * (3 - at[0]) + at[1])); });
  EXPECT_THAT(result.warnings, testing::IsEmpty());
}

TEST_F(LoopFile, AMistakeNamesItsLine) {
  const std::string loop = R"({"loop": 0, "count": 4})";
  const std::string end = R"({"end": "loop"})";
  std::string deep;
  for (int depth = 0; depth < 40; ++depth) deep += loop + "\n";
  const std::vector<std::tuple<std::string, std::string, int, std::string>> mistakes = {
      {R"("count": 4)", R"("count": 0)", 3, "count"},
      {R"("count": 4)", R"("count": 4, "step": -1)", 3, "step"},
      {R"("count": 4)", R"("count": 4, "step": 281474976710656)", 3, "2^48"},
      {R"("loop": 0)", R"("loop": 8)", 3, "loop"},
      {loop, deep, 35, "32 deep"},
      {loop, loop + "\n" + loop + "\n" + end, 5, "has no tile"},
      {loop, loop + "\n" + R"({"break": true})", 4, "a tile before it"},
      {end, "", 2, "has no end"},
      {end, end + "\n" + end, 10, "no loop or tile is open"},
      {R"({"end": "tile"})", end, 8, "a tile is open"},
      {R"({"end": "tile"})", R"({"end": "tiles"})", 8, R"(expected "loop" or "tile")"},
      {R"({"end": "tile"})", loop, 8, "a tile holds only micro-ops"},
      {R"({"end": "tile"})", R"({"ned": "tile"})", 8, "needs one of the keys"},
      {"[0, null]", "[1, null]", 5, "no loop around this line"},
      {"[0, null]", "[0]", 5, "each of 2 axes"},
      {"[0, null]", R"([{"index": 0, "divisor": 2}, null])", 5, "by 0.5 elements"},
      {R"("op": "NEG")", R"("op": "NEG", "follows": [0])", 6, "only a transfer"},
      {R"("op": "NEG")", R"("op": "NEG", "core": 1)", 6, "may have a `core`"},
      {R"("cores": 2)", R"("cores": 5)", 2, "at most that many cores"},
      {R"("cores": 2)", R"("together": 3)", 2, "divide the kernel's 4 tiles"},
      {R"("cores": 2)", R"("cores": 2, "together": 2, "parts": 2)", 2, "exactly that many cores"},
  };
  for (const auto& mistake : mistakes) {
    EXPECT_THAT(message_of([&] { edited(std::get<0>(mistake), std::get<1>(mistake)); }),
                AllOf(HasSubstr(fmt::format("line {}:", std::get<2>(mistake))), HasSubstr(std::get<3>(mistake))));
  }
}

TEST_F(LoopFile, HasAtMost2To31Tiles) {
  const std::string loop = R"({"loop": 1, "count": 2147483648})";
  std::string text = four_rows;
  text.insert(text.find(R"({"loop")"), loop + "\n");
  EXPECT_THAT(message_of([&] { load_program(folder.write("p.jsonl", text + R"({"end": "loop"})")); }),
              HasSubstr("more than 2^31 tiles"));
}

TEST_F(LoopFile, ALastRoundOutsideTheTensorIsAFault) {
  EXPECT_THAT(message_of<Fault>([&] { run(edited(R"("count": 4)", R"("count": 5)")); }),
              AllOf(HasSubstr("line 5"), HasSubstr("x[4:5, 0:8]"), HasSubstr("outside the tensor")));
}

TEST_F(LoopFile, CoresThatStoreTheSameRowGetAWarning) {
  EXPECT_THAT(run(edited(R"("y", "shape": [1, 8], "follows": [0, null])", R"("y", "shape": [1, 8])")).warnings,
              testing::Contains(HasSubstr("cores 0 and 1 store the same bytes")));
}

TEST_F(LoopFile, PipesWaitForDataAndForBuffers) {
  const Program program = edited("", "");
  const KernelLoops& loops = *program.kernels[0].loops;
  const auto waits = [&](bool is_first) {
    std::vector<std::string> texts;
    loops.for_each_class([&](const TileClass& tiles) {
      for (const Wait& wait : Waits(program.kernels[0], program.machine).of(*tiles.code, is_first)) {
        texts.push_back(fmt::format("{}: {} {} {}, after {}", wait.op, to_string(wait.pipe),
                                    wait.for_data ? "writes" : "releases", loops.placements[wait.buffer].name,
                                    wait.after));
      }
    });
    return texts;
  };
  EXPECT_THAT(waits(false), ElementsAre("0: V releases p, after -1", "1: MTE2 writes p, after 0",
                                        "1: MTE3 releases q, after -1", "2: V writes q, after 1"));
  EXPECT_THAT(waits(true), ElementsAre("1: MTE2 writes p, after 0", "2: V writes q, after 1"));
}

/// Draws statements as lines of a file, with the row of `x` that each of their tiles loads.
struct DrawnLoops {
  int64_t between(int64_t low, int64_t high) { return std::uniform_int_distribution(low, high)(random); }

  std::vector<int64_t> statements(int depth) {
    std::vector<int64_t> rows;
    for (int64_t left = between(1, 3); left > 0; --left) {
      if (between(0, 2) == 0)
        text += R"({"op": "VEC_DUP", "dst": "p", "number": 0, "dtype": "fp32", "shape": [8]})"
                "\n";
      std::ranges::copy(depth < 3 && between(0, 1) == 0 ? loop(depth) : tile(depth), std::back_inserter(rows));
    }
    return rows;
  }

  std::vector<int64_t> tile(int depth) {
    const int64_t row = between(0, 9);
    text += fmt::format(R"({{"tile": [{0}]}}
{{"op": "COPY_IN", "dst": "p", "tensor": "x", "shape": [1, 8], "origin": [{0}, 0], "follows": [{1}, null]}}
{{"end": "tile"}}
)",
                        row, depth > 0 ? "0" : "null");
    return {row};
  }

  std::vector<int64_t> loop(int depth) {
    const int64_t count = between(1, 4);
    const int64_t step = between(1, 5);
    text += fmt::format(R"({{"loop": 0, "count": {}, "step": {}}})"
                        "\n",
                        count, step);
    const std::vector<int64_t> head = statements(depth + 1);
    const bool breaks = count > 1 && between(0, 2) == 0;
    if (breaks)
      text += R"({"break": true})"
              "\n";
    const std::vector<int64_t> tail = breaks ? statements(depth + 1) : std::vector<int64_t>();
    text += R"({"end": "loop"})"
            "\n";
    std::vector<int64_t> rows;
    for (int64_t round = 0; round < count; ++round) {
      for (const int64_t row : head) rows.push_back(row + round * step);
      for (const int64_t row : round + 1 < count ? tail : std::vector<int64_t>()) rows.push_back(row + round * step);
    }
    return rows;
  }

  std::mt19937 random;
  std::string text{};
};

/// The machine has no L2, since what nested loops on one index read twice is only estimated.
TEST_F(LoopFile, AnyTreeRunsItsTilesInOrderAndTimesAsItsUnrolledForm) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    DrawnLoops drawn{std::mt19937(seed)};
    const std::vector<int64_t> rows = drawn.statements(0);
    const int64_t cores = drawn.between(1, std::min<int64_t>(7, std::ssize(rows)));
    const Program program = load_program(folder.write(
        "p.jsonl",
        fmt::format(
            R"({{"version": 2, "machine": {{"base": "ascend910b", "l2_bytes": 0}}, "tensors": {{"x": {{"shape": [64, 8], "dtype": "fp32", "input": true}}}}}}
{{"kernel": "k", "cores": {}, "buffers": {}, "ub": {{"p": {{"bytes": 32, "rotates": true}}}}}}
{})",
            cores, drawn.between(1, 4), drawn.text)));

    std::vector<int64_t> loaded;
    program.kernels[0].for_each_instruction([&](const Instruction& instruction) {
      if (instruction.op.opcode != Opcode::COPY_IN) return true;
      EXPECT_GE(std::ssize(loaded), std::ssize(rows) * instruction.core / cores);
      EXPECT_LT(std::ssize(loaded), std::ssize(rows) * (instruction.core + 1) / cores);
      loaded.push_back(instruction.op.box.origin[0]);
      return true;
    });
    ASSERT_EQ(loaded, rows);

    const Report report = time_program(program);
    for (const bool unroll : {false, true}) {
      save_program(folder.path() / "again.jsonl", program, unroll);
      const Report again = time_program(load_program(folder.path() / "again.jsonl"));
      ASSERT_EQ(again.micro_ops, report.micro_ops);
      ASSERT_EQ(again.cycles, report.cycles);
    }
  }
}

TEST_F(LoopFile, APadIsAsLongAsItsKindsOfTile) {
  Function function("pad");
  function.output("y", pad(function.input("x", {8, 64, 224, 224}, DType::bf16), {0, 1, 0, 1}));
  save_program(folder.path() / "pad.jsonl", lower(function, {.tile = {8, 16}}));
  EXPECT_LT(std::ranges::count(folder.read("pad.jsonl"), '\n'), 50);
  EXPECT_EQ(load_program(folder.path() / "pad.jsonl").kernels.at(0).tiles, 8 * 64 * 29 * 15);
}

TEST_F(LoopFile, RowsThatAreSkippedAreNotTakenAsRead) {
  for (const int64_t rows : {16, 1500}) {
    Function function("gaps");
    const Value x = function.input("x", {4 * rows, 256}, DType::fp32);
    const Value every_fourth = slice(x, {0}, {4 * rows}, {.steps = DimList{4}});
    function.output("y", add(function.input("z", {2, rows, 256}, DType::fp32), every_fourth));
    const Program program = lower(function, {.tile = {1, 1, 256}});
    save_program(folder.path() / "flat.jsonl", program, true);
    EXPECT_EQ(time_program(load_program(folder.path() / "flat.jsonl")).cycles, time_program(program).cycles);
  }
}

TEST(BodyStore, GivesBackBodiesThatWentToItsFile) {
  const auto body_of = [](int64_t id) {
    const Dims origin = Dims::filled(max_rank, -id);
    OffsetMap offset_map = fixed_box;
    offset_map[1] = {2, -id, 3};
    return TileCode{{MicroOp{.number = ~Bits{0}, .tensor = 1, .box = {origin, origin}}}, {offset_map}, origin};
  };
  constexpr int64_t bodies = 20'000;  // of over 250 bytes each
  BodyStore store(100);
  for (int64_t id = 0; id < bodies; ++id) store.append(body_of(id));
  EXPECT_EQ(store.kept(), 0);
  BodyStore::Scratch scratch;
  for (int64_t id = bodies - 1; id >= 0; id -= 7) {
    const TileCode& body = store.at(id, scratch);
    ASSERT_EQ(body.ops.at(0).box, body_of(id).ops[0].box);
    ASSERT_EQ(body.ops[0].number, ~Bits{0});
    ASSERT_EQ(body.offset_maps, body_of(id).offset_maps);
  }
}

}  // namespace
}  // namespace tilelab::internal
