#include "engine/io/access/run_list.hpp"

#include <algorithm>
#include <bit>

#include "engine/objects/datatype/cursor.hpp"

namespace tessera::io {
namespace {

// A mover for Cursor.
class RunCollector {
 public:
  explicit RunCollector(RunList& run_list) : list_{run_list} {}

  void run(const std::byte* address, Count length) {
    if (list_.empty() || !extend(list_.back(), offset_at(address), length))
      list_.push_back({offset_at(address), length, 1, 0});
  }

  void runs(StridedPlaces places, Count first, Count last, Count length) {
    const Count count = last - first;
    if (count == 1 || (count > 1 && places.stride == length)) return run(places[first], count * length);
    if (count > 1) list_.push_back({offset_at(places[first]), length, count, places.stride});
  }

  void runs(IndexedPlaces places, Count first, Count last, Count length) {
    for (Count index = first; index < last; ++index) run(places[index], length);
  }

 private:
  static bool extend(StridedRuns& entry, Count offset, Count length) {
    if (entry.count == 1 && offset == entry.end()) {
      entry.length += length;
      return true;
    }
    if (length != entry.length) return false;
    if (entry.count == 1) entry.stride = offset - entry.offset;
    if (offset != entry.offset + entry.count * entry.stride) return false;
    ++entry.count;
    return true;
  }

  RunList& list_;
};

// The largest power of two that divides all offsets, lengths and strides, as its exponent.
int grain_of(std::span<const RunList> parts, Count origin) {
  Count bits = 0;
  for (const RunList& part : parts)
    for (const StridedRuns& entry : part) bits |= (entry.offset - origin) | entry.length | entry.stride;
  return std::countr_zero(static_cast<std::uint64_t>(bits));
}

void mark(char* first, Count length, Count count, Count stride) {
  if (length == 1) {
    for (Count run = 0; run < count; ++run) first[run * stride] = 1;
  } else {
    for (Count run = 0; run < count; ++run) std::fill_n(first + run * stride, length, 1);
  }
}

}  // namespace

RunList run_list_of(const View& view, Range positions) {
  RunList run_list;
  RunCollector collector{run_list};
  Cursor{collector}.walk(view.over(), positions.start, positions.length());
  return run_list;
}

Ref<Datatype> type_of(const RunList& run_list, Count origin) {
  Loop loop{.kind = Loop::Kind::sequence};
  loop.offsets.push_back(0);
  std::shared_ptr<const Loop> run;
  for (const StridedRuns& entry : run_list) {
    const bool repeats = entry.count > 1;
    if (repeats && (!run || run->size != entry.length))
      run = std::make_shared<const Loop>(Loop{.kind = Loop::Kind::run, .size = entry.length});
    loop.parts.push_back({repeats ? run : nullptr, entry.count, entry.stride});
    loop.displacements.push_back(entry.offset - origin);
    loop.size += entry.count * entry.length;
    loop.offsets.push_back(loop.size);
  }
  return make<Datatype>(Layout{std::make_shared<const Loop>(std::move(loop))});
}

Range hull_of(std::span<const RunList> parts) {
  Range hull;
  for (const RunList& part : parts) {
    if (part.empty()) continue;
    const Range own{part.front().offset, part.back().end()};
    hull = hull.empty() ? own : Range{std::min(hull.start, own.start), std::max(hull.end, own.end)};
  }
  return hull;
}

// Marks a map with one byte per grain, which is quicker than sorting the runs.
std::vector<Range> union_of(std::span<const RunList> parts) {
  const Range hull = hull_of(parts);
  if (hull.empty()) return {};
  const int grain = grain_of(parts, hull.start);
  std::string map(hull.length() >> grain, 0);
  for (const RunList& part : parts) {
    for (const StridedRuns& entry : part) {
      mark(&map[(entry.offset - hull.start) >> grain], entry.length >> grain, entry.count,
           entry.stride >> grain);
    }
  }
  std::vector<Range> runs;
  const auto offset_of = [&](std::size_t place) { return hull.start + static_cast<Count>(place << grain); };
  for (std::size_t start = 0; start < map.size();) {
    const std::size_t end = std::min(map.find('\0', start), map.size());
    runs.push_back({offset_of(start), offset_of(end)});
    start = map.find('\1', end);
  }
  return runs;
}

}  // namespace tessera::io
