// An instance is one user of the library's infrastructure: a session, or the world model. The first to open
// sets it up, and the last to close takes it down, any number of times.
#pragma once

#include <cstdint>

namespace tessera {

class Instance {
 public:
  // `concurrent`: threads may call MPI at the same time while this is open.
  explicit Instance(bool concurrent);
  ~Instance();
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;

 private:
  bool concurrent_;
};

// Once this is true, parameters are in use and can no longer change.
bool start_up_has_begun();

// Waits for what a closing session, or the world model, still has to send.
void finish_sends(std::uint32_t session);

}  // namespace tessera
