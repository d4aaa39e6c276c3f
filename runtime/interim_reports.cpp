#include "runtime/interim_reports.hpp"

#include <tessera/abi.h>

#include <cstring>

#include "runtime/membership.hpp"

namespace tessera::runtime {
namespace {

struct Room {
  std::uint64_t key = 0;
  void* start = nullptr;
  std::size_t bytes = 0;
};

// The two segments are written in turn, so the launcher finds whole reports even if the rank is killed while
// it writes.
constinit Room shown;
constinit Room spare;

}  // namespace

void publish_reports(std::string_view reports) {
  const auto offset = atomic(notice()->reports_offset);
  if (reports.empty()) return offset.store(0);
  const std::uint64_t length = reports.size();
  if (spare.bytes < sizeof length + length) {
    Arena& arena = member().arena;
    Room larger{.bytes = 2 * (sizeof length + length)};
    if (arena.create_segment(larger.bytes, &larger.key, &larger.start) != MPI_SUCCESS) return;
    if (spare.start != nullptr) arena.detach_segment(spare.key, spare.bytes, spare.start);
    spare = larger;
  }
  std::memcpy(spare.start, &length, sizeof length);
  reports.copy(static_cast<char*>(spare.start) + sizeof length, length);
  offset.store(Arena::place_of_segment(spare.key));
  std::swap(shown, spare);
}

}  // namespace tessera::runtime
