// Reads a long text file line by line.
#include "program/line_reader.hpp"

#include <fmt/core.h>

#include "support/encoding.hpp"
#include "support/text.hpp"

namespace tilelab::internal {

LineReader::LineReader(const std::filesystem::path& path) : file_(path) {
  read_more();
  if (text_.starts_with("\xEF\xBB\xBF")) start_ = 3;
  if (text_.substr(0, 4).find('\0') == std::string::npos) return;
  // UTF-16 comes from an editor or a shell on Windows, so the file is short enough to convert whole.
  while (read_more()) continue;
  text_ = to_utf8(std::move(text_));
}

bool LineReader::read_more() {
  constexpr std::size_t step = std::size_t{1} << 18;
  if (std::ssize(text_) > max_text_bytes) {
    file_.fail(fmt::format("line {} is longer than {}. Put one JSON object on each line, in UTF-8.", number_ + 1,
                           byte_size(max_text_bytes)));
  }
  const std::size_t held = text_.size();
  text_.resize(held + step);
  text_.resize(held + file_.read_some({&text_[held], step}));
  return text_.size() > held;
}

std::optional<std::string_view> LineReader::next() {
  std::size_t end = text_.find('\n', start_);
  while (end == std::string::npos) {
    text_.erase(0, start_);
    start_ = 0;
    const std::size_t searched = text_.size();
    if (!read_more()) {
      if (text_.empty()) return std::nullopt;
      text_.push_back('\n');
    }
    end = text_.find('\n', searched);
  }
  ++number_;
  const std::string_view line = std::string_view(text_).substr(start_, end - start_);
  start_ = end + 1;
  return line;
}

}  // namespace tilelab::internal
