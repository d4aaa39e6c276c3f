#include "tools/mpiexec/link.hpp"

#include <fcntl.h>

#include <cerrno>

namespace tessera::launcher {
namespace {

template <typename... Kinds>
bool is_one_of(const Message& message) {
  return (std::holds_alternative<Kinds>(message) || ...);
}

// A daemon gives no orders, so it cannot have the host above it run anything.
bool may_come_from_below(const Letter& letter) {
  return letter.to >= root &&
         is_one_of<Heartbeat, Farewell, Lost, Room, Prepared, Refused, Printed, Fed, Seen, Ended, Failure,
                   Remark, AskOwner, AskSupervisor, Answer>(letter.message);
}

}  // namespace

Link::Link(Towards towards, Descriptor input, Descriptor output)
    : towards_(towards),
      input_(std::move(input)),
      output_(std::move(output)),
      reader_(towards == Towards::child) {
  for (const int descriptor : {input_.get(), output_.get()}) ::fcntl(descriptor, F_SETFL, O_NONBLOCK);
  if (towards == Towards::parent) queue_ = greeting();
}

void Link::send(const Letter& letter) {
  if (output_) queue_ += to_frame(letter);
  ticks_since_sending_ = 0;
}

void Link::flush() {
  while (may_write()) {
    const ssize_t written = ::write(output_.get(), queue_.data() + sent_, queue_.size() - sent_);
    if (written < 0 && errno != EAGAIN) output_.close();  // The input tells what has become of the other.
    if (written <= 0) break;
    sent_ += written;
  }
  if (sent_ >= queue_.size() / 2) queue_.erase(0, std::exchange(sent_, 0));
}

bool Link::receive(std::vector<Letter>& letters) {
  static char buffer[256 * 1024];
  if (!input_) return false;
  const ssize_t bytes = ::read(input_.get(), buffer, sizeof buffer);
  if (bytes == 0 || (bytes < 0 && errno != EAGAIN)) close();
  if (bytes <= 0) return false;

  reader_.add({buffer, static_cast<std::size_t>(bytes)});
  while (std::optional<Letter> letter = reader_.next()) {
    if (towards_ == Towards::child && !may_come_from_below(*letter))
      throw Garbled("its daemon gave an order");
    const bool is_last = std::holds_alternative<Farewell>(letter->message);
    if (!std::holds_alternative<Heartbeat>(letter->message)) letters.push_back(std::move(*letter));
    if (!is_last) continue;
    close();
    return false;
  }
  if (has_answered()) silent_ticks_ = 0;
  return true;
}

void Link::add_interests(std::vector<pollfd>& interests) const {
  if (input_) interests.push_back({input_.get(), POLLIN, 0});
  if (may_write()) interests.push_back({output_.get(), POLLOUT, 0});
}

void Link::tick() {
  ++silent_ticks_;
  if (++ticks_since_sending_ >= ticks_per_second) send({.message = Heartbeat{}});
}

void Link::close() {
  input_.close();
  output_.close();
}

}  // namespace tessera::launcher
