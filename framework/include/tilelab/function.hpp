// The graph of logical ops that users build.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <tilelab/operator.hpp>
#include <tilelab/schedule.hpp>
#include <vector>

namespace tilelab {

namespace internal {
struct Graph;
}

class Value;

struct InputOptions {
  Layout layout = Layout::row_major;
  std::optional<DimList> padded_shape{};
  /// Lets the program overwrite the input, so that an update moves only the elements that change.
  bool donate = false;
  /// The share of the input, from 0 to 1, that earlier work has left in the L2.
  double cached = 0;
};

struct CallOptions {
  /// A number given in place of an input: the last input, unless `number_at` is set.
  std::optional<Scalar> number{};
  /// Where the op was written, for error messages. The op's name by default.
  std::string where{};
  /// The place of `number` among the inputs, if it isn't the last.
  std::optional<int> number_at{};
};

/// Applies an operator to values of one function. Without symbols, a bad call throws `Error` at once.
Value call(const std::shared_ptr<const Operator>& op, const std::vector<Value>& inputs, Attributes attributes = {},
           const CallOptions& options = {});

/// A tensor in a graph: an input, or the result of an op.
class Value {
 public:
  /// Throws `Error` if the type depends on a symbol that `bindings` lacks.
  TensorType type(const Bindings& bindings = {}) const;
  const std::string& name() const;
  /// Names the op in reports and traces. Like `scheduled`, it changes the op itself, and returns this same value.
  Value named(std::string name) const;
  /// Gives the op a schedule of its own, which overrides the graph's key by key.
  Value scheduled(Schedule schedule) const;
  /// Gives a schedule to one part of a decomposed op, such as the "max" of a softmax.
  Value scheduled(const std::string& part, Schedule schedule) const;

 private:
  friend class Function;
  friend Value call(const std::shared_ptr<const Operator>&, const std::vector<Value>&, Attributes, const CallOptions&);
  Value(std::shared_ptr<internal::Graph> graph, int node) : graph_(std::move(graph)), node_(node) {}

  std::shared_ptr<internal::Graph> graph_;
  int node_;
};

/// A graph of logical ops. Copies refer to the same graph.
class Function {
 public:
  explicit Function(std::string name);

  const std::string& name() const;
  Value input(std::string name, DimList shape, DType dtype, InputOptions options = {});
  Value input(std::string name, const TensorType& type);
  void output(std::string name, const Value& value);
  /// The symbols in the function's inputs and attributes, in order of name.
  std::vector<std::string> symbols() const;

  /// For tilelab's own libraries: not part of the interface.
  const internal::Graph& graph() const { return *graph_; }

 private:
  std::shared_ptr<internal::Graph> graph_;
};

}  // namespace tilelab
