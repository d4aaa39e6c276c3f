// Has the driver copy runs of a device's memory to or from their packed form, in as few copies as it can.
#pragma once

#include <vector>

#include "engine/objects/datatype/buffer.hpp"
#include "engine/objects/datatype/movers.hpp"
#include "frameworks/accelerator/copies.hpp"

namespace tessera {

// `count` runs of one width, `pitch` bytes apart.
struct Rows {
  std::byte* start;
  Count width;
  Count count = 1;
  Count pitch = 0;
};

// Runs that turn out to be in host memory are moved too. All but the destructor throw if the driver fails.
class DeviceMover {
 public:
  enum class Packed { on_host, on_device };

  explicit DeviceMover(Direction direction, Packed packed = Packed::on_host)
      : direction_{direction}, packed_{packed} {}

  // As `pack` and `unpack`, for a buffer on a device.
  void add(const Buffer& buffer, Count offset, std::span<std::byte> packed);
  void add(const Rows& rows, std::byte* packed);

  void start();   // Starts all that has been added.
  void finish();  // The same, and waits until the data is in place.

 private:
  struct Piece {
    Rows rows;
    std::byte* packed;
  };

  bool extends_last(const Rows& rows, const std::byte* packed);
  bool pack_whole_span();
  bool holds(const std::byte* start, Count bytes);
  void start_piece(const Piece& piece);
  void start_run(std::byte* run, Count bytes, std::byte* packed);
  void start_copy(const Rows& rows, std::byte* packed);

  Direction direction_;
  Packed packed_;
  std::vector<Piece> pieces_;
  accelerator::Memory memory_{};  // The allocation of the latest run.
  accelerator::Copies copies_;
};

// Whether the first bytes of a buffer are one run within one allocation of a device.
bool is_one_run_on_device(const Buffer& buffer, Count bytes);
// Packs or unpacks the first bytes of a buffer, where `packed` is on a device too, and waits for the copy.
void move_on_devices(Direction direction, const Buffer& buffer, std::span<std::byte> packed);

}  // namespace tessera
