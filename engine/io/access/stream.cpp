#include "engine/io/access/stream.hpp"

#include <algorithm>

#include "engine/objects/datatype/arithmetic.hpp"

namespace tessera::io {
namespace {

constexpr Count chunk_bytes = 256 << 10;

}  // namespace

Stream::Stream(const Buffer& memory, const DataRepresentation& representation, Direction direction)
    : memory_{memory},
      type_{*memory.type},
      type_in_file_{representation.in_file(memory.type->original())},
      size_{checked_product(memory.count, type_in_file_->size)},
      direction_{direction} {
  const auto& conversion = direction == Direction::read ? representation.from_file : representation.to_file;
  if (conversion) {
    conversion_ = &conversion;
    if (!memory.is_on_device()) return;
    copy_ = std::make_shared<const LoadedCopy>(memory);  // Also for a read, which may fill only a part.
    memory_ = copy_->buffer();
  } else if (size_ != memory.bytes()) {
    fail(MPI_ERR_CONVERSION, "\"{}\" has no conversion function, yet gives {} the size {} in files",
         representation.name, type_->describe(), type_in_file_->size);
  }
}

void Stream::begin_next_chunk() {
  const Count first = chunk_elements_.first + chunk_elements_.count;
  const Count limit = passed_ + std::min(size_ - passed_, chunk_bytes);
  const Count last = std::max(type_in_file_->whole_elements_in(limit), first + 1);
  chunk_elements_ = {first, last - first};
  chunk_range_ = {passed_, type_in_file_->bytes_of_elements(last)};
  chunk_.resize(chunk_range_.length());
}

void Stream::take(std::span<std::byte> piece) {
  if (conversion_ == nullptr)
    return pack(memory_, std::exchange(passed_, passed_ + std::ssize(piece)), piece);
  while (!piece.empty()) {
    if (passed_ == chunk_range_.end) {
      begin_next_chunk();
      (*conversion_)(memory_, chunk_elements_, chunk_.data());
    }
    const Count length = std::min(std::ssize(piece), chunk_range_.end - passed_);
    std::copy_n(chunk_.data() + (passed_ - chunk_range_.start), length, piece.data());
    piece = piece.subspan(length);
    passed_ += length;
  }
}

void Stream::put(std::span<const std::byte> piece) {
  if (conversion_ == nullptr)
    return unpack(memory_, std::exchange(passed_, passed_ + std::ssize(piece)), piece);
  while (!piece.empty()) {
    if (passed_ == chunk_range_.end) begin_next_chunk();
    const Count length = std::min(std::ssize(piece), chunk_range_.end - passed_);
    std::copy_n(piece.data(), length, chunk_.data() + (passed_ - chunk_range_.start));
    piece = piece.subspan(length);
    passed_ += length;
    if (passed_ == chunk_range_.end) (*conversion_)(memory_, chunk_elements_, chunk_.data());
  }
}

void Stream::finish() {
  convert_last_elements();
  if (copy_ && direction_ == Direction::read) copy_->store();
}

// The file may have ended within a chunk, and even within an element.
void Stream::convert_last_elements() {
  if (conversion_ == nullptr || passed_ == chunk_range_.end) return;
  const Count count = type_in_file_->whole_elements_in(passed_) - chunk_elements_.first;
  if (count > 0) (*conversion_)(memory_, {chunk_elements_.first, count}, chunk_.data());
}

Count Stream::bytes_in_memory(Count passed) const {
  return conversion_ == nullptr ? passed : type_->bytes_of_elements(type_in_file_->whole_elements_in(passed));
}

}  // namespace tessera::io
