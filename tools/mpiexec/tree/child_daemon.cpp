#include "tools/mpiexec/tree/child_daemon.hpp"

#include <fcntl.h>
#include <sys/wait.h>

#include <cerrno>

#include "tools/mpiexec/base/pipe.hpp"
#include "tools/mpiexec/process/signals.hpp"

namespace tessera::launcher {

ChildDaemon::ChildDaemon(const Words& command, const DaemonSetup& setup, const Inheritance& inheritance)
    : node_(setup.node), timeout_seconds_(setup.timeout_seconds), program_(command.at(0)) {
  Program program;
  program.command = command;
  Pipe down("a daemon");
  Pipe up("a daemon");
  Pipe errors("a daemon");
  pid_ = start_process({.executable = prepare_executable(program, {}, {}),
                        .more_environment = {},
                        .mask = {},
                        .inheritance = inheritance,
                        .input = down.reader.get(),
                        .output = up.writer.get(),
                        .errors = errors.writer.get(),
                        .leads_to_daemon = true});
  errors_ = std::move(errors.reader);
  ::fcntl(errors_.get(), F_SETFL, O_NONBLOCK);
  link_.emplace(Link::Towards::child, std::move(up.reader), std::move(down.writer));
  send({.to = node_, .message = setup});
}

void ChildDaemon::receive(std::vector<RoutedMessage>& messages) try {
  read_errors();
  const std::size_t before = messages.size();
  while (link_->receive(messages) && wait_status_) continue;
  if (wait_status_) link_->close();  // A process that the command left behind may hold the pipe open.
  if (messages.size() > before && std::holds_alternative<DaemonDone>(messages.back().message)) {
    messages.pop_back();
    ended_well_ = true;
  }
} catch (const ProtocolError& error) {
  disconnect(error.what());
}

void ChildDaemon::read_errors() {
  constexpr std::size_t most_kept = 2048;
  static char buffer[64 * 1024];
  if (!errors_) return;
  const ssize_t bytes = ::read(errors_.get(), buffer, sizeof buffer);
  if (bytes == 0 || (bytes < 0 && errno != EAGAIN)) errors_.close();
  if (bytes > 0) error_text_.append(buffer, bytes);
  if (error_text_.size() > most_kept) error_text_.erase(0, error_text_.size() - most_kept);
}

void ChildDaemon::watch(EventLoop& loop) const {
  link_->watch(loop);
  if (errors_) loop.wake_on(errors_.get());
}

void ChildDaemon::tick() {
  link_->tick();
  if (!link_->is_open())
    --ticks_to_exit_;
  else if (link_->silent_seconds() >= timeout_seconds_)
    disconnect(fmt::format("no answer for {} s (the parameter plm_timeout)", timeout_seconds_));
}

void ChildDaemon::on_status(pid_t pid, int wait_status) {
  if (pid == pid_ && !WIFSTOPPED(wait_status)) wait_status_ = wait_status;
}

void ChildDaemon::give_up_connecting() {
  if (link_->has_answered() || !link_->is_open()) return;
  disconnect("");
  ended_well_ = true;
}

void ChildDaemon::disconnect(std::string reason) {
  reason_ = std::move(reason);
  link_->close();
  if (!wait_status_) ::kill(-pid_, SIGTERM);  // If it survives, kill_descendants() ends it later.
}

std::optional<DaemonLost> ChildDaemon::loss() const {
  if (ended_well_) return std::nullopt;
  std::string reason = reason_;
  if (reason.empty())
    reason = !wait_status_ ? fmt::format("{} closed the connection", program_)
             : WIFSIGNALED(*wait_status_)
                 ? fmt::format("{} was killed by {}", program_, signal_name(WTERMSIG(*wait_status_)))
                 : fmt::format("{} exited with status {}", program_, WEXITSTATUS(*wait_status_));
  reason += '.';
  for (const std::string& line : words_of(fmt::format("{}\n{}", link_->noise(), error_text_), "\r\n"))
    reason += "\n  " + printable(line);
  if (!link_->has_answered() && wait_status_ && WIFEXITED(*wait_status_) &&
      WEXITSTATUS(*wait_status_) == status::not_found)
    reason += "\n  Install Tessera at the same path on every host, or name the other path with --prefix.";
  return DaemonLost{node_, link_->has_answered(), reason};
}

}  // namespace tessera::launcher
