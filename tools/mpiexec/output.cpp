#include "tools/mpiexec/output.hpp"

#include <fcntl.h>
#include <pty.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <ctime>
#include <filesystem>

namespace tessera::launcher {
namespace {

bool same_file(int first, int second) {
  struct stat one {};
  struct stat other {};
  return ::fstat(first, &one) == 0 && ::fstat(second, &other) == 0 && one.st_dev == other.st_dev &&
         one.st_ino == other.st_ino;
}

// On a terminal, stdio writes each line at once; into a pipe it would wait for 4 kB.
bool open_pseudo_terminal(int like, int (&ends)[2]) {
  termios settings{};
  winsize size{};
  if (::tcgetattr(like, &settings) != 0 || ::ioctl(like, TIOCGWINSZ, &size) != 0) return false;
  settings.c_oflag &= ~OPOST;  // The real terminal turns newlines into CRLF.
  if (::openpty(&ends[0], &ends[1], nullptr, &settings, &size) != 0) return false;
  for (const int end : ends) ::fcntl(end, F_SETFD, FD_CLOEXEC);
  return true;
}

// Open MPI's layout: FOLDER/1/rank.N/stdout, with all numbers of one width.
std::string create_file(const std::string& folder, int rank, int ranks, bool errors) {
  const std::string parent = fmt::format("{}/1/rank.{:0{}}", folder, rank, std::to_string(ranks - 1).size());
  std::error_code error;
  std::filesystem::create_directories(parent, error);
  if (error) refuse("cannot make the folder \"{}\" for the output: {}.", parent, error.message());
  std::string path = parent + (errors ? "/stderr" : "/stdout");
  if (!Descriptor(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)))
    cannot(fmt::format("create \"{}\"", path));
  return path;
}

std::string timestamp() {
  timespec now{};
  ::clock_gettime(CLOCK_REALTIME, &now);
  tm local{};
  char text[32] = "";
  std::strftime(text, sizeof text, "%F %T", ::localtime_r(&now.tv_sec, &local));
  return fmt::format("[{}.{:03}] ", text, now.tv_nsec / 1'000'000);
}

Output::Trouble trouble_writing(std::string_view where, int error) {
  if (error == EPIPE) return {status::after_signal(SIGPIPE), fmt::format("the reader of {} has gone", where)};
  return {status::failed, fmt::format("cannot write to {}: {}", where, std::strerror(error))};
}

}  // namespace

Output::Output(OutputOptions options, int ranks) : options_(std::move(options)), ranks_(ranks) {
  for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO}) {
    if (descriptor == STDERR_FILENO && same_file(STDOUT_FILENO, STDERR_FILENO)) break;
    channels_.push_back({Sink(descriptor), Descriptor(::epoll_create1(EPOLL_CLOEXEC))});
    if (!channels_.back().ready_streams) cannot("watch the ranks' output");
  }
}

std::array<Descriptor, 2> Output::connect_next_rank() {
  const int rank = static_cast<int>(streams_.size() / 2);
  return {open_stream(rank, false, channels_.front()),
          open_stream(rank, true, options_.merge_errors ? channels_.front() : channels_.back())};
}

Descriptor Output::open_stream(int rank, bool errors, Channel& channel) {
  int ends[2];
  const bool on_terminal =
      !errors && channel.sink.is_terminal() && open_pseudo_terminal(channel.sink.descriptor(), ends);
  if (!on_terminal && ::pipe2(ends, O_CLOEXEC) != 0) cannot(fmt::format("make a pipe for rank {}", rank));
  Descriptor for_rank(ends[1]);
  Stream& stream = streams_.emplace_back(Stream{rank, errors, channel, Descriptor(ends[0])});
  ::fcntl(ends[0], F_SETFL, O_NONBLOCK);

  epoll_event interest{EPOLLIN, {.ptr = &stream}};
  if (::epoll_ctl(channel.ready_streams.get(), EPOLL_CTL_ADD, ends[0], &interest) != 0)
    cannot("watch the ranks' output");
  if (!options_.folder.empty()) stream.file = create_file(options_.folder, rank, ranks_, errors);
  return for_rank;
}

void Output::add_interests(std::vector<pollfd>& interests) const {
  for (const Channel& channel : channels_) {
    if (!channel.sink.full()) interests.push_back({channel.ready_streams.get(), POLLIN, 0});
    if (!channel.sink.empty()) interests.push_back({channel.sink.descriptor(), POLLOUT, 0});
  }
}

void Output::pump() {
  for (Channel& channel : channels_) {
    epoll_event events[64];
    const int ready =
        channel.sink.full() ? 0 : ::epoll_wait(channel.ready_streams.get(), events, std::size(events), 0);
    for (int index = 0; index < ready; ++index) read(*static_cast<Stream*>(events[index].data.ptr));
    channel.sink.flush();
    if (channel.sink.error() != 0 && !trouble_)
      trouble_ = trouble_writing(&channel == &channels_.front() ? "standard output" : "standard error",
                                 channel.sink.error());
  }
}

