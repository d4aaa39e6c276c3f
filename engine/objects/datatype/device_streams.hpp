// The packed form of a buffer on a device, as a stream. It passes through two chunks of pinned memory, so the
// device copies one while the CPU works on the other. All of this throws if the driver fails.
#pragma once

#include "engine/objects/datatype/device_mover.hpp"
#include "frameworks/accelerator/pinned_pool.hpp"

namespace tessera {

struct DeviceChunk {
  accelerator::HostBlock block{};
  std::span<std::byte> rest{};  // What has yet to be read, or to be filled.
  DeviceMover mover;            // It comes last, so that it has waited before the block is given back.
};

class DeviceReader {
 public:
  DeviceReader(const Buffer& buffer, Count offset, Count bytes);

  // Some of the next bytes, once they have come. There must be some left.
  std::span<const std::byte> front();
  void pop(Count bytes);

 private:
  void fetch_into(DeviceChunk& chunk);

  Buffer buffer_;
  Count next_;  // The first byte that has not been asked for.
  Count end_;
  DeviceChunk chunks_[2]{{.mover = DeviceMover{Direction::pack}}, {.mover = DeviceMover{Direction::pack}}};
  int current_ = 0;
};

// The data is on the device when the last byte has been pushed.
class DeviceWriter {
 public:
  DeviceWriter(const Buffer& buffer, Count offset, Count bytes)
      : buffer_{buffer}, next_{offset}, end_{offset + bytes} {}

  // Where some of the next bytes go. There must be some left.
  std::span<std::byte> room();
  void push(Count bytes);

  void write(std::span<const std::byte> bytes);

 private:
  Buffer buffer_;
  Count next_;  // The first byte of the current chunk.
  Count end_;
  DeviceChunk chunks_[2]{{.mover = DeviceMover{Direction::unpack}},
                         {.mover = DeviceMover{Direction::unpack}}};
  int current_ = 0;
};

// What `pack`, `unpack` and `copy` do with a buffer on a device.
void pack_from_device(const Buffer& from, Count offset, std::span<std::byte> packed);
void unpack_to_device(const Buffer& to, Count offset, std::span<const std::byte> packed);
void copy_with_device(const Buffer& from, const Buffer& to, Count bytes);

}  // namespace tessera
