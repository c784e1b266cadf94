// Asks the operators about each op and its producers, from the inputs forwards, so that folds can follow each other.
#include "graph/folding.hpp"

#include "support/locate.hpp"

namespace tilelab::internal {
namespace {

class NeighbourFolder {
 public:
  NeighbourFolder(std::map<int, Node>& nodes, const Graph& graph, const Bindings& symbols)
      : nodes_(nodes), symbols_(symbols) {
    for (const auto& [id, node] : nodes) {
      for (const int input : node.inputs) ++uses_[input];
    }
    for (const auto& output : graph.outputs) ++uses_[output.second];
  }

  /// Returns whether the reader has changed.
  bool fold(Node& reader, int input) {
    Node& producer = nodes_.at(reader.inputs[input]);
    const std::optional<Fold> offer = offer_for(producer, reader, input);
    if (!offer) return false;
    if (offer->keeps == Fold::Keeps::reader) return drop_producer(producer, reader, input, *offer);
    if (uses_[producer.id] > 1) return false;
    if (offer->keeps == Fold::Keeps::producer) return drop_reader(producer, reader, *offer);
    rebind(producer, offer->producer);
    reader.input_types[input] = producer.type;
    rebind(reader, offer->reader);
    return true;
  }

 private:
  std::optional<Fold> offer_for(const Node& producer, const Node& reader, int input) const {
    const auto ask = [&](const Operator& op) -> std::optional<Fold> {
      if (!op.fold) return std::nullopt;
      return in_operator([&] { return op.fold(producer.call(symbols_), reader.call(symbols_), input); });
    };
    const std::optional<Fold> offer = ask(*reader.op);
    return offer || reader.op == producer.op ? offer : ask(*producer.op);
  }

  void rebind(Node& node, const Attributes& changed) const {
    for (const auto& [name, value] : changed) node.attributes.insert_or_assign(name, value);
    node.bind(symbols_);
  }

  bool drop_producer(Node& producer, Node& reader, int input, const Fold& offer) {
    // A producer with a schedule of its own keeps a kernel of its own.
    if (producer.schedule != Schedule{.fuse = producer.schedule.fuse}) return false;
    ++uses_[reader.inputs[input] = producer.inputs[0]];
    reader.input_types[input] = producer.input_types[0];
    rebind(reader, offer.reader);
    if (--uses_[producer.id] > 0) return true;
    --uses_[producer.inputs[0]];
    reader.folded.push_back(std::make_shared<const Node>(std::move(producer)));
    nodes_.erase(reader.folded.back()->id);
    return true;
  }

  /// The result keeps the reader's name, under which it is an output and has its schedule.
  bool drop_reader(Node& producer, Node& reader, const Fold& offer) {
    if (producer.schedule.over(reader.schedule) != reader.schedule.over(producer.schedule)) return false;
    const int dropped = producer.id;
    Node both = std::move(producer);
    std::tie(both.id, both.name) = std::tie(reader.id, reader.name);
    both.schedule = reader.schedule.over(both.schedule);
    both.part_schedules.merge(reader.part_schedules);
    both.folded.push_back(std::make_shared<const Node>(std::move(reader)));
    rebind(both, offer.producer);
    reader = std::move(both);
    nodes_.erase(dropped);
    return true;
  }

  std::map<int, Node>& nodes_;
  const Bindings& symbols_;
  /// By node, how many op inputs and graph outputs refer to it.
  std::map<int, int> uses_;
};

}  // namespace

void fold_neighbours(std::map<int, Node>& nodes, const Graph& graph, const Bindings& symbols,
                     const std::function<bool(const Node&)>& may_fold) {
  if (std::ranges::none_of(nodes, [](const auto& entry) { return entry.second.op && entry.second.op->fold; })) return;
  NeighbourFolder folder(nodes, graph, symbols);
  for (auto& [id, reader] : nodes) {
    for (int input = 0; input < std::ssize(reader.inputs);) {
      const Node& producer = nodes.at(reader.inputs[input]);
      const bool has_changed = producer.op && may_fold(producer) && may_fold(reader) && folder.fold(reader, input);
      input = has_changed ? 0 : input + 1;
    }
  }
}

}  // namespace tilelab::internal
