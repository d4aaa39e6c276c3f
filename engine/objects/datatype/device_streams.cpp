#include "engine/objects/datatype/device_streams.hpp"

#include <algorithm>

#include "core/mca/parameters.hpp"

namespace tessera {
namespace {

const Param<Bytes> chunk_bytes{"mpi_device_chunk",
                               256_KiB,
                               "Data passes between a device and the host in pieces of this size",
                               {.minimum = 1_KiB, .maximum = 1_GiB}};

// The first chunk is the longest, so a block fits all that follow.
void begin_chunk(DeviceChunk& chunk, const Buffer& buffer, Count bytes_left) {
  const std::size_t bytes = std::min<std::size_t>(bytes_left, chunk_bytes);
  if (!chunk.block) chunk.block = accelerator::take_pinned(*buffer.type->memory(), bytes);
  chunk.rest = {chunk.block.get(), bytes};
}

template <class Take>
void read_all(const Buffer& from, Count offset, Count bytes, Take take) {
  DeviceReader reader{from, offset, bytes};
  for (Count done = 0; done < bytes;) {
    const std::span<const std::byte> piece = reader.front();
    take(done, piece);
    reader.pop(std::ssize(piece));
    done += std::ssize(piece);
  }
}

}  // namespace

DeviceReader::DeviceReader(const Buffer& buffer, Count offset, Count bytes)
    : buffer_{buffer}, next_{offset}, end_{offset + bytes} {
  for (DeviceChunk& chunk : chunks_) fetch_into(chunk);
}

void DeviceReader::fetch_into(DeviceChunk& chunk) {
  if (next_ == end_) return;
  begin_chunk(chunk, buffer_, end_ - next_);
  chunk.mover.add(buffer_, std::exchange(next_, next_ + std::ssize(chunk.rest)), chunk.rest);
  chunk.mover.start();
}

std::span<const std::byte> DeviceReader::front() {
  if (chunks_[current_].rest.empty()) fetch_into(chunks_[std::exchange(current_, 1 - current_)]);
  chunks_[current_].mover.finish();
  return chunks_[current_].rest;
}

void DeviceReader::pop(Count bytes) { chunks_[current_].rest = chunks_[current_].rest.subspan(bytes); }

std::span<std::byte> DeviceWriter::room() {
  DeviceChunk& chunk = chunks_[current_];
  if (chunk.rest.empty()) {
    chunk.mover.finish();
    begin_chunk(chunk, buffer_, end_ - next_);
  }
  return chunk.rest;
}

void DeviceWriter::push(Count bytes) {
  DeviceChunk& chunk = chunks_[current_];
  chunk.rest = chunk.rest.subspan(bytes);
  if (!chunk.rest.empty()) return;
  const std::span filled{chunk.block.get(), chunk.rest.data()};
  chunk.mover.add(buffer_, std::exchange(next_, next_ + std::ssize(filled)), filled);
  chunk.mover.start();
  current_ = 1 - current_;
  if (next_ < end_) return;
  for (DeviceChunk& each : chunks_) each.mover.finish();
}

void DeviceWriter::write(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const std::span<std::byte> place = room();
    const std::size_t length = std::min(place.size(), bytes.size());
    std::memcpy(place.data(), bytes.data(), length);
    push(static_cast<Count>(length));
    bytes = bytes.subspan(length);
  }
}

void pack_from_device(const Buffer& from, Count offset, std::span<std::byte> packed) {
  read_all(from, offset, std::ssize(packed),
           [&](Count done, std::span<const std::byte> piece) { std::ranges::copy(piece, &packed[done]); });
}

void unpack_to_device(const Buffer& to, Count offset, std::span<const std::byte> packed) {
  DeviceWriter{to, offset, std::ssize(packed)}.write(packed);
}

void copy_with_device(const Buffer& from, const Buffer& to, Count bytes) {
  const auto length = static_cast<std::size_t>(bytes);
  if (is_one_run_on_device(from, bytes) && to.is_on_device())
    return move_on_devices(Direction::unpack, to, {from.data(), length});
  if (is_one_run_on_device(to, bytes) && from.is_on_device())
    return move_on_devices(Direction::pack, from, {to.data(), length});
  if (!to.is_on_device())
    return read_all(from, 0, bytes,
                    [&](Count done, std::span<const std::byte> piece) { unpack(to, done, piece); });
  DeviceWriter writer{to, 0, bytes};
  for (Count done = 0; done < bytes;) {
    const std::span<std::byte> room = writer.room();
    pack(from, done, room);
    writer.push(std::ssize(room));
    done += std::ssize(room);
  }
}

}  // namespace tessera
