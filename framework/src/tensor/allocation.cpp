// Host memory for tensors.
#include "tensor/allocation.hpp"

#include <fmt/core.h>
#include <sys/mman.h>

#include <cstring>
#include <new>
#include <tilelab/error.hpp>

#include "support/arithmetic.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
namespace {

constexpr std::align_val_t cache_line_alignment{64};
constexpr std::int64_t page_bytes = 4096;
constexpr std::int64_t huge_page_bytes = std::int64_t{2} << 20;

[[noreturn]] void fail_allocation(std::int64_t bytes) {
  throw Error("", fmt::format("the host has too little memory for a tensor of {} bytes ({}). Use a smaller shape, or "
                              "a timing-only run.",
                              grouped(bytes), byte_size(bytes)));
}

std::shared_ptr<std::byte> allocate_on_heap(std::int64_t bytes) {
  void* start = ::operator new(bytes, cache_line_alignment, std::nothrow);
  if (start == nullptr) fail_allocation(bytes);
  std::memset(start, 0, bytes);
  return {static_cast<std::byte*>(start), [](std::byte* owned) { ::operator delete(owned, cache_line_alignment); }};
}

/// Tiles stride through a tensor, which with small pages costs a TLB miss for each row.
std::shared_ptr<std::byte> allocate_on_huge_pages(std::int64_t bytes) {
  const std::size_t used = round_up(bytes, huge_page_bytes);
  const std::size_t mapped = used + huge_page_bytes;
  void* mapping = mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) fail_allocation(bytes);
  void* start = mapping;
  std::size_t room = mapped;
  std::align(huge_page_bytes, used, start, room);
  madvise(start, used, MADV_HUGEPAGE);  // small pages serve where the kernel declines
  for (std::int64_t offset = 0; offset < bytes; offset += page_bytes) static_cast<volatile char*>(start)[offset] = 0;
  return {static_cast<std::byte*>(start), [mapping, mapped](std::byte*) { munmap(mapping, mapped); }};
}

}  // namespace

std::shared_ptr<std::byte> allocate_zeroed(std::int64_t bytes) {
  return bytes < huge_page_bytes / 2 ? allocate_on_heap(bytes) : allocate_on_huge_pages(bytes);
}

}  // namespace tilelab::internal
