// Puts each schedule where its case or its op is written, and edits the file's text to match.
#include <fmt/core.h>

#include "suite/json_edit.hpp"
#include "support/encoding.hpp"
#include "support/files.hpp"
#include "support/option_name.hpp"
#include "support/text.hpp"
#include "tuning/tuned_file.hpp"

namespace tilelab::internal {
namespace {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

/// A text that ignores the order of keys, and in which a NaN equals a NaN.
std::string canonical(const Json& json) { return nlohmann::json::parse(compact(json)).dump(); }

Json schedule_in(const Json& object) {
  const Json* schedule = find_member(object, "schedule");
  return schedule != nullptr ? *schedule : Json::object();
}

Json with_schedules(const SuiteFile& file, const std::vector<Json>& cases) {
  Json document = file.document;
  std::optional<std::size_t> first_sharer;
  for (std::size_t index = 0; index < cases.size(); ++index) {
    const Json& wanted = cases[index];
    Json& own = file.lists_cases() ? document["cases"][index] : document;
    if (canonical(schedule_in(wanted)) != canonical(schedule_in(file.cases[index].merged())))
      own["schedule"] = schedule_in(wanted);
    const Json* ops = find_member(wanted, "ops");
    if (ops == nullptr) continue;
    if (find_member(own, "ops") != nullptr) {
      own["ops"] = *ops;
    } else if (!first_sharer) {
      first_sharer = index;
      document["ops"] = *ops;
    } else if (canonical(*ops) != canonical(document["ops"])) {
      throw Error("ops", fmt::format("the cases {} and {} share these ops, but need different schedules in them. Give "
                                     "each case its own \"ops\".",
                                     quote(file.cases[*first_sharer].name()), quote(file.cases[index].name())));
    }
  }
  return document;
}

template <typename Work>
auto or_refusal(const SuiteFile& file, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    throw Error(error.key(),
                fmt::format("{} Or give {} another file. This one is unchanged.", error.message(), option_name("save")),
                file.path.string());
  }
}

}  // namespace

std::string editable_text(const SuiteFile& file) {
  return or_refusal(file, [&] {
    std::string bytes = read_file(file.path);
    const std::string text = to_utf8(bytes);
    if (text != bytes && !bytes.starts_with(byte_order_mark))
      throw Error("", "UTF-16 text can't be edited in place. Convert the file to UTF-8.");
    if (compact(parse_json(text)) != compact(file.document))
      throw Error("", "the file has changed since it was read. Tune it again.");
    return bytes;
  });
}

void update_schedules(const SuiteFile& file, const std::vector<Json>& cases) {
  const std::string bytes = editable_text(file);
  const std::size_t mark = bytes.starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
  const Json wanted = or_refusal(file, [&] { return with_schedules(file, cases); });
  const std::string text = or_refusal(file, [&] { return edited_json(bytes.substr(mark), file.document, wanted); });
  if (canonical(parse_json(text)) != canonical(wanted)) throw InternalError("editing an experiment's text went wrong");
  write_file(file.path, bytes.substr(0, mark) + text);
}

}  // namespace tilelab::internal
