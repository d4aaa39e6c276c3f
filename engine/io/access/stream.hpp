// A user's buffer as the bytes that a file holds for it. They pass in order, in pieces of any length, and are
// converted a bounded chunk at a time.
#pragma once

#include <vector>

#include "engine/io/file/representation.hpp"
#include "engine/io/system/system_file.hpp"
#include "engine/objects/datatype/host_copy.hpp"

namespace tessera::io {

class Stream {
 public:
  Stream(const Buffer& memory, const DataRepresentation& representation, Direction direction);

  Count size() const { return size_; }
  bool is_converted() const { return conversion_ != nullptr; }

  // Where the bytes lie, if memory has them just as the file does; `take` and `put` are then not needed.
  std::byte* in_place() const {
    return conversion_ == nullptr && memory_.is_contiguous() ? memory_.data() : nullptr;
  }

  // These may call the user, so the caller gives up the lock. `finish` follows the last `put`.
  void take(std::span<std::byte> piece);
  void put(std::span<const std::byte> piece);
  void finish();

  // What a status reports once that many bytes have passed.
  Count bytes_in_memory(Count passed) const;

 private:
  void begin_next_chunk();
  void convert_last_elements();

  Buffer memory_;
  Ref<const Datatype> type_;
  Ref<const Datatype> type_in_file_;
  const DataRepresentation::Conversion* conversion_ = nullptr;
  std::shared_ptr<const HostCopy> copy_;  // What a conversion works on, if the buffer is on a device.
  Count size_;
  Count passed_ = 0;
  Direction direction_;

  Range chunk_range_;
  Elements chunk_elements_{0, 0};
  std::vector<std::byte> chunk_;
};

}  // namespace tessera::io
