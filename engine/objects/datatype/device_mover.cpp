#include "engine/objects/datatype/device_mover.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "engine/objects/datatype/cursor.hpp"
#include "frameworks/accelerator/pinned_pool.hpp"

namespace tessera {
namespace {

Count reach_of(const Rows& rows) { return (rows.count - 1) * rows.pitch + rows.width; }

[[noreturn]] void refuse_overrun(const accelerator::Memory& memory) {
  accelerator::fail_with(
      fmt::format("the buffer reaches beyond its allocation of {} bytes on the device", memory.bytes));
}

// What a Cursor hands its runs to.
class RowCollector {
 public:
  RowCollector(DeviceMover& mover, std::byte* packed) : mover_{mover}, packed_{packed} {}

  void run(std::byte* address, Count length) { add({address, length}); }

  void runs(StridedPlaces places, Count first, Count last, Count length) {
    if (first < last) add({places[first], length, last - first, places.stride});
  }

  void runs(IndexedPlaces places, Count first, Count last, Count length) {
    for (Count index = first; index < last; ++index) run(places[index], length);
  }

 private:
  void add(const Rows& rows) { mover_.add(rows, std::exchange(packed_, packed_ + rows.count * rows.width)); }

  DeviceMover& mover_;
  std::byte* packed_;
};

}  // namespace

void DeviceMover::add(const Buffer& buffer, Count offset, std::span<std::byte> packed) {
  if (packed.empty()) return;
  memory_ = *buffer.type->memory();
  const Buffer original = buffer.original();
  if (original.is_contiguous()) {
    // Only a type with gaps may have later parts in host memory.
    if (!holds(original.data() + offset, 1)) refuse_overrun(memory_);
    return add(Rows{original.data() + offset, std::ssize(packed)}, packed.data());
  }
  RowCollector collector{*this, packed.data()};
  Cursor{collector}.walk(original, offset, std::ssize(packed));
}

void DeviceMover::add(const Rows& rows, std::byte* packed) {
  if (rows.count > 1 && rows.pitch == rows.width) return add({rows.start, rows.count * rows.width}, packed);
  if (rows.count > 1 && rows.pitch < rows.width) {
    for (Count row = 0; row < rows.count; ++row)
      add({displaced(rows.start, row * rows.pitch), rows.width}, packed + row * rows.width);
  } else if (!extends_last(rows, packed)) {
    pieces_.push_back({rows, packed});
  }
}

bool DeviceMover::extends_last(const Rows& rows, const std::byte* packed) {
  if (pieces_.empty() || rows.count > 1) return false;
  Rows& last = pieces_.back().rows;
  if (packed != pieces_.back().packed + last.count * last.width) return false;
  const Count distance = reinterpret_cast<Count>(rows.start) - reinterpret_cast<Count>(last.start);
  if (last.count == 1 && distance == last.width) {
    last.width += rows.width;
    return true;
  }
  if (rows.width != last.width || distance < last.width) return false;
  if (last.count == 1) last.pitch = distance;
  if (distance != last.count * last.pitch) return false;
  ++last.count;
  return true;
}

void DeviceMover::start() {
  if (!pack_whole_span())
    for (const Piece& piece : pieces_) start_piece(piece);
  pieces_.clear();
  copies_.mark();
}

void DeviceMover::finish() {
  start();
  copies_.wait();
}

// For many irregular runs, fetching their gaps too is quicker than a copy for each. Gaps must never be
// written, so unpacking has no such shortcut.
bool DeviceMover::pack_whole_span() {
  constexpr Count few_pieces = 4;
  constexpr Count bytes_per_call = 32 * 1024;  // What the bus carries while the driver starts a copy.
  constexpr Count longest_span = 64 << 20;
  if (direction_ != Direction::pack || packed_ != Packed::on_host || std::ssize(pieces_) <= few_pieces)
    return false;
  std::byte* lowest = pieces_.front().rows.start;
  std::byte* highest = lowest;
  for (const Piece& piece : pieces_) {
    lowest = std::min(lowest, piece.rows.start);
    highest = std::max(highest, piece.rows.start + reach_of(piece.rows));
  }
  const Count span = highest - lowest;
  if (span > std::min(longest_span, std::ssize(pieces_) * bytes_per_call) || !holds(lowest, span))
    return false;
  // What the program has mapped piece by piece counts as one allocation, but may have holes.
  if (memory_.kind == TESSERA_MEMORY_DEVICE && memory_.is_shareable == 0) return false;

  const accelerator::HostBlock whole = accelerator::take_pinned(memory_, static_cast<std::size_t>(span));
  DeviceMover fetch{Direction::pack};
  fetch.memory_ = memory_;
  fetch.add({lowest, span}, whole.get());
  fetch.finish();
  for (const auto& [rows, packed] : pieces_)
    Copier<Direction::pack>{packed}.runs(StridedPlaces{&whole[rows.start - lowest], rows.pitch}, 0,
                                         rows.count, rows.width);
  return true;
}

// Whether one allocation of a device holds all of these bytes. The allocation of the first byte becomes
// `memory_`.
bool DeviceMover::holds(const std::byte* start, Count bytes) {
  if (memory_.room_at(start) == 0)
    if (const accelerator::Memory found = accelerator::memory_at(start)) memory_ = found;
  return memory_.room_at(start) >= static_cast<std::size_t>(bytes);
}

void DeviceMover::start_piece(const Piece& piece) {
  const auto& [rows, packed] = piece;
  if (holds(rows.start, reach_of(rows))) return start_copy(rows, packed);
  for (Count row = 0; row < rows.count; ++row)
    start_run(rows.start + row * rows.pitch, rows.width, packed + row * rows.width);
}

// One copy must stay within one allocation.
void DeviceMover::start_run(std::byte* run, Count bytes, std::byte* packed) {
  for (Count done = 0; done < bytes;) {
    if (!holds(run + done, 1)) {
      if (done > 0) refuse_overrun(memory_);
      if (packed_ == Packed::on_device) return start_copy({run, bytes}, packed);
      std::memcpy(direction_ == Direction::pack ? packed : run, direction_ == Direction::pack ? run : packed,
                  static_cast<std::size_t>(bytes));
      return;
    }
    const Count part = std::min(bytes - done, static_cast<Count>(memory_.room_at(run + done)));
    start_copy({run + done, part}, packed + done);
    done += part;
  }
}

void DeviceMover::start_copy(const Rows& rows, std::byte* packed) {
  const auto width = static_cast<std::size_t>(rows.width);
  const auto count = static_cast<std::size_t>(rows.count);
  const auto pitch = count > 1 ? static_cast<std::size_t>(rows.pitch) : width;
  tessera_accelerator_copy copy{TESSERA_COPY_TO_HOST, packed, rows.start, width, count, width, pitch};
  if (direction_ == Direction::unpack)
    copy = {TESSERA_COPY_FROM_HOST, rows.start, packed, width, count, pitch, width};
  if (packed_ == Packed::on_device) copy.direction = TESSERA_COPY_ON_DEVICES;
  copies_.start(memory_, copy);
}

bool is_one_run_on_device(const Buffer& buffer, Count bytes) {
  return buffer.is_on_device() && buffer.original().is_contiguous() &&
         buffer.type->memory()->room_at(buffer.data()) >= static_cast<std::size_t>(bytes);
}

void move_on_devices(Direction direction, const Buffer& buffer, std::span<std::byte> packed) {
  DeviceMover mover{direction, DeviceMover::Packed::on_device};
  mover.add(buffer, 0, packed);
  mover.finish();
}

}  // namespace tessera
