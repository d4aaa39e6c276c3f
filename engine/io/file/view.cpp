#include "engine/io/file/view.hpp"

#include <algorithm>
#include <limits>
#include <unordered_map>

#include "core/base/error.hpp"
#include "engine/objects/datatype/loop.hpp"

namespace tessera::io {
namespace {

constexpr Count largest_offset = std::numeric_limits<Count>::max();

enum class Order { ascending, overlapping, backwards };

// Where the first and the last run of a loop lie, and how those between follow each other.
struct Shape {
  Count first_start = 0;
  Range last;
  Count runs = 0;
  Order order = Order::ascending;

  static Shape of_run(Count length) { return {0, {0, length}, 1}; }

  Order order_before(Count start) const {
    return start >= last.end ? Order::ascending : start >= last.start ? Order::overlapping : Order::backwards;
  }

  Shape repeated(Count count, Count stride) const {
    const Count shift = (count - 1) * stride;
    return {first_start,
            {last.start + shift, last.end + shift},
            runs * count,
            count == 1 ? order : std::max(order, order_before(first_start + stride))};
  }

  void append(const Shape& next, Count displacement) {
    const Count start = next.first_start + displacement;
    if (runs == 0) first_start = start;
    order = runs == 0 ? next.order : std::max({order, next.order, order_before(start)});
    last = {next.last.start + displacement, next.last.end + displacement};
    runs += next.runs;
  }
};

// Visits each loop once, however many others share it.
class ShapeFinder {
 public:
  Shape shape_of(const Loop& loop) {
    if (loop.kind == Loop::Kind::run) return Shape::of_run(loop.size);
    if (const auto known = shapes_.find(&loop); known != shapes_.end()) return known->second;
    Shape shape;
    if (loop.kind == Loop::Kind::strided) shape = shape_of(loop.repetition);
    for (std::size_t part = 0; part < loop.displacements.size(); ++part)
      shape.append(shape_of_part(loop, part), loop.displacements[part]);
    return shapes_[&loop] = shape;
  }

 private:
  Shape shape_of(const Repetition& repetition) {
    return shape_of(*repetition.body).repeated(repetition.count, repetition.stride);
  }

  Shape shape_of_part(const Loop& loop, std::size_t part) {
    if (loop.kind == Loop::Kind::indexed) return shape_of(*loop.repetition.body);
    if (loop.kind == Loop::Kind::sequence && loop.parts[part].body) return shape_of(loop.parts[part]);
    return Shape::of_run(loop.offsets[part + 1] - loop.offsets[part]);
  }

  std::unordered_map<const Loop*, Shape> shapes_;
};

}  // namespace

View::View(Count displacement, const Datatype& etype, const Datatype& filetype,
           const DataRepresentation& representation)
    : displacement_{displacement},
      etype_{etype},
      filetype_{filetype},
      representation_{&representation},
      etype_size_{representation.in_file(etype)->size},
      tile_{representation.in_file(filetype)} {
  if (etype_size_ == 0) fail(MPI_ERR_TYPE, "etype ({}) is empty", etype.describe());
  if (tile_->size % etype_size_ != 0) {
    fail(MPI_ERR_TYPE, "filetype has {} bytes, so it is not made of etypes of {} bytes", tile_->size,
         etype_size_);
  }
  if (is_empty()) return;
  if (tile_->true_lower_bound < -displacement) {
    fail(MPI_ERR_IO, "filetype has the displacement {}, which lies before the start of the file",
         tile_->true_lower_bound);
  }
  if (tile_->extent < 0) fail(MPI_ERR_IO, "filetype has the negative extent {}", tile_->extent);
  const Shape shape = ShapeFinder{}.shape_of(*tile_->layout().loop);
  runs_per_tile_ = shape.runs;
  tile_ascends_ = shape.order == Order::ascending;
  if (shape.order == Order::backwards)
    fail(MPI_ERR_IO,
         "the displacements of filetype go backwards; sort them, and reorder in the buffer's datatype");
}

bool View::ascends(Range positions) const {
  if (positions.empty()) return true;
  const bool in_one_tile = positions.start / tile_->size == (positions.end - 1) / tile_->size;
  return tile_ascends_ && (in_one_tile || tile_->extent >= tile_->true_extent);
}

Range View::positions_from(Count etypes, Count bytes) const {
  if (bytes == 0 || is_empty()) return {};
  const Int128 end = Int128{etypes} * etype_size_ + bytes;
  const auto end_of_last_tile = [&] {
    return (end - 1) / tile_->size * tile_->extent + displacement_ + tile_->true_lower_bound +
           tile_->true_extent;
  };
  if (end > largest_offset || end_of_last_tile() > largest_offset)
    fail(MPI_ERR_ARG, "offset {} of the view lies beyond the largest possible file", etypes);
  return {static_cast<Count>(end) - bytes, static_cast<Count>(end)};
}

Count View::offset_of(Count position) const {
  Count offset = 0;
  for_each_run(over(), position, 1, [&](const std::byte* address, Count) { offset = offset_at(address); });
  return offset;
}

Count View::offset_of_etype(Count etypes) const {
  return is_empty() ? displacement_ : offset_of(positions_from(etypes, 1).start);
}

Count View::position_at(Count offset, Range among) const {
  while (!among.empty()) {
    const Count middle = among.start + among.length() / 2;
    if (offset_of(middle) < offset) {
      among.start = middle + 1;
    } else {
      among.end = middle;
    }
  }
  return among.start;
}

Range View::offsets_of(Range positions) const {
  if (positions.empty()) return {};
  return {offset_of(positions.start), offset_of(positions.end - 1) + 1};
}

Count View::etypes_within(Count file_size) const {
  if (is_empty()) return 0;
  const Count covered = file_size - displacement_ - tile_->true_lower_bound;
  if (covered <= 0) return 0;
  const Count tiles = tile_->extent == 0 ? 1 : (covered - 1) / tile_->extent + 1;
  const auto positions = static_cast<Count>(std::min<Int128>(Int128{tiles} * tile_->size, largest_offset));
  const Count end = position_at(file_size, {0, positions});
  return end / etype_size_ + (end % etype_size_ != 0 ? 1 : 0);
}

Count View::runs_in(Range positions) const {
  if (positions.empty()) return 0;
  if (is_contiguous()) return 1;
  return static_cast<Count>((Int128{positions.length()} * runs_per_tile_ - 1) / tile_->size) + 1;
}

}  // namespace tessera::io
