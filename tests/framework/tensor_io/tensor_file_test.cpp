// Reading and writing .npy and raw tensor files.
#include <gmock/gmock.h>

#include <cmath>
#include <tilelab/tensor_file.hpp>

#include "framework/random_cases.hpp"
#include "helpers/support.hpp"

namespace tilelab {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class TensorFile : public testing::Test {
 protected:
  template <typename Number>
  static std::string raw(std::initializer_list<Number> numbers) {
    return {reinterpret_cast<const char*>(numbers.begin()), numbers.size() * sizeof(Number)};
  }

  static std::string npy(const std::string& descr, const std::string& shape, const std::string& data,
                         const std::string& fortran = "False", char version = 1) {
    const std::string header = "{'descr': '" + descr + "', 'fortran_order': " + fortran + ", 'shape': " + shape + "}\n";
    return std::string("\x93NUMPY") + version + '\0' + static_cast<char>(header.size()) +
           std::string(version == 1 ? 1 : 3, '\0') + header + data;
  }

  Tensor load(const std::string& content, const TensorType& type, const char* name = "x.npy") const {
    return load_tensor(folder.write(name, content), type);
  }

  std::string refusal(const std::string& content, const TensorType& type, const char* name = "x.npy") const {
    std::string message = test::message_of([&] { load(content, type, name); });
    EXPECT_THAT(message, HasSubstr(name));
    return message;
  }

