// A listing as JSON, written as it goes.
#include <nlohmann/json.hpp>
#include <utility>

#include "listing/listing_writer.hpp"
#include "loops/kernel_listing.hpp"
#include "report/report_json.hpp"

namespace tilelab::internal {
namespace {

Json graph_json(const LoweredCase& lowered) {
  const std::vector<Node>& nodes = lowered.graph.function.graph().nodes;
  Json::array_t list;
  for (const TensorType& type : lowered.types) {
    const Node& node = nodes[list.size()];
    Json& json = list.emplace_back(Json{{"name", node.name}, {"type", type_json(type)}});
    if (node.op) json["op"] = node.op->name;
    for (const int input : node.inputs) json["in"].push_back(nodes[input].name);
    if (node.number) json["number"] = node.number->to_string();
    if (node.number) json["number_at"] = node.number_at.value_or(node.inputs.size());
  }
  return list;
}

Json bursts_json(const BurstGroup& group) {
  const auto gap = [&](int64_t bytes) { return group.per_instruction > 1 ? Json(bytes) : Json(); };
  return {{"micro_op", group.micro_op},
          {"bursts", group.count},
          {"burst_bytes", group.length},
          {"global_gap_bytes", gap(group.global_gap)},
          {"ub_gap_bytes", gap(group.ub_gap)},
          {"instructions", group.instructions},
          {"bursts_per_instruction", group.per_instruction}};
}

Json body_json(const ListedBody& body) {
  Json::array_t rows;
  for (const auto& [buffer, length, pitch, bytes] : body.rows)
    rows.emplace_back(Json{
        {"buffer", body.buffers[buffer]}, {"row_bytes", length}, {"pitch_bytes", pitch > 0 ? Json(pitch) : Json()}});
  Json::array_t transfers;
  for (const BurstGroup& group : body.bursts) transfers.push_back(bursts_json(group));
  Json::array_t waits;
  for (const Wait& wait : body.waits) {
    waits.emplace_back(Json{{"micro_op", wait.op},
                            {"pipe", to_string(wait.pipe)},
                            {"buffer", body.buffers[wait.buffer]},
                            {"for", wait.for_data ? "data" : "buffer"},
                            {"after", wait.after >= 0 ? Json(wait.after) : Json()}});
  }
  return {{"core", body.core},        {"origin", body.origin ? Json(*body.origin) : Json()},
          {"count", body.count},      {"micro_ops", body.micro_ops},
          {"rows", std::move(rows)},  {"transfers", std::move(transfers)},
          {"waits", std::move(waits)}};
}

void write_kernel_json(const Kernel& kernel, Json head, const Program& program, bool all, const Sink& sink) {
  head["ub"] = Json::array();
  for (const auto& [name, offset, bytes, memory] : kernel.ub)
    head["ub"].push_back(
        {{"name", name}, {"offset", offset}, {"bytes", bytes}, {"memory", memory.empty() ? "UB" : memory}});
  sink(open_list(head, "listing"));
  // The statements of the kernel, and of each loop that has not ended.
  std::vector<Json::array_t> open(1);
  const auto add_loop = [&](const TreeLine& line) {
    if (line.node.kind == LoopNode::Kind::stop) return open.back().push_back({{"break", true}});
    if (!line.is_end) return open.resize(open.size() + 1);
    Json loop = {{"loop", line.node.axis}, {"count", line.node.count}, {"step", line.node.step}, {"body", open.back()}};
    open.pop_back();
    open.back().push_back(std::move(loop));
  };
  int64_t bodies = 0;
  const auto add_body = [&](const ListedBody& body) {
    sink((bodies == 0 ? "\n" : ",\n") + compact(body_json(body)));
    if (!all) open.back().push_back({{body.is_tile ? "tile" : "ops", bodies}});
    ++bodies;
  };
  const int64_t omitted = list_kernel(kernel, program, all, {add_loop, add_body});
  sink("]," + compact({{"loops", all ? Json() : Json(open[0])}, {"complete", omitted == 0}}).substr(1));
}

}  // namespace

std::string open_list(const Json& head, std::string_view key) {
  std::string text = compact(head);
  text.back() = ',';
  return text + json_string(key) + ":[";
}

void list_as_json(const LoweredCase& lowered, bool all, const Sink& sink) {
  const Program& program = lowered.program;
  sink(open_list(Json{{"name", program.name},
                      {"status", "ok"},
                      {"machine", program.machine.name()},
                      {"warnings", program.warnings},
                      {"tensors", lowered.graph.function.graph().nodes.size()},
                      {"graph", graph_json(lowered)},
                      {"outputs", output_names(lowered.graph.function)},
                      {"legal", lowered.report.legal()},
                      {"violations", lowered.report.violations}},
                 "kernels"));
  for (std::size_t index = 0; index < program.kernels.size(); ++index) {
    sink(index == 0 ? "\n" : ",\n");
    write_kernel_json(program.kernels[index], kernel_json(lowered.report.kernels.at(index)), program, all, sink);
  }
  sink("]}");
}

}  // namespace tilelab::internal
