// A listing as JSON, written as it goes.
#include <nlohmann/json.hpp>
#include <utility>

#include "listing/kernel_listing.hpp"
#include "listing/listing_writer.hpp"
#include "report/report_json.hpp"

namespace tilelab::internal {
namespace {

/// Writes objects that each hold one long list, without holding that list.
class JsonStream {
 public:
  explicit JsonStream(Sink sink) : sink_(std::move(sink)) {}

  void item(Json json) { start_item(compact(std::move(json))); }

  /// Starts an object with the members of `head`, which has some, and then a list under `key`.
  void open(const Json& head, std::string_view key) {
    std::string text = compact(head);
    text.back() = ',';
    start_item(text + json_string(key) + ":[");
    separator_ = "\n";
  }

  /// Ends that list, and its object after the members of `tail`.
  void close(const Json& tail = {}) {
    sink_(tail.empty() ? "]}" : "]," + compact(tail).substr(1));
    separator_ = ",\n";
  }

  void end_line() { sink_("\n"); }

 private:
  void start_item(const std::string& text) { sink_(std::exchange(separator_, ",\n") + text); }

  Sink sink_;
  const char* separator_ = "";
};

Json graph_json(const LoweredCase& lowered) {
  Json::array_t statements;
  for (const TensorType& type : lowered.types) {
    const Statement& statement = lowered.graph.statements[statements.size()];
    Json json = {{"name", statement.out}, {"type", type_json(type)}};
    if (!statement.op.empty()) {
      json["op"] = statement.op;
      json["in"] = statement.in;
    }
    if (statement.number) json["number"] = statement.number->to_string();
    if (statement.number) json["number_at"] = statement.number_at;
    statements.push_back(std::move(json));
  }
  return statements;
}

Json ub_json(const Kernel& kernel) {
  Json::array_t buffers;
  for (const UbBuffer& buffer : kernel.ub) {
    buffers.emplace_back(Json{{"name", buffer.name}, {"offset", buffer.offset}, {"bytes", buffer.bytes}});
  }
  return buffers;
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
  for (const auto& [buffer, length, pitch] : body.rows)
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

class JsonListing final : public ListingWriter {
 public:
  JsonListing(Sink sink, bool all) : stream_(std::move(sink)), all_(all) { stream_.open(document_header(), "cases"); }

  void add(const LoweredCase& lowered) override {
    const Program& program = lowered.program;
    stream_.open(Json{{"name", program.name},
                      {"status", "ok"},
                      {"machine", program.machine.name()},
                      {"warnings", program.warnings},
                      {"tensors", lowered.graph.statements.size()},
                      {"graph", graph_json(lowered)},
                      {"outputs", lowered.graph.outputs},
                      {"legal", lowered.report.legal()},
                      {"violations", lowered.report.violations}},
                 "kernels");
    for (std::size_t index = 0; index < program.kernels.size(); ++index) {
      write_kernel(program.kernels[index], lowered.report.kernels.at(index), program);
    }
    stream_.close();
  }

  void add_failure(const CaseReport& failure) override { stream_.item(case_json(failure)); }

  void finish() override {
    stream_.close();
    stream_.end_line();
  }

 private:
  void write_kernel(const Kernel& kernel, const KernelReport& report, const Program& program) {
    Json head = kernel_json(report);
    head["ub"] = ub_json(kernel);
    stream_.open(head, "listing");
    // The statements of the kernel, and of each loop that has not ended.
    std::vector<Json::array_t> open(1);
    const auto add_loop = [&](const TreeLine& line) {
      if (line.node.kind == LoopNode::Kind::stop) return open.back().push_back({{"break", true}});
      if (!line.is_end) return open.resize(open.size() + 1);
      Json loop = {
          {"loop", line.node.axis}, {"count", line.node.count}, {"step", line.node.step}, {"body", open.back()}};
      open.pop_back();
      open.back().push_back(std::move(loop));
    };
    int bodies = 0;
    const auto add_body = [&](const ListedBody& body) {
      stream_.item(body_json(body));
      if (!all_) open.back().push_back({{body.is_tile ? "tile" : "ops", bodies++}});
    };
    const int64_t omitted = list_kernel(kernel, program, all_, {add_loop, add_body});
    stream_.close({{"loops", all_ ? Json() : Json(open[0])}, {"complete", omitted == 0}});
  }

  JsonStream stream_;
  bool all_;
};

}  // namespace

std::unique_ptr<ListingWriter> json_listing(const Sink& sink, bool all) {
  return std::make_unique<JsonListing>(sink, all);
}

}  // namespace tilelab::internal
