#include "tools/mpiexec/daemon.hpp"

#include <termios.h>

#include "tools/mpiexec/station.hpp"

namespace tessera::launcher {
namespace {

// srun, or "ssh -tt", may have put a terminal there, which would alter the bytes.
Descriptor as_channel(int descriptor) {
  if (termios settings{}; ::tcgetattr(descriptor, &settings) == 0) {
    ::cfmakeraw(&settings);
    ::tcsetattr(descriptor, TCSANOW, &settings);
  }
  return Descriptor(descriptor);
}

void take_signals(const Signals& signals, Station& station, Tree& tree) {
  while (const auto event = signals.next()) {
    const int signal = static_cast<int>(event->ssi_signo);
    if (signal == SIGCHLD)
      station.on_child_signal(static_cast<pid_t>(event->ssi_pid));
    else if (signal == Signals::orphaned())
      station.abandon();
    else if (Signals::asks_to_end(signal))
      tree.send(root, Refused{status::after_signal(signal),
                              fmt::format("the daemon got {}; ending the job.", signal_name(signal))});
    else if (signal != SIGQUIT)
      station.signal_all(signal);
  }
}

}  // namespace

int serve_as_daemon(const Signals& signals, const Inheritance& inheritance) {
  Tree tree(inheritance);
  tree.hang_from(Link(Link::Towards::parent, as_channel(STDIN_FILENO), as_channel(STDOUT_FILENO)));
  Descriptor no_input;
  Station station(tree, inheritance, no_input);

  // After the farewell it is the parent that hangs up, so nothing is lost on the way to it.
  for (Time next_tick = Clock::now() + tick_interval; !tree.is_orphaned();) {
    tree.flush();
    std::vector<pollfd> interests{{signals.descriptor(), POLLIN, 0}};
    tree.add_interests(interests);
    const Time wake_at = std::min(next_tick, station.add_interests(interests));
    poll_until(tree.has_letters() ? Clock::now() : wake_at, interests);

    if (interests.front().revents != 0) take_signals(signals, station, tree);
    tree.receive();
    while (std::optional<Letter> letter = tree.next()) station.take(letter->message);
    station.work();
    if (passed(next_tick)) {
      next_tick = Clock::now() + tick_interval;
      tree.tick();
      station.tick();
    }
  }
  if (!station.is_finished()) station.abandon();
  return 0;
}

}  // namespace tessera::launcher
