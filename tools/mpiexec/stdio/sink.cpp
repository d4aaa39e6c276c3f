#include "tools/mpiexec/stdio/sink.hpp"

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>

namespace tessera::launcher {
namespace {

int readiness(int descriptor) {
  pollfd question{descriptor, POLLOUT, 0};
  return ::poll(&question, 1, 0) == 1 ? question.revents : 0;
}

}  // namespace

Sink::Sink(int descriptor) : descriptor_(descriptor), terminal_(::isatty(descriptor) == 1) {
  struct stat status {};
  if (::fstat(descriptor, &status) == 0)
    may_block_ = terminal_ || S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode);
}

void Sink::append(std::string_view text) {
  if (error_ == 0) queue_ += text;
}

// O_NONBLOCK would also affect the shell that shares the descriptor, but a pipe that polls as writable takes
// PIPE_BUF bytes at once. Ending at a newline keeps lines whole if other programs write to the same pipe.
std::string_view Sink::next_piece() const {
  const std::string_view rest = std::string_view(queue_).substr(sent_);
  if (!may_block_ || rest.size() <= PIPE_BUF) return rest;
  const std::size_t newline = rest.substr(0, PIPE_BUF).rfind('\n');
  return rest.substr(0, newline == std::string_view::npos ? PIPE_BUF : newline + 1);
}

void Sink::flush() {
  while (!empty() && (!may_block_ || readiness(descriptor_) != 0)) {
    const std::string_view piece = next_piece();
    const ssize_t written = ::write(descriptor_, piece.data(), piece.size());
    if (written < 0 && (errno == EAGAIN || errno == EINTR)) break;
    if (written < 0) error_ = errno;
    sent_ = written < 0 ? queue_.size() : sent_ + written;
  }
  if (sent_ >= queue_.size() / 2) {
    queue_.erase(0, sent_);
    sent_ = 0;
  }
}

bool Sink::has_lost_its_reader() const { return !terminal_ && (readiness(descriptor_) & POLLERR) != 0; }

}  // namespace tessera::launcher
