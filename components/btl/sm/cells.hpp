// Buffers that two processes pass back and forth.
//
// A line is cheapest to write for the core that has just read it. So a cell belongs to whoever read it last,
// who may answer in it. The frame that carries a payload hands its cells over, so each side keeps track of
// its own in private. Where traffic goes one way, the cells soon are all with the reader, and the ring's
// circle takes over.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

namespace tessera::sm {

// Each ring brings one area of cells, which at first belong to its writer.
class CellArea {
 public:
  static constexpr std::uint32_t cell_count = 64;

  CellArea() = default;
  CellArea(std::byte* start, std::uint32_t bytes, bool is_writer)
      : start_{start}, cell_bits_{std::countr_zero(bytes / cell_count)}, owned_{is_writer ? ~Set{0} : 0} {}

  // The first of enough cells in a row, or -1. Taking the lowest keeps the set in use small.
  int find(std::uint32_t bytes) const {
    Set firsts = owned_;
    for (std::uint32_t more = cells_for(bytes); more > 1 && firsts != 0; --more) firsts &= firsts >> 1;
    return firsts != 0 ? std::countr_zero(firsts) : -1;
  }

  std::byte* cell(int first) const { return start_ + (static_cast<std::size_t>(first) << cell_bits_); }
  void hand_over(int first, std::uint32_t bytes) { owned_ &= ~set_of(first, bytes); }
  void take_over(int first, std::uint32_t bytes) { owned_ |= set_of(first, bytes) & usable_; }

  // This process never writes to the area again, so that its peer may unmap it.
  void renounce() { owned_ = usable_ = 0; }

 private:
  using Set = std::uint64_t;

  std::uint32_t cells_for(std::uint32_t bytes) const { return ((bytes - 1) >> cell_bits_) + 1; }
  Set set_of(int first, std::uint32_t bytes) const {
    return ~Set{0} >> (cell_count - cells_for(bytes)) << first;
  }

  std::byte* start_ = nullptr;
  int cell_bits_ = 0;
  Set owned_ = 0;
  Set usable_ = ~Set{0};
};

// One process's view of the areas that it shares with one other.
class Cells {
 public:
  // Returns null unless there are cells, and `reserve(place)` finds room for the frame.
  template <class Reserve>
  std::byte* claim(std::uint32_t bytes, Reserve reserve) {
    for (const bool is_theirs : {last_read_theirs_, !last_read_theirs_}) {
      CellArea& area = is_theirs ? theirs : own;
      const int first = area.find(bytes);
      if (first < 0) continue;
      if (!reserve(static_cast<std::uint32_t>(first) << 2 | (is_theirs ? in_readers_area : 0) | 1))
        return nullptr;
      area.hand_over(first, bytes);
      return area.cell(first);
    }
    return nullptr;
  }

  const std::byte* payload(std::uint32_t place) { return area_of(place).cell(static_cast<int>(place >> 2)); }

  // After reading a payload.
  void take_over(std::uint32_t place, std::uint32_t bytes) {
    area_of(place).take_over(static_cast<int>(place >> 2), bytes);
    last_read_theirs_ = (place & in_readers_area) == 0;
  }

  CellArea own;     // Of the ring that this process writes.
  CellArea theirs;  // Of the ring that it reads.

 private:
  static constexpr std::uint32_t in_readers_area = 2;

  CellArea& area_of(std::uint32_t place) { return (place & in_readers_area) != 0 ? own : theirs; }

  bool last_read_theirs_ = false;
};

}  // namespace tessera::sm
