// Joins the embedded assets and a report's data into one HTML file.
#include "html/page.hpp"

#include <map>
#include <nlohmann/json.hpp>

#include "support/files.hpp"

namespace tilelab::internal {

std::map<std::string_view, std::string_view> page_assets();

namespace {

constexpr std::string_view page_head = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>tilelab</title>
)";

std::string without_markup(const Json& json) {
  std::string text;
  for (const char letter : compact(json)) text += letter == '<' ? "\\u003c" : std::string_view(&letter, 1);
  return text;
}

}  // namespace

void save_page(const std::filesystem::path& path, std::string_view title,
               std::initializer_list<std::string_view> assets, Json data) {
  const auto files = page_assets();
  OutputFile file(path);
  const auto enclose = [&](std::string_view open, std::string_view text, std::string_view close) {
    for (const std::string_view part : {open, text, close}) file.write(part);
  };
  file.write(page_head);
  enclose("<style>\n", files.at("page.css"), "</style>\n<body>\n");
  for (const std::string_view asset : assets) {
    if (asset.ends_with(".html")) file.write(files.at(asset));
  }
  Json content;
  content["title"] = title;
  content["data"] = std::move(data);
  enclose(R"(<script id="content" type="application/json">)", without_markup(content), "</script>\n");
  enclose("<script>\n", files.at("page.js"), "</script>\n");
  for (const std::string_view asset : assets) {
    if (asset.ends_with(".js")) enclose("<script>\n", files.at(asset), "</script>\n");
  }
  file.write("</body>\n</html>\n");
  file.commit();
}

void pack(std::string& text, int64_t value, int width) {
  constexpr std::string_view digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz-_";
  for (int place = width - 1; place >= 0; --place) text += digits[(value >> (6 * place)) & 63];
}

}  // namespace tilelab::internal
