// What a rank tells an aggregator about its part of a window. A regular pattern takes a few words, however
// fine it is.
#pragma once

#include <vector>

#include "engine/io/view.hpp"

namespace tessera::io {

// `count` runs of the file, `stride` bytes apart.
struct Stripe {
  Count offset;
  Count length;
  Count count;
  Count stride;

  Count end() const { return offset + (count - 1) * stride + length; }
};

using Stripes = std::vector<Stripe>;

// The positions ascend, and so do the stripes.
Stripes stripes_of(const View& view, Range positions);

// One item of this type picks the stripes out of a copy of the file whose byte `origin` is at the base.
Ref<Datatype> type_of(const Stripes& stripes, Count origin);

// From the first byte of any of the stripes to the last.
Range hull_of(std::span<const Stripes> parts);

// The longest runs that the parts cover together, in order. The parts may overlap.
std::vector<Range> union_of(std::span<const Stripes> parts);

}  // namespace tessera::io