void Output::tick() {
  // A prompt or a progress bar should show, where a person is watching or there is no other rank to mix with.
  for (Stream& stream : streams_) {
    const bool shows = stream.channel.sink.is_terminal() || ranks_ == 1;
    if (shows && stream.lines.holds_text() && ++stream.ticks_held > 1)
      deliver(stream, stream.lines.take_unfinished(label_for(stream)));
  }
  // "| head" should also end a job that has nothing more to print, unless it is about to end by itself.
  constexpr int patience = 10;
  if (!trouble_ && channels_.front().sink.has_lost_its_reader() && ++ticks_without_reader_ > patience)
    trouble_ = trouble_writing("standard output", EPIPE);
}

// Returns whether there may be more.
bool Output::read(Stream& stream) {
  static char buffer[64 * 1024];
  if (!stream.source) return false;
  const ssize_t bytes = ::read(stream.source.get(), buffer, sizeof buffer);
  if (bytes > 0)
    deliver(stream, stream.lines.add({buffer, static_cast<std::size_t>(bytes)}, label_for(stream)));
  else if (bytes == 0 || errno != EAGAIN)  // A pseudo-terminal ends with EIO.
    close(stream);
  return bytes > 0;
}

void Output::drain(Stream& stream) {
  // Enough for the largest pipe, yet bounded, as a child of the rank may still be writing.
  constexpr int most_reads = 32;
  int reads = 0;
  while (reads < most_reads && read(stream)) ++reads;
  deliver(stream, stream.lines.take_unfinished(label_for(stream)));
}

// A last line without a newline stays held until the job ends, so that no other rank's line is glued to it.
void Output::close(Stream& stream) {
  if (!stream.source) return;
  // Closing is not enough while a new child, which has not yet reached its exec, has a copy of the
  // descriptor.
  ::epoll_ctl(stream.channel.ready_streams.get(), EPOLL_CTL_DEL, stream.source.get(), nullptr);
  stream.source.close();
}

void Output::catch_up_with(int rank) {
  drain(streams_[2 * rank]);
  drain(streams_[2 * rank + 1]);
}

void Output::finish() {
  for (Stream& stream : streams_) {
    while (!stream.channel.sink.full() && read(stream))
      continue;  // All whole lines before any unfinished one.
  }
  for (Stream& stream : streams_) {
    drain(stream);
    close(stream);
    if (labelled()) end_line(stream.channel);
  }
}

void Output::deliver(Stream& stream, std::string_view text) {
  if (text.empty()) return;
  stream.ticks_held = 0;
  if (!stream.file.empty()) copy_to_file(stream, text);
  if (options_.only_to_files) return;

  // Plain output into a file or a pipe may be binary, so nothing is ever added to it.
  Channel& channel = stream.channel;
  if (channel.in_mid_line != &stream && (labelled() || channel.sink.is_terminal())) end_line(channel);
  channel.sink.append(text);
  channel.in_mid_line = text.back() == '\n' ? nullptr : &stream;
}

// Opened each time, so that files cost no descriptors.
void Output::copy_to_file(const Stream& stream, std::string_view text) {
  const Descriptor file(::open(stream.file.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666));
  while (!text.empty()) {
    const ssize_t written = file ? ::write(file.get(), text.data(), text.size()) : -1;
    if (written < 0) {
      if (!trouble_) trouble_ = trouble_writing(stream.file, errno);
      return;
    }
    text.remove_prefix(written);
  }
}

void Output::end_line(Channel& channel) {
  if (!channel.in_mid_line) return;
  std::exchange(channel.in_mid_line, nullptr)->lines.restart_line();
  channel.sink.append("\n");
}

std::string Output::label_for(const Stream& stream) const {
  std::string label = options_.timestamps ? timestamp() : "";
  if (options_.tag == OutputOptions::Tag::hydra) label += fmt::format("[{}] ", stream.rank);
  if (options_.tag == OutputOptions::Tag::open_mpi)
    label += fmt::format("[1,{}]<{}>:", stream.rank, stream.errors ? "stderr" : "stdout");
  return label;
}

void Output::say(std::string_view message) {
  end_line(channels_.back());
  channels_.back().sink.append(fmt::format("mpiexec: {}\n", message));
}

bool Output::delivered() const {
  return std::all_of(channels_.begin(), channels_.end(),
                     [](const Channel& channel) { return channel.sink.empty(); });
}

bool Output::holding_ranks_back() const {
  return std::any_of(channels_.begin(), channels_.end(),
                     [](const Channel& channel) { return channel.sink.full(); });
}

}  // namespace tessera::launcher
