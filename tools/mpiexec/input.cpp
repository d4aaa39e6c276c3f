#include "tools/mpiexec/input.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>

#include "tools/mpiexec/options.hpp"

namespace tessera::launcher {
namespace {

// What is typed then belongs to the shell.
bool in_background() {
  const pid_t foreground = ::tcgetpgrp(STDIN_FILENO);
  return foreground > 0 && foreground != ::getpgrp();
}

}  // namespace

Input::Input(int input_rank, int ranks) : ranks_ends_(ranks) {
  if (input_rank >= 0 && !::isatty(STDIN_FILENO)) {
    ranks_ends_[input_rank] = Descriptor(::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0));
    if (!ranks_ends_[input_rank]) cannot("pass on standard input");
    return;
  }
  for (int rank = 0; rank < ranks; ++rank) {
    if (rank != input_rank && input_rank != Options::all_ranks) continue;
    int ends[2];
    if (::pipe2(ends, O_CLOEXEC) != 0) cannot("make a pipe for standard input");
    ::fcntl(ends[1], F_SETFL, O_NONBLOCK);
    ranks_ends_[rank] = Descriptor(ends[0]);
    readers_.push_back({Descriptor(ends[1])});
  }
}

bool Input::all_sent() const {
  return std::all_of(readers_.begin(), readers_.end(),
                     [&](const Reader& reader) { return reader.sent == piece_.size(); });
}

int Input::add_interests(std::vector<pollfd>& interests) const {
  constexpr int look_again_milliseconds = 200;  // No signal tells a running job that it was brought forward.
  for (const Reader& reader : readers_)
    if (reader.sent < piece_.size()) interests.push_back({reader.pipe.get(), POLLOUT, 0});
  if (readers_.empty() || !all_sent()) return -1;
  if (in_background()) return look_again_milliseconds;
  interests.push_back({STDIN_FILENO, POLLIN, 0});
  return -1;
}

void Input::pump() {
  pollfd source{STDIN_FILENO, POLLIN, 0};
  if (!readers_.empty() && all_sent() && !in_background() && ::poll(&source, 1, 0) == 1) {
    piece_.resize(std::size_t{64} << 10);
    const ssize_t bytes = ::read(STDIN_FILENO, piece_.data(), piece_.size());
    if (bytes == 0 || (bytes < 0 && errno != EAGAIN && !in_background())) stop_relaying();
    piece_.resize(std::max<ssize_t>(bytes, 0));
    for (Reader& reader : readers_) reader.sent = 0;
  }

  for (Reader& reader : readers_) {
    if (reader.sent == piece_.size()) continue;
    const ssize_t written =
        ::write(reader.pipe.get(), piece_.data() + reader.sent, piece_.size() - reader.sent);
    if (written > 0) reader.sent += written;
    if (written < 0 && errno != EAGAIN) reader.pipe.close();
  }
  std::erase_if(readers_, [](const Reader& reader) { return !reader.pipe; });
}

}  // namespace tessera::launcher
