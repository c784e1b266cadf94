// Joins the embedded assets and a report's data into one HTML file.
#pragma once

#include <filesystem>
#include <initializer_list>

#include "support/json.hpp"

namespace tilelab::internal {

/// Writes a self-contained page from page.css, page.js and `assets`, which name .html and .js files of
/// html/assets. Its scripts get `data` through `showPage`. Neither `title` nor `data` can become markup.
void save_page(const std::filesystem::path& path, std::string_view title,
               std::initializer_list<std::string_view> assets, Json data);

/// Appends `value`, which is below 64 to the power `width`, as that many characters. `unpack` in page.js reads them.
void pack(std::string& text, int64_t value, int width = 1);

}  // namespace tilelab::internal
