#include "second_rail.hpp"

#include <sys/epoll.h>

#include <tessera/component.hpp>

namespace tessera::ofi {
namespace {

using plugin::packets::Fabric;
using State = Transfer::State;

// With no read of its own, the rail only has to accept connections, and must not slow short messages.
constexpr unsigned idle_polls_per_queue_read = 32;

}  // namespace

SecondRail::SecondRail(const Functions& libfabric, fi_info& info, Rail& first)
    : first_{first}, second_{libfabric, info}, events_{epoll_create1(EPOLL_CLOEXEC)} {
  for (const Rail* rail : {&first_, &second_}) {
    epoll_event readable{.events = EPOLLIN, .data = {}};
    if (epoll_ctl(events_.get(), EPOLL_CTL_ADD, rail->descriptor(), &readable) != 0) events_ = {};
  }
}

void SecondRail::add_peer(fi_addr_t peer, Data address) {
  if (const fi_addr_t added = second_.add_peer(address); added != FI_ADDR_NOTAVAIL) peers_[peer] = added;
}

SecondRail::Route SecondRail::behind(Route route, std::size_t bytes) {
  route.from.address += bytes;
  return route;
}

void SecondRail::read(const Route& first, Route second, std::span<std::byte> place, Transfer& whole) {
  second.from.peer = peers_.at(first.from.peer);
  const std::size_t middle = place.size() / 2;
  whole.state = State::under_way;
  advance(reads_.emplace_back(Read{&whole,
                                   {{{}, &first_, first, place.first(middle)},
                                    {{}, &second_, behind(second, middle), place.subspan(middle)}}}));
}

// Returns whether both halves have ended.
bool SecondRail::advance(Read& read) {
  auto& [front, back] = read.halves;
  const bool has_failed = back.transfer.error != nullptr;
  const bool is_late = back.transfer.state == State::unstarted && front.transfer.state == State::done;
  if (back.rail == &second_ && (has_failed || is_late)) {
    if (has_failed) peers_.erase(front.route.from.peer);
    back = {{}, &first_, behind(front.route, front.place.size()), back.place};
  }
  for (Half& half : read.halves)
    if (half.transfer.state == State::unstarted)
      half.rail->read(half.route.from, half.place, half.route.local, half.transfer);
  return front.transfer.state == State::done && back.transfer.state == State::done &&
         (back.transfer.error == nullptr || back.rail == &first_);
}

bool SecondRail::progress() {
  if (reads_.empty() && ++idle_polls_ % idle_polls_per_queue_read != 0) return false;
  fi_cq_msg_entry entry;
  const ssize_t count = fi_cq_read(second_.queue(), &entry, 1);
  if (count == 1) {
    static_cast<Transfer*>(entry.op_context)->finish();
    plugin::verbose(2, "the second card has read its half of a message");
  } else if (count == -FI_EAVAIL) {
    if (const auto [context, reason] = second_.take_failure(); context != nullptr)
      static_cast<Transfer*>(context)->finish(reason);
  }
  return reads_.remove_if([this](Read& read) {
    if (!advance(read)) return false;
    const auto& [front, back] = read.halves;
    read.whole->finish(front.transfer.error != nullptr ? front.transfer.error : back.transfer.error);
    return true;
  }) > 0;
}

int SecondRail::prepare_to_sleep() {
  idle_polls_ = idle_polls_per_queue_read - 1;
  if (!events_) return Fabric::cannot_wake;
  const int outcome = second_.prepare_to_sleep();
  return outcome < 0 ? outcome : events_.get();
}

}  // namespace tessera::ofi
