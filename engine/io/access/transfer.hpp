// One rank's read or write, once its place in the file is settled.
#pragma once

#include <functional>
#include <memory>

#include "engine/io/access/stream.hpp"
#include "engine/io/file/file.hpp"

namespace tessera::io {

struct Transfer {
  Direction direction;
  std::shared_ptr<const View> view;
  Stream stream;
  Range positions{};

  bool is_read() const { return direction == Direction::read; }
};

// Copying this many bytes takes about as long as one more read from the page cache.
inline constexpr Count bytes_per_read_call = 4096;

// Does the transfer independently, and returns the bytes of the file that it moved.
Count transfer_alone(const File& file, Transfer& transfer);
// The same, as a function to be called later and without the library's lock.
std::function<Count()> mover_for(const File& file, Transfer& transfer);

}  // namespace tessera::io
