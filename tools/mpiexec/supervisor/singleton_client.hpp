// A singleton that has started this mpiexec as its server, in order to spawn or publish names. mpiexec's
// standard input is a socket that leads to it; see launch.h.
#pragma once

#include <sys/types.h>

#include "tools/mpiexec/node/request_socket.hpp"
#include "tools/mpiexec/tree/tree.hpp"

namespace tessera::launcher {

class SingletonClient {
 public:
  enum class State { running, leaving, gone };

  explicit SingletonClient(Tree& tree);

  State state() const { return state_; }
  void reply(const Answer& answer) { socket_.reply(answer); }
  void order_exit(int status) const;

  void watch(EventLoop& loop) const;
  void pump();
  void tick();

 private:
  Tree& tree_;
  tessera_launch_header header_;
  RequestSocket socket_;
  pid_t pid_ = 0;
  State state_ = State::running;
};

}  // namespace tessera::launcher
