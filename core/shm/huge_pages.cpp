#include "core/shm/huge_pages.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>

namespace tessera {
namespace {

// Of Linux 5.14 and 6.1. The C library's headers may be older.
constexpr int advice_to_populate = 23;
constexpr int advice_to_collapse = 25;

// Reserves addresses that are aligned to a huge page. Null if that fails.
std::byte* reserve_aligned(std::size_t bytes) {
  const std::size_t rounded = (bytes + huge_page_bytes - 1) / huge_page_bytes * huge_page_bytes;
  void* gap = ::mmap(nullptr, rounded + huge_page_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (gap == MAP_FAILED) return nullptr;
  const std::size_t before = -reinterpret_cast<std::uintptr_t>(gap) % huge_page_bytes;
  std::byte* start = static_cast<std::byte*>(gap) + before;
  const auto page = static_cast<std::size_t>(::getpagesize());
  const std::size_t kept = (bytes + page - 1) / page * page;
  ::munmap(gap, before);
  ::munmap(start + kept, rounded + huge_page_bytes - before - kept);
  return start;
}

}  // namespace

bool suits_huge_pages(std::size_t bytes) { return bytes >= huge_page_bytes && bytes <= 8 * huge_page_bytes; }

std::byte* map_shared(int descriptor, off_t offset, std::size_t bytes) {
  std::byte* place = suits_huge_pages(bytes) ? reserve_aligned(bytes) : nullptr;
  const int flags = MAP_SHARED | (place != nullptr ? MAP_FIXED : 0);
  void* start = ::mmap(place, bytes, PROT_READ | PROT_WRITE, flags, descriptor, offset);
  if (start != MAP_FAILED) return static_cast<std::byte*>(start);
  if (place != nullptr) ::munmap(place, bytes);
  return nullptr;
}

void use_huge_pages(std::byte* mapping, std::size_t bytes) {
  if (!suits_huge_pages(bytes)) return;
  for (std::size_t offset = 0; offset + huge_page_bytes <= bytes; offset += huge_page_bytes) {
    // The kernel collapses only a range that has some page. Touching a page instead of populating it could
    // raise a signal.
    if (::madvise(mapping + offset, 1, advice_to_populate) != 0) return;
    if (::madvise(mapping + offset, huge_page_bytes, advice_to_collapse) != 0) return;
  }
}

}  // namespace tessera
