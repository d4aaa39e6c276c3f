// Opening and closing, which succeed on all ranks or on none.
#pragma once

#include <functional>

#include "engine/io/file/file.hpp"

namespace tessera::io {

struct Opening {
  std::string_view name;
  int mode;
  KeyValues hints;
};

// What `arguments` throws fails the call on all ranks.
Ref<File> open_file(Communicator& communicator, const std::function<Opening()>& arguments);

// If agree_to_close throws, the file stays open. After close_file it is closed, even if that throws.
void agree_to_close(File& file);
void close_file(File& file);

}  // namespace tessera::io
