// The singleton for which this mpiexec is a server, at the other end of its standard input; see launch.h.
#pragma once

#include <sys/types.h>

#include "tools/mpiexec/request_socket.hpp"
#include "tools/mpiexec/tree.hpp"

namespace tessera::launcher {

class Patron {
 public:
  enum class State { running, leaving, gone };

  explicit Patron(Tree& tree);

  State state() const { return state_; }
  void reply(const Answer& answer) { socket_.reply(answer); }
  void order_exit(int status) const;

  void add_interests(std::vector<pollfd>& interests) const;
  void pump();
  void tick();

 private:
  Tree& tree_;
  tessera_launch_header header_;
  RequestSocket socket_;
  pid_t pid_ = 0;
  State state_ = State::running;
  std::string parts_;  // The start of its next request.
};

}  // namespace tessera::launcher
