// What a rank tells an aggregator about its part of a window. A strided pattern is one entry, however
// many runs it has.
#pragma once

#include <vector>

#include "engine/io/file/view.hpp"

namespace tessera::io {

// `count` runs of the file, `stride` bytes apart.
struct StridedRuns {
  Count offset;
  Count length;
  Count count;
  Count stride;

  Count end() const { return offset + (count - 1) * stride + length; }
};

using RunList = std::vector<StridedRuns>;

// The positions must ascend, and the result then does.
RunList run_list_of(const View& view, Range positions);

// One item of this type picks the runs out of a copy of the file whose byte `origin` is at the base.
Ref<Datatype> type_of(const RunList& run_list, Count origin);

// From the first byte of any of the parts to the last.
Range hull_of(std::span<const RunList> parts);

// The longest runs that the parts cover together, in order. The parts may overlap.
std::vector<Range> union_of(std::span<const RunList> parts);

}  // namespace tessera::io
