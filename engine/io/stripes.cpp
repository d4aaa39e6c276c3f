#include "engine/io/stripes.hpp"

#include <algorithm>
#include <bit>

#include "engine/objects/datatype/cursor.hpp"

namespace tessera::io {
namespace {

// A mover for Cursor.
class StripeCollector {
 public:
  explicit StripeCollector(Stripes& stripes) : stripes_{stripes} {}

  void run(const std::byte* address, Count length) {
    if (stripes_.empty() || !extend(stripes_.back(), offset_at(address), length))
      stripes_.push_back({offset_at(address), length, 1, 0});
  }

  void runs(StridedPlaces places, Count first, Count last, Count length) {
    const Count count = last - first;
    if (count == 1 || (count > 1 && places.stride == length)) return run(places[first], count * length);
    if (count > 1) stripes_.push_back({offset_at(places[first]), length, count, places.stride});
  }

  void runs(IndexedPlaces places, Count first, Count last, Count length) {
    for (Count index = first; index < last; ++index) run(places[index], length);
  }

 private:
  static bool extend(Stripe& stripe, Count offset, Count length) {
    if (stripe.count == 1 && offset == stripe.end()) {
      stripe.length += length;
      return true;
    }
    if (length != stripe.length) return false;
    if (stripe.count == 1) stripe.stride = offset - stripe.offset;
    if (offset != stripe.offset + stripe.count * stripe.stride) return false;
    ++stripe.count;
    return true;
  }

  Stripes& stripes_;
};

// The largest power of two that divides all the stripes' measures, as its exponent.
int grain_of(std::span<const Stripes> parts, Count origin) {
  Count bits = 0;
  for (const Stripes& part : parts)
    for (const Stripe& stripe : part) bits |= (stripe.offset - origin) | stripe.length | stripe.stride;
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

Stripes stripes_of(const View& view, Range positions) {
  Stripes stripes;
  StripeCollector collector{stripes};
  Cursor{collector}.walk(view.over(), positions.start, positions.length());
  return stripes;
}

Ref<Datatype> type_of(const Stripes& stripes, Count origin) {
  Loop loop{.kind = Loop::Kind::sequence};
  loop.offsets.push_back(0);
  std::shared_ptr<const Loop> run;
  for (const Stripe& stripe : stripes) {
    const bool repeats = stripe.count > 1;
    if (repeats && (!run || run->size != stripe.length))
      run = std::make_shared<const Loop>(Loop{.kind = Loop::Kind::run, .size = stripe.length});
    loop.parts.push_back({repeats ? run : nullptr, stripe.count, stripe.stride});
    loop.displacements.push_back(stripe.offset - origin);
    loop.size += stripe.count * stripe.length;
    loop.offsets.push_back(loop.size);
  }
  return make<Datatype>(Layout{std::make_shared<const Loop>(std::move(loop))});
}

Range hull_of(std::span<const Stripes> parts) {
  Range hull;
  for (const Stripes& part : parts) {
    if (part.empty()) continue;
    const Range own{part.front().offset, part.back().end()};
    hull = hull.empty() ? own : Range{std::min(hull.start, own.start), std::max(hull.end, own.end)};
  }
  return hull;
}

// Marks a map with one byte per grain, which is quicker than sorting the runs.
std::vector<Range> union_of(std::span<const Stripes> parts) {
  const Range hull = hull_of(parts);
  if (hull.empty()) return {};
  const int grain = grain_of(parts, hull.start);
  std::string map(hull.length() >> grain, 0);
  for (const Stripes& part : parts) {
    for (const Stripe& stripe : part) {
      mark(&map[(stripe.offset - hull.start) >> grain], stripe.length >> grain, stripe.count,
           stripe.stride >> grain);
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
