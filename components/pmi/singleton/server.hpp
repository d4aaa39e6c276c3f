// The mpiexec that a singleton starts when it first spawns or publishes a name. launch.h has the protocol.
#pragma once

#include <atomic>
#include <string>
#include <thread>

#include "../shared/requests.hpp"

namespace tessera::singleton {

class Server {
 public:
  bool is_running() const { return lifeline_ >= 0; }
  // Does nothing if it runs. Throws a std::runtime_error that says why it cannot start.
  void start(const std::string& mpiexec, int universe_size);
  // Waits until the children have ended, and all their output is written.
  void leave();

  native::Requests requests;

 private:
  void watch() const;

  int lifeline_ = -1;  // The socket by which each side notices the other's end.
  std::thread watcher_;
  std::atomic<bool> leaving_ = false;
};

}  // namespace tessera::singleton
