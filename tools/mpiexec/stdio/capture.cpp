#include "tools/mpiexec/stdio/capture.hpp"

#include <fcntl.h>
#include <pty.h>

#include <cerrno>

namespace tessera::launcher {
namespace {

// On a terminal, stdio writes each line at once; into a pipe it would wait for 4 kB.
bool open_pseudo_terminal(const Destination& like, int (&ends)[2]) {
  winsize size{};
  size.ws_row = static_cast<unsigned short>(like.rows);
  size.ws_col = static_cast<unsigned short>(like.columns);
  if (::openpty(&ends[0], &ends[1], nullptr, nullptr, &size) != 0) return false;
  termios settings{};
  ::tcgetattr(ends[1], &settings);
  settings.c_oflag &= ~OPOST;  // The real terminal turns newlines into CRLF.
  ::tcsetattr(ends[1], TCSANOW, &settings);
  for (const int end : ends) ::fcntl(end, F_SETFD, FD_CLOEXEC);
  return true;
}

}  // namespace

std::array<Descriptor, 2> Capture::connect(RankId rank, const Destination& destination) {
  return {open_stream(rank, false, destination), open_stream(rank, true, destination)};
}

Descriptor Capture::open_stream(RankId rank, bool errors, const Destination& destination) {
  int ends[2];
  const bool on_terminal = !errors && destination.terminal && open_pseudo_terminal(destination, ends);
  if (!on_terminal && ::pipe2(ends, O_CLOEXEC) != 0)
    cannot(fmt::format("make a pipe for rank {}", rank.rank));
  Descriptor for_rank(ends[1]);
  Channel& channel = channels_[destination.channel_of(errors)];
  Stream& stream = streams_.emplace(rank, Stream(*this, rank, errors, channel, Descriptor(ends[0])))->second;
  ::fcntl(ends[0], F_SETFL, O_NONBLOCK);
  if (!channel.streams.add(stream.source, stream)) cannot("watch the ranks' output");
  return for_rank;
}

void Capture::watch(EventLoop& loop) const {
  for (const Channel& channel : channels_)
    if (channel.credit > 0) loop.wake_on(channel.streams.descriptor());
}

// Asks for one event at a time, which makes epoll serve the streams round-robin.
void Capture::pump() {
  constexpr int most_reads = 64;
  for (Channel& channel : channels_)
    for (int reads = 0; reads < most_reads && channel.credit > 0 && channel.streams.dispatch(1);) ++reads;
  if (std::exchange(has_closed_streams_, false))
    std::erase_if(streams_, [](const auto& entry) { return !entry.second.source; });
}

// Returns whether there may be more.
bool Capture::read(Stream& stream) {
  static char buffer[64 * 1024];
  if (!stream.source) return false;
  const ssize_t bytes = ::read(stream.source.get(), buffer, sizeof buffer);
  if (bytes > 0) {
    stream.channel.credit -= bytes;
    tree_.send(root, OutputData{stream.rank, stream.errors, std::string(buffer, bytes)});
  } else if (bytes == 0 || errno != EAGAIN) {  // A pseudo-terminal ends with EIO.
    stream.channel.streams.remove(stream.source);
    stream.source.close();
    has_closed_streams_ = true;
    if (stream.rank.job != first_job) tree_.send(root, OutputData{stream.rank, stream.errors, ""});
  }
  return bytes > 0;
}

void Capture::drain(Stream& stream) {
  // Enough for the largest pipe, yet bounded, as a child of the rank may still be writing.
  constexpr int most_reads = 32;
  int reads = 0;
  while (reads < most_reads && read(stream)) ++reads;
}

void Capture::catch_up_with(RankId rank) {
  for (auto [entry, end] = streams_.equal_range(rank); entry != end; ++entry) drain(entry->second);
}

void Capture::finish() {
  for (auto& [rank, stream] : streams_) drain(stream);
  streams_.clear();
}

}  // namespace tessera::launcher
