#include "tools/mpiexec/node/daemon.hpp"

#include <termios.h>

#include "tools/mpiexec/node/node_agent.hpp"

namespace tessera::launcher {
namespace {

// Under srun or "ssh -tt" the descriptor may be a terminal, which alters bytes unless it is raw.
Descriptor as_channel(int descriptor) {
  if (termios settings{}; ::tcgetattr(descriptor, &settings) == 0) {
    ::cfmakeraw(&settings);
    ::tcsetattr(descriptor, TCSANOW, &settings);
  }
  return Descriptor(descriptor);
}

void take_signals(const Signals& signals, NodeAgent& agent, Tree& tree) {
  while (const auto event = signals.next()) {
    const int signal = static_cast<int>(event->ssi_signo);
    if (signal == SIGCHLD)
      agent.on_child_signal(static_cast<pid_t>(event->ssi_pid));
    else if (signal == Signals::orphaned())
      agent.abandon();
    else if (Signals::asks_to_end(signal))
      tree.send(root, Refused{status::after_signal(signal),
                              fmt::format("the daemon got {}; ending the job.", signal_name(signal))});
    else if (signal != SIGQUIT)
      agent.signal_all(signal);
  }
}

}  // namespace

int serve_as_daemon(const Signals& signals, const Inheritance& inheritance) {
  Tree tree(inheritance);
  tree.set_parent(Link(Link::Towards::parent, as_channel(STDIN_FILENO), as_channel(STDOUT_FILENO)));
  Descriptor no_input;
  NodeAgent agent(tree, inheritance, no_input);
  EventLoop loop;

  // After DaemonDone the daemon waits for its parent to close the link, so that no output is lost in transit.
  for (Time next_tick = Clock::now() + tick_interval; !tree.is_orphaned();) {
    tree.flush();
    loop.wake_on(signals.descriptor());
    loop.wake_at(next_tick);
    tree.watch(loop);
    agent.watch(loop);
    loop.wait();

    if (loop.is_ready(signals.descriptor())) take_signals(signals, agent, tree);
    tree.receive();
    while (std::optional<RoutedMessage> routed = tree.next()) agent.take(routed->message);
    agent.work();
    if (passed(next_tick)) {
      next_tick = Clock::now() + tick_interval;
      tree.tick();
      agent.tick();
    }
  }
  if (!agent.is_finished()) agent.abandon();
  return 0;
}

}  // namespace tessera::launcher
