// The one walk over a buffer's loops. It seeks by division and binary search, and hands the runs that it
// finds to a mover, which has
//
//   run(address, length)                 for one run, and
//   runs(places, first, last, length)    for those of one length at places[first] up to places[last].
#pragma once

#include <algorithm>

#include "engine/objects/datatype/buffer.hpp"
#include "engine/objects/datatype/loop.hpp"

namespace tessera {

struct StridedPlaces {
  std::byte* base;
  Count stride;

  std::byte* operator[](Count index) const { return displaced(base, index * stride); }
};

struct IndexedPlaces {
  std::byte* base;
  const Count* displacements;

  std::byte* operator[](Count index) const { return displaced(base, displacements[index]); }
};

template <class Mover>
class Cursor {
 public:
  explicit Cursor(Mover& mover) : mover_{mover} {}

  void walk(const Buffer& buffer, Count offset, Count bytes) {
    if (bytes == 0) return;
    const Layout& item = buffer.type->layout();
    walk_bodies(*item.loop, StridedPlaces{displaced(buffer.base, item.displacement), buffer.type->extent},
                offset, bytes);
  }

 private:
  void walk(const Loop& loop, std::byte* base, Count offset, Count bytes) {
    const Repetition& repetition = loop.repetition;
    switch (loop.kind) {
      case Loop::Kind::run:
        return mover_.run(displaced(base, offset), bytes);
      case Loop::Kind::strided:
        return walk_bodies(*repetition.body, StridedPlaces{base, repetition.stride}, offset, bytes);
      case Loop::Kind::indexed:
        return walk_bodies(*repetition.body, IndexedPlaces{base, loop.displacements.data()}, offset, bytes);
      case Loop::Kind::runs:
      case Loop::Kind::sequence:
        return walk_parts(loop, base, offset, bytes);
    }
  }

  // Walks the end of one loop body, then whole bodies, then the start of another.
  template <class Places>
  void walk_bodies(const Loop& body, Places places, Count offset, Count bytes) {
    Count index = 0;
    if (offset != 0) {
      index = offset / body.size;
      if (const Count skipped = offset % body.size; skipped != 0) {
        const Count head = std::min(bytes, body.size - skipped);
        walk(body, places[index++], skipped, head);
        bytes -= head;
      }
    }
    const Count last = index + bytes / body.size;
    const Count tail = bytes % body.size;
    if (body.kind == Loop::Kind::run) {
      mover_.runs(places, index, last, body.size);
    } else {
      for (; index < last; ++index) walk(body, places[index], 0, body.size);
    }
    if (tail != 0) walk(body, places[last], 0, tail);
  }

  void walk_parts(const Loop& loop, std::byte* base, Count offset, Count bytes) {
    const Count* offsets = loop.offsets.data();
    const Count* displacements = loop.displacements.data();
    const Repetition* parts = loop.kind == Loop::Kind::sequence ? loop.parts.data() : nullptr;
    const Count end = offset + bytes;
    Count part = offset == 0 ? 0 : std::ranges::upper_bound(loop.offsets, offset) - loop.offsets.begin() - 1;
    for (Count skipped = offset - offsets[part]; offset < end; ++part, skipped = 0) {
      const Count length = std::min(offsets[part + 1], end) - offset;
      std::byte* start = displaced(base, displacements[part]);
      if (parts != nullptr && parts[part].body)
        walk_bodies(*parts[part].body, StridedPlaces{start, parts[part].stride}, skipped, length);
      else
        mover_.run(displaced(start, skipped), length);
      offset += length;
    }
  }

  Mover& mover_;
};

}  // namespace tessera
