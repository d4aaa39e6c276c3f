#include "tools/mpiexec/branch.hpp"

#include <fcntl.h>
#include <sys/wait.h>

#include <cerrno>

#include "tools/mpiexec/executable.hpp"
#include "tools/mpiexec/pipe.hpp"
#include "tools/mpiexec/signals.hpp"

namespace tessera::launcher {

Branch::Branch(const Words& command, const Welcome& welcome, const Inheritance& inheritance)
    : node_(welcome.node), patience_seconds_(welcome.patience_seconds), program_(command.at(0)) {
  Program program;
  program.command = command;
  Pipe down("a daemon");
  Pipe up("a daemon");
  Pipe errors("a daemon");
  pid_ = spawn({.executable = prepare_executable(program, {}, {}),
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
  send({.to = node_, .message = welcome});
}

void Branch::receive(std::vector<Letter>& letters) try {
  read_complaints();
  const std::size_t before = letters.size();
  while (link_->receive(letters) && wait_status_) continue;
  if (wait_status_) link_->close();  // A process that the command left behind may hold the pipe open.
  if (letters.size() > before && std::holds_alternative<Farewell>(letters.back().message)) {
    letters.pop_back();
    ended_well_ = true;
  }
} catch (const Garbled& garbled) {
  cut(garbled.what());
}

void Branch::read_complaints() {
  constexpr std::size_t most_kept = 2048;
  static char buffer[64 * 1024];
  if (!errors_) return;
  const ssize_t bytes = ::read(errors_.get(), buffer, sizeof buffer);
  if (bytes == 0 || (bytes < 0 && errno != EAGAIN)) errors_.close();
  if (bytes > 0) complaints_.append(buffer, bytes);
  if (complaints_.size() > most_kept) complaints_.erase(0, complaints_.size() - most_kept);
}

void Branch::add_interests(std::vector<pollfd>& interests) const {
  link_->add_interests(interests);
  if (errors_) interests.push_back({errors_.get(), POLLIN, 0});
}

void Branch::tick() {
  link_->tick();
  if (!link_->is_open())
    --ticks_to_exit_;
  else if (link_->silent_seconds() >= patience_seconds_)
    cut(fmt::format("no answer for {} s (the parameter plm_timeout)", patience_seconds_));
}

void Branch::on_status(pid_t pid, int wait_status) {
  if (pid == pid_ && !WIFSTOPPED(wait_status)) wait_status_ = wait_status;
}

void Branch::give_up_connecting() {
  if (link_->has_answered() || !link_->is_open()) return;
  cut("");
  ended_well_ = true;
}

void Branch::cut(std::string reason) {
  reason_ = std::move(reason);
  link_->close();
  if (!wait_status_) ::kill(-pid_, SIGTERM);  // If it stays, it goes with the stragglers.
}

std::optional<Lost> Branch::loss() const {
  if (ended_well_) return std::nullopt;
  std::string reason = reason_;
  if (reason.empty())
    reason = !wait_status_ ? fmt::format("{} closed the connection", program_)
             : WIFSIGNALED(*wait_status_)
                 ? fmt::format("{} was killed by {}", program_, signal_name(WTERMSIG(*wait_status_)))
                 : fmt::format("{} exited with status {}", program_, WEXITSTATUS(*wait_status_));
  reason += '.';
  for (const std::string& line : split(fmt::format("{}\n{}", link_->noise(), complaints_), "\r\n"))
    reason += "\n  " + printable(line);
  if (!link_->has_answered() && wait_status_ && WIFEXITED(*wait_status_) &&
      WEXITSTATUS(*wait_status_) == status::not_found)
    reason += "\n  Install Tessera at the same path on every host, or name the other path with --prefix.";
  return Lost{node_, link_->has_answered(), reason};
}

}  // namespace tessera::launcher
