// Making and freeing windows. If one rank cannot, all fail.
#pragma once

#include <functional>

#include "engine/rma/window.hpp"

namespace tessera::rma {

// One rank's arguments for a new window.
struct WindowArguments {
  void* base = nullptr;  // Only for MPI_Win_create.
  Count size = 0;
  Count unit = 1;
  Count alignment = 1;
  KeyValues hints{};
};

// `checked_arguments` may throw for a bad argument, and the call then fails on all ranks.
Ref<Window> create_window(Communicator& parent, Flavour flavour,
                          const std::function<WindowArguments()>& checked_arguments);

// Deletes the attributes, and waits for the other ranks.
void close(Window& window);

struct SharedPart {
  std::byte* memory = nullptr;  // Null, with no size, if this process cannot reach it.
  Count size = 0;
  Count unit = 1;
};

// `rank` may be MPI_PROC_NULL, for the first part that is not empty.
SharedPart shared_part(Window& window, Rank rank);

}  // namespace tessera::rma