  test::TempFolder folder;
  const TensorType two_floats{{2}, DType::fp32};
};

TEST_F(TensorFile, WarnsOfOverflowAndOfIntegersTakenAsBits) {
  const auto warnings = [&](const std::string& descr, const std::string& data, DType dtype) {
    std::vector<std::string> told;
    load_tensor(folder.write("x.npy", npy(descr, "(3,)", data)), {{3}, dtype}, "x", &told);
    return told;
  };
  const auto one = [](const std::string& text) { return ElementsAre(AllOf(HasSubstr("x.npy"), HasSubstr(text))); };
  // 65520 is the first number that rounds past fp16's largest. An infinity in the file is no overflow.
  EXPECT_THAT(warnings("<f8", raw<double>({65519, -65520, HUGE_VAL}), DType::fp16), one("1 number overflowed fp16"));
  EXPECT_THAT(warnings("<f8", raw<double>({1e39, -1e300, 1}), DType::fp32), one("2 numbers overflowed fp32"));
  EXPECT_THAT(warnings("<f4", raw<float>({3.4e38F, 0, 1}), DType::bf16), one("1 number overflowed bf16"));
  EXPECT_THAT(warnings("<i4", raw<int>({70000, 0, 1}), DType::fp16), one("1 number overflowed fp16"));
  EXPECT_THAT(warnings("<f8", raw<double>({65504, NAN, -HUGE_VAL}), DType::fp16), ElementsAre());
  const std::string words = raw<std::int16_t>({1, 2, 3});
  for (const char* descr : {"<i2", "<u2"}) EXPECT_THAT(warnings(descr, words, DType::bf16), one("bits of bf16"));
  EXPECT_THAT(warnings("<V2", words, DType::bf16), ElementsAre());
  EXPECT_THAT(warnings("<i2", words, DType::fp16), ElementsAre());
}

TEST_F(TensorFile, RoundsOnce) {
  const auto read = [&](const std::string& descr, const std::string& data, DType dtype) {
    return load(npy(descr, "(2,)", data), {{2}, dtype}).values();
  };
  // Each lies so near a tie that a rounding on the way would land on it.
  EXPECT_THAT(read("<f8", raw<double>({1 + 0x1p-11 + 0x1p-30, 65519.999}), DType::fp16),
              ElementsAre(1 + 0x1p-10, 65504));
  EXPECT_THAT(read("<f8", raw<double>({-1 - 0x1p-8 - 0x1p-40, 0x1p-134 + 0x1p-170}), DType::bf16),
              ElementsAre(-1 - 0x1p-7, 0x1p-133));
  EXPECT_THAT(read("<i4", raw<int>({0x40400001, 0x40BFFFFF}), DType::bf16), ElementsAre(0x40800000, 0x40800000));
  EXPECT_THAT(read("<i8", raw<int64_t>({0x4040000000000001, -0x4040000000000001}), DType::bf16),
              ElementsAre(0x1.02p62, -0x1.02p62));
  EXPECT_THAT(read("<u8", raw<std::uint64_t>({0x8000008000000001, 1}), DType::fp32), ElementsAre(0x1.000002p63, 1));
}

TEST_F(TensorFile, TakesAnyByteButZeroAsTrue) {
  const std::string flags = raw<std::uint8_t>({0, 2, 255});
  const std::string header = R"({"x": {"dtype": "BOOL", "shape": [3], "data_offsets": [0, 3]}})";
  const TensorType type({3}, DType::boolean);
  for (const Tensor& tensor : {load(npy("|b1", "(3,)", flags), type), load(flags, type, "x.bin"),
                               load(raw<std::uint64_t>({header.size()}) + header + flags, type, "x.safetensors")})
    EXPECT_THAT((std::array{tensor.bits({0}), tensor.bits({1}), tensor.bits({2})}), ElementsAre(0, 1, 1));
}

TEST_F(TensorFile, SaysHowToConvertAnNpz) { EXPECT_THAT(refusal("PK", two_floats, "x.npz"), HasSubstr("np.save(")); }

TEST_F(TensorFile, WritesBf16AsMlDtypesDoes) {
  save_npy(folder.path() / "y.npy", Tensor::from_values(two_floats.with_dtype(DType::bf16), {1, -2}));
  std::string header = "{'descr': '<V2', 'fortran_order': False, 'shape': (2,), }";
  header.resize(117, ' ');
  EXPECT_EQ(folder.read("y.npy"),
            std::string("\x93NUMPY\1\0\x76\0", 10) + header + '\n' + raw<std::uint16_t>({0x3F80, 0xC000}));
}

TEST_F(TensorFile, KeepsEveryBitWithOrWithoutSlack) {
  test::RandomCases cases;
  const std::filesystem::path path = folder.path() / "y.npy";
  for (int round = 0; round < 40; ++round) {
    Tensor tensor(cases.type());
    for (std::byte& byte : tensor.mutable_bytes()) byte = static_cast<std::byte>(cases.between(0, 255));
    save_npy(path, tensor.padded());
    EXPECT_TRUE(std::ranges::equal(load_tensor(path, tensor.type()).bytes(), tensor.bytes()));
    save_npy(path, tensor);
    EXPECT_TRUE(std::ranges::equal(load_tensor(path, tensor.type()).logical().bytes(), tensor.logical().bytes()));
  }
}

TEST_F(TensorFile, ReadsEveryFormOfNpy) {
  for (const std::string& content :
       {npy("<f8", "(2,)", raw<double>({1, 0})), npy("<i8", "(2L,)", raw<int64_t>({1, 0}), "False", 2),
        npy("<u8", "(2,)", raw<int64_t>({1, 0}), "False", 3), npy("|b1", "(2,)", raw<char>({1, 0})),
        npy(">i2", "(2,)", raw<char>({0, 1, 0, 0})), npy("<f2", "(2,)", raw<std::uint16_t>({0x3C00, 0}))}) {
    EXPECT_THAT(load(content, two_floats, "X.NPY").values(), ElementsAre(1, 0));
    EXPECT_THAT(load(content, two_floats.with_dtype(DType::uint8)).values(), ElementsAre(1, 0));
  }
  const std::string columns = npy("|i1", "(2, 3)", raw<char>({0, 3, 1, 4, 2, 5}), "True");
  EXPECT_THAT(load(columns, TensorType({2, 3}, DType::fp16, Layout::tile)).values(), ElementsAre(0, 1, 2, 3, 4, 5));
  EXPECT_EQ(load(npy("<f4", "(0, 3)", "", "True"), TensorType({0, 3}, DType::fp32)).shape(), Shape({0, 3}));
}

TEST_F(TensorFile, TakesWordsAsBf16BitsAndRoundsFloats) {
  const TensorType type({1}, DType::bf16);
  for (const char* descr : {"|V2", "<u2", "<i2"}) {
    EXPECT_EQ(load(npy(descr, "(1,)", raw<std::uint16_t>({0xFF81})), type).bits({0}), 0xFF81U);
  }
  EXPECT_EQ(load(npy("<f4", "(1,)", raw({-1.01171875F})), type).bits({0}), 0xBF82U);
}

TEST_F(TensorFile, TellsARawFilesShapeByItsSize) {
  const TensorType type({2, 1}, DType::int8, Layout::row_major, Shape{2, 2});
  EXPECT_THAT(load("\1\2", type, "x.bin").padded().values(), ElementsAre(1, -1, 2, -1));
  EXPECT_THAT(load("\1\2\3\4", type, "x.bin").padded().values(), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(refusal("\1\2\3", type, "x.bin"), AllOf(HasSubstr("has 3 bytes"), HasSubstr("needs 2, or 4")));
}

TEST_F(TensorFile, SaysWhatIsWrong) {
  const TensorType bytes = two_floats.with_dtype(DType::int8);
  EXPECT_THAT(refusal(npy("<f4", "(2,)", raw({200.0F, 300.0F})), bytes), HasSubstr("200 doesn't fit int8"));
  EXPECT_THAT(refusal(npy("<f4", "(2,)", raw({1.0F, 0.5F})), bytes), HasSubstr("0.5 doesn't fit int8"));
  EXPECT_THAT(refusal(npy("|i1", "(1, 2)", "ab"), bytes), AllOf(HasSubstr("[1, 2]"), HasSubstr("needs [2]")));
  EXPECT_THAT(refusal(npy("<c8", "(2,)", ""), bytes), HasSubstr("\"<c8\" is not supported"));
  EXPECT_THAT(refusal(npy("|i1", "(-2,)", ""), bytes), HasSubstr("\"shape\""));
  EXPECT_THAT(refusal("1 2 3", bytes), HasSubstr("not a .npy file"));
  EXPECT_THAT(refusal("ab", bytes, "x.txt"), HasSubstr(".npy"));
  EXPECT_THAT(refusal(npy("|i1", "(1125899906842624,)", "ab"), bytes.result({int64_t{1} << 50})),
              HasSubstr("needs 1125899906842624 bytes of data, but the file has 2"));
}

TEST_F(TensorFile, RefusesAFileCutAnywhere) {
  const std::string whole = npy("<f4", "(2,)", raw({1.0F, 2.0F}));
  for (std::size_t length = 0; length < whole.size(); ++length) {
    EXPECT_THAT(refusal(whole.substr(0, length), two_floats), testing::ContainsRegex("cut short|not a .npy"));
  }
}

}  // namespace
}  // namespace tilelab
