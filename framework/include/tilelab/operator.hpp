// The definition of an operator, and the call that it is bound to.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <tilelab/attribute.hpp>
#include <tilelab/error.hpp>
#include <tilelab/operation.hpp>
#include <vector>

namespace tilelab {

struct Operator;

/// One use of an operator, with its symbols bound and its attributes checked against their schemas.
class Call {
 public:
  Call(const Operator& op, std::vector<TensorType> inputs, std::optional<Scalar> number_operand, Attributes attributes,
       std::optional<int> number_at = {});

  const Operator& op() const { return *operator_; }
  /// The tensor inputs.
  const std::vector<TensorType>& inputs() const { return inputs_; }
  const TensorType& input(int index = 0) const { return inputs_.at(index); }
  /// The number given in place of an input, and the place of that input among all inputs.
  const std::optional<Scalar>& number_operand() const { return number_operand_; }
  int number_at() const { return number_at_; }

  /// Whether the attribute was given or has a fallback. The readers below throw `Error` if not.
  bool has(std::string_view name) const { return attributes_.contains(name); }
  bool boolean(std::string_view name) const;
  int64_t integer(std::string_view name) const;
  std::vector<int64_t> integers(std::string_view name) const;
  /// Whether `integers(name)` was written as pairs.
  bool paired(std::string_view name) const;
  DType dtype(std::string_view name) const;
  /// A number attribute, as an element of `dtype`.
  Bits element(std::string_view name, DType dtype) const;
  /// The enumerator whose value is the choice's place in `AttributeSchema::choices`.
  template <typename Enum>
  Enum choice(std::string_view name) const {
    return static_cast<Enum>(choice_index(name));
  }
  const std::string& choice_name(std::string_view name) const;
  /// An integer attribute, as an axis of the first input. Negative axes count from the end.
  int axis(std::string_view name) const;
  /// Checks and normalizes an axis that was read from the attribute `name`, as `axis()` does.
  int checked_axis(std::string_view name, int64_t axis) const;
  /// A list attribute, as distinct axes of the first input. All axes if the attribute is absent.
  Dims axes(std::string_view name) const;

 private:
  template <typename Type>
  const Type& get(std::string_view name) const;
  int choice_index(std::string_view name) const;

  const Operator* operator_;
  std::vector<TensorType> inputs_;
  std::optional<Scalar> number_operand_;
  Attributes attributes_;
  int number_at_;
};

/// A rewrite of a producer and one of its readers that does less work for the same result. `producer` and `reader` are
/// attributes to set on the two ops.
struct Fold {
  enum class Keeps : std::uint8_t {
    reader,    ///< The reader reads the producer's only input directly.
    producer,  ///< The producer computes the reader's result.
    both,      ///< Both ops stay, and the tensor between them changes its form.
  };

  Keeps keeps = Keeps::both;
  Attributes producer{};
  Attributes reader{};
};

struct Operator {
  /// How a model's step treats the op: where regions end, and which of its time counts as layout.
  enum class Kind : std::uint8_t {
    general,
    reshaping,    ///< Keeps the elements in their order.
    movement,     ///< Only pads, slices, joins or rearranges.
    product,      ///< Runs on the cube.
    convolution,  ///< A product that slides a window, and takes images in the cube's layout.
  };

  /// In lower case, as experiment files spell it.
  std::string name{};
  std::string summary{};
  int inputs = 1;
  /// The last of two or more inputs may be a number.
  bool takes_number = false;
  std::vector<AttributeSchema> attributes{};
  /// Infers the result and describes how to make it. Throws `Error`, keyed by the attribute, for a bad call.
  std::function<Operation(const Call&)> bind{};
  /// If greater than `inputs`, the operator takes from `inputs` to `most_inputs` inputs.
  int most_inputs = 0;
  /// With `takes_number`, the places before the last at which the one number may stand instead.
  std::vector<int> number_places{};
  /// Offers a `Fold` for a producer and its reader, one of which calls this operator. The reader's operator is asked
  /// first. Not called if fusion is off.
  std::function<std::optional<Fold>(const Call& producer, const Call& reader, int input)> fold{};
  Kind kind = Kind::general;

  bool takes_number_at(int place) const;

  /// The schema of that name. Throws `Error`, with the nearest name, if there is none.
  const AttributeSchema& attribute(std::string_view attribute_name) const;
};

}  // namespace tilelab
