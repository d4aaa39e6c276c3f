#include "tools/mpiexec/stdio/input.hpp"

#include <algorithm>
#include <cerrno>
#include <tessera/assert.hpp>

#include "tools/mpiexec/base/pipe.hpp"

namespace tessera::launcher {
namespace {

// While the job is in the background, typed input belongs to the shell.
bool in_background() {
  const pid_t foreground = ::tcgetpgrp(STDIN_FILENO);
  return foreground > 0 && foreground != ::getpgrp();
}

}  // namespace

Descriptor InputPipes::add_reader() {
  Pipe pipe("standard input");
  ::fcntl(pipe.writer.get(), F_SETFL, O_NONBLOCK);
  readers_.push_back({std::move(pipe.writer)});
  return std::move(pipe.reader);
}

void InputPipes::offer(std::string piece) {
  TESSERA_ASSERT(piece.empty() || all_sent(), "a piece of input waits until the one before it is sent");
  if (piece.empty()) readers_.clear();
  piece_ = std::move(piece);
  for (Reader& reader : readers_) reader.sent = 0;
}

bool InputPipes::all_sent() const {
  return std::ranges::all_of(readers_, [&](const Reader& reader) { return reader.sent == piece_.size(); });
}

void InputPipes::watch(EventLoop& loop) const {
  for (const Reader& reader : readers_)
    if (reader.sent < piece_.size()) loop.wake_on(reader.pipe.get(), POLLOUT);
}

void InputPipes::pump() {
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

Descriptor TerminalInput::connect() {
  if (::isatty(STDIN_FILENO)) return pipes_.add_reader();
  Descriptor copy(::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0));
  if (!copy) cannot("pass on standard input");
  return copy;
}

void TerminalInput::watch(EventLoop& loop) const {
  pipes_.watch(loop);
  if (!wants_more()) return;
  if (!in_background()) return loop.wake_on(STDIN_FILENO);
  // No signal tells a job that it is in the foreground again.
  loop.wake_at(Clock::now() + std::chrono::milliseconds(200));
}

void TerminalInput::pump() {
  if (wants_more() && !in_background()) {
    // The read also fails if the job has been sent to the background just now.
    if (auto piece = read_piece(STDIN_FILENO); piece && !(piece->empty() && in_background()))
      pipes_.offer(std::move(*piece));
  }
  pipes_.pump();
}

}  // namespace tessera::launcher
