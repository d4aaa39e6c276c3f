#include "tools/mpiexec/input.hpp"

#include <algorithm>
#include <cerrno>

#include "tools/mpiexec/pipe.hpp"

namespace tessera::launcher {
namespace {

// What is typed then belongs to the shell.
bool in_background() {
  const pid_t foreground = ::tcgetpgrp(STDIN_FILENO);
  return foreground > 0 && foreground != ::getpgrp();
}

}  // namespace

Descriptor Feed::add_reader() {
  Pipe pipe("standard input");
  ::fcntl(pipe.writer.get(), F_SETFL, O_NONBLOCK);
  readers_.push_back({std::move(pipe.writer)});
  return std::move(pipe.reader);
}

void Feed::offer(std::string piece) {
  if (piece.empty()) readers_.clear();
  piece_ = std::move(piece);
  for (Reader& reader : readers_) reader.sent = 0;
}

bool Feed::all_sent() const {
  return std::all_of(readers_.begin(), readers_.end(),
                     [&](const Reader& reader) { return reader.sent == piece_.size(); });
}

void Feed::add_interests(std::vector<pollfd>& interests) const {
  for (const Reader& reader : readers_)
    if (reader.sent < piece_.size()) interests.push_back({reader.pipe.get(), POLLOUT, 0});
}

void Feed::pump() {
  for (Reader& reader : readers_) {
    if (reader.sent == piece_.size()) continue;
    const ssize_t written =
        ::write(reader.pipe.get(), piece_.data() + reader.sent, piece_.size() - reader.sent);
    if (written > 0) reader.sent += written;
    if (written < 0 && errno != EAGAIN) reader.pipe.close();
  }
  std::erase_if(readers_, [](const Reader& reader) { return !reader.pipe; });
}

std::optional<std::string> read_piece(int descriptor) {
  pollfd source{descriptor, POLLIN, 0};
  if (::poll(&source, 1, 0) != 1) return std::nullopt;
  std::string piece(std::size_t{256} << 10, '\0');
  const ssize_t bytes = ::read(descriptor, piece.data(), piece.size());
  if (bytes < 0 && errno == EAGAIN) return std::nullopt;
  piece.resize(std::max<ssize_t>(bytes, 0));
  return piece;
}

Descriptor Keyboard::connect() {
  if (::isatty(STDIN_FILENO)) return feed_.add_reader();
  Descriptor copy(::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0));
  if (!copy) cannot("pass on standard input");
  return copy;
}

int Keyboard::add_interests(std::vector<pollfd>& interests) const {
  constexpr int look_again_milliseconds = 200;  // No signal tells a running job that it was brought forward.
  feed_.add_interests(interests);
  if (!wants_more()) return -1;
  if (in_background()) return look_again_milliseconds;
  interests.push_back({STDIN_FILENO, POLLIN, 0});
  return -1;
}

void Keyboard::pump() {
  if (wants_more() && !in_background()) {
    // The read also fails if the job has been sent to the background just now.
    if (auto piece = read_piece(STDIN_FILENO); piece && !(piece->empty() && in_background()))
      feed_.offer(std::move(*piece));
  }
  feed_.pump();
}

}  // namespace tessera::launcher
