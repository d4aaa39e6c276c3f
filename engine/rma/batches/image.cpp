#include "engine/rma/batches/image.hpp"

#include <algorithm>

namespace tessera::rma {

void Image::add(const Command& command, std::span<const Segment> segments) {
  const bool is_put = command.kind == Command::Kind::put;
  const bool is_write = writes(command);
  has_atomics_ |= !is_put && command.kind != Command::Kind::get;
  for (const Segment& segment : segments) {
    for (Count run = 0; run < segment.count; ++run) {
      const Count begin = segment.offset + run * segment.stride;
      parts_.push_back({begin, begin + segment.length, !is_put});
      if (is_write) written_.push_back({begin, begin + segment.length, is_put});
    }
  }
}

template <class Joins>
void Image::merge(std::vector<Range>& ranges, Joins joins) {
  std::ranges::sort(ranges, {}, &Range::begin);
  std::size_t kept = 0;
  for (const Range range : ranges) {
    if (kept == 0 || !joins(ranges[kept - 1], range)) ranges[kept++] = range;
    ranges[kept - 1].end = std::max(ranges[kept - 1].end, range.end);
    ranges[kept - 1].is_marked |= range.is_marked;
  }
  ranges.resize(kept);
}

void Image::place_parts(bool spans_gaps) {
  // Reading a short gap costs less than another run, and it lies on the pages of its neighbours.
  const Count longest_gap_read = spans_gaps ? 256 : -1;
  merge(parts_,
        [&](const Range& last, const Range& next) { return next.begin <= last.end + longest_gap_read; });
  // An accumulation's range is not joined to ranges that merely adjoin it, so that `runs_to_store` can skip
  // it if it is unchanged.
  merge(written_, [&](const Range& last, const Range& next) {
    return next.begin < last.end ||
           (spans_gaps && next.begin == last.end && last.is_marked && next.is_marked);
  });
  Count size = 0;
  for (Range& part : parts_) part.place = std::exchange(size, size + part.end - part.begin);
  bytes_.resize(size);
}

std::byte* Image::at(Count offset) {
  const Range& part = *std::prev(std::ranges::upper_bound(parts_, offset, {}, &Range::begin));
  return &bytes_[part.place + offset - part.begin];
}

std::span<const smsc::Run> Image::runs_to_fetch(std::uint64_t base) {
  runs_.clear();
  for (const Range& part : parts_)
    if (part.is_marked)
      runs_.push_back(
          {&bytes_[part.place], base + part.begin, static_cast<std::size_t>(part.end - part.begin)});
  return runs_;
}

// A swap that has failed must write nothing: the target may be releasing a lock there, by a plain store.
std::span<const smsc::Run> Image::runs_to_store(std::uint64_t base) {
  runs_.clear();
  for (const Range& range : written_) {
    std::byte* start = at(range.begin);
    const auto bytes = static_cast<std::size_t>(range.end - range.begin);
    if (range.is_marked || std::memcmp(start, &fetched_[start - bytes_.data()], bytes) != 0)
      runs_.push_back({start, base + range.begin, bytes});
  }
  return runs_;
}

}  // namespace tessera::rma
