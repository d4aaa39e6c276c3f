// A port is a TCP socket that listens. Both ends prove that they know its secret before anything else is
// said.
#pragma once

#include <chrono>
#include <functional>
#include <list>
#include <memory>

#include "core/os/descriptor.hpp"
#include "engine/dynamic/line.hpp"
#include "engine/dynamic/port_name.hpp"

namespace tessera {

// All of this throws MPI_ERR_PORT.
class Port {
 public:
  Port();
  ~Port();
  Port(const Port&) = delete;
  Port& operator=(const Port&) = delete;

  const PortName& name() const { return name_; }

  // Waits for a client. `check` is called now and then, and may throw to end the wait.
  Line accept(const std::function<void()>& check);

  // Ends the `accept` of another thread too.
  void close();

 private:
  struct Visitor;

  void admit();
  Descriptor take_proven_visitor();

  PortName name_;
  Descriptor socket_;
  std::list<Visitor> visitors_;
};

// Waits until the port's owner accepts, but no longer than `patience`. `check` may throw to give up.
Line dial(const PortName& port, std::chrono::milliseconds patience, const std::function<void()>& check);

}  // namespace tessera
