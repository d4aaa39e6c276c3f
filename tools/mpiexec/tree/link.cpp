#include "tools/mpiexec/tree/link.hpp"

#include <fcntl.h>
#include <netinet/tcp.h>

#include <cerrno>
#include <tessera/sockets/socket.hpp>

#include "tools/mpiexec/base/pipe.hpp"

namespace tessera::launcher {
namespace {

template <typename... Kinds>
bool is_one_of(const Message& message) {
  return (std::holds_alternative<Kinds>(message) || ...);
}

// A daemon may only report and ask, so it cannot make the host above it run anything.
bool may_come_from_below(const RoutedMessage& routed) {
  return routed.to >= root &&
         is_one_of<Heartbeat, DaemonDone, DaemonLost, SlotCount, Prepared, Refused, OutputData, InputAck,
                   ScanReply, Ended, Failure, Notice, AskOwner, OwnersValues, AskSupervisor, Answer, Started>(
             routed.message);
}

}  // namespace

Link::Link(Towards towards) : towards_(towards), reader_(towards == Towards::child) {
  if (towards == Towards::parent) queue_ = greeting();
}

void Link::attach(Descriptor input, Descriptor output) {
  input_ = std::move(input);
  output_ = std::move(output);
  is_attached_ = true;
  for (const int descriptor : {input_.get(), output_.get()}) ::fcntl(descriptor, F_SETFL, O_NONBLOCK);
}

void Link::attach(Descriptor socket) {
  plugin::sockets::set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
  Descriptor copy(::fcntl(socket.get(), F_DUPFD_CLOEXEC, 0));
  attach(std::move(socket), std::move(copy));
  if (!output_) close();
}

void Link::send(const RoutedMessage& routed) {
  if (output_ || (is_open_ && !is_attached_)) queue_ += to_frame(routed);
  ticks_since_sending_ = 0;
}

void Link::flush() {
  while (may_write()) {
    const ssize_t written = ::write(output_.get(), queue_.data() + sent_, queue_.size() - sent_);
    if (written < 0 && errno != EAGAIN) output_.close();  // The end of the input will report the loss.
    if (written <= 0) break;
    sent_ += written;
  }
  if (sent_ >= queue_.size() / 2) queue_.erase(0, std::exchange(sent_, 0));
}

bool Link::receive(std::vector<RoutedMessage>& messages) {
  if (!input_) return false;
  const std::string_view bytes = read_available(input_);
  if (!input_) close();
  if (bytes.empty()) return false;
  reader_.add(bytes);
  while (std::optional<RoutedMessage> routed = reader_.next()) {
    if (towards_ == Towards::child && !may_come_from_below(*routed))
      throw ProtocolError("its daemon gave an order");
    const bool is_last = std::holds_alternative<DaemonDone>(routed->message);
    if (!std::holds_alternative<Heartbeat>(routed->message)) messages.push_back(std::move(*routed));
    if (!is_last) continue;
    close();
    return false;
  }
  if (has_answered()) silent_ticks_ = 0;
  return true;
}

void Link::watch(EventLoop& loop) const {
  if (input_) loop.wake_on(input_.get());
  if (may_write()) loop.wake_on(output_.get(), POLLOUT);
}

void Link::tick() {
  ++silent_ticks_;
  if (++ticks_since_sending_ >= ticks_per_second) send({.message = Heartbeat{}});
}

void Link::close() {
  is_open_ = false;
  input_.close();
  output_.close();
}

}  // namespace tessera::launcher
