#include "engine/io/access/plan.hpp"

#include <algorithm>
#include <vector>

#include "engine/io/access/transfer.hpp"

namespace tessera::io {
namespace {

constexpr Count page_size = 4096;
constexpr Count smallest_window = 64 << 10;

// Passing a run to another rank costs two more copies of it. From this length on, that costs more than a
// system call of its own; a shared file system's calls cost far more than those of a page cache.
Count long_run(Direction direction, bool on_one_host) {
  if (!on_one_host) return 1 << 20;
  return direction == Direction::write ? 32 << 10 : 2 * bytes_per_read_call;
}

bool any_overlap(std::vector<Range> ranges) {
  std::ranges::sort(ranges, {}, &Range::start);
  const auto overlap = [](const Range& lower, const Range& higher) { return higher.start < lower.end; };
  return std::ranges::adjacent_find(ranges, overlap) != ranges.end();
}

// The widest range of the file for which aggregation pays. Each window costs a round of messages, and
// aggregators read the holes too.
double widest_worthwhile(std::span<const Footprint> footprints, Direction direction, Choice choice,
                         Count window_size) {
  constexpr Count runs_per_round = 16;
  constexpr Count rounds_if_enabled = 1024;
  const Count per_run = direction == Direction::read ? bytes_per_read_call : window_size / runs_per_round;
  auto width = static_cast<double>(choice == Choice::enable ? rounds_if_enabled * window_size : 0);
  for (const Footprint& footprint : footprints)
    width += static_cast<double>(footprint.bytes) +
             static_cast<double>(footprint.runs) * static_cast<double>(per_run);
  return width;
}

}  // namespace

Range Plan::window(Count round, Count aggregator) const {
  const Count skipped = (round * aggregators + aggregator) * window_size;
  if (skipped >= offsets.length()) return {};
  const Count start = offsets.start + skipped;
  return {start, start + std::min(window_size, offsets.end - start)};
}

bool asks_for_aggregation(const Footprint& footprint, Direction direction, Choice choice, bool on_one_host) {
  if (choice != Choice::automatic) return choice == Choice::enable;
  const bool has_holes = footprint.offsets.length() > footprint.bytes;
  return has_holes && footprint.bytes / footprint.runs < long_run(direction, on_one_host);
}

std::optional<Plan> plan_for(std::span<const Footprint> footprints, Direction direction, Choice choice,
                             const Hints& hints) {
  std::vector<Range> ranges;
  for (const Footprint& footprint : footprints)
    if (footprint.bytes > 0) ranges.push_back(footprint.offsets);
  if (ranges.empty() || (choice != Choice::enable && !any_overlap(ranges))) return {};

  Range all{std::ranges::min(ranges, {}, &Range::start).start, std::ranges::max(ranges, {}, &Range::end).end};
  if (static_cast<double>(all.length()) > widest_worthwhile(footprints, direction, choice, hints.window_size))
    return {};

  // A stripe belongs to the same aggregator in every call, which so keeps its server's lock.
  if (hints.has_several_servers()) {
    all.start -= all.start % (hints.window_size * hints.aggregators);
    return Plan{all, hints.window_size, hints.aggregators};
  }

  // Windows start at round offsets, so that aggregators share no page.
  const bool fills_windows = all.length() / hints.aggregators >= hints.window_size;
  all.start -= all.start % (fills_windows ? hints.window_size : std::min(page_size, hints.window_size));
  const Count share = (all.length() - 1) / hints.aggregators / smallest_window + 1;
  return Plan{all, fills_windows ? hints.window_size : std::min(share * smallest_window, hints.window_size),
              hints.aggregators};
}

}  // namespace tessera::io
