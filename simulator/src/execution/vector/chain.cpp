// Decides which micro-ops may run together by strips.
#include "execution/vector/chain.hpp"

namespace tilelab::internal {
namespace {

/// Whether a strip of `writer`'s result may hold bytes of another strip of one of `other`'s operands.
bool crosses_strips(const Chain::Link& writer, const Chain::Link& other) {
  const int64_t elements = writer.map.elements;
  const int written_size = writer.map.sizes[0];
  for (std::size_t operand = 0; operand < other.operands.size(); ++operand) {
    const int size = other.map.sizes[operand];
    for (int slot = 0; size > 0 && slot < max_buffers && writer.operands[0][slot] != nullptr; ++slot) {
      const int64_t distance = other.operands[operand][slot] - writer.operands[0][slot];
      const bool overlaps = -elements * size < distance && distance < elements * written_size;
      if (overlaps && (distance != 0 || size != written_size)) return true;
    }
  }
  return false;
}

}  // namespace

bool Chain::add(const Link& link) {
  // Each link is compared with all before it.
  constexpr std::size_t most_links = 64;
  const auto is_at_odds = [&](const Link& earlier) {
    return earlier.map.elements != link.map.elements || crosses_strips(earlier, link) || crosses_strips(link, earlier);
  };
  if (links_.size() == most_links || is_at_odds(link) || std::ranges::any_of(links_, is_at_odds)) return false;
  links_.push_back(link);
  return true;
}

}  // namespace tilelab::internal
