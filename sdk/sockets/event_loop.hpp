// Waits for descriptors and deadlines. A descriptor takes part in one of two ways:
//
//   loop.wake_on(pipe, POLLOUT);  // For the next `wait` only. It may be of any kind, also a plain file.
//   loop.add(socket, watcher);    // Until `remove`. It costs nothing while idle, however many there are.
//
// A program calls `wait` in each turn of its loop. A plugin may not block, so it calls `dispatch` from its
// progress, and gives the runtime `descriptor` to sleep on.
#pragma once

#include <poll.h>
#include <sys/epoll.h>

#include <algorithm>
#include <chrono>
#include <climits>
#include <cstdint>
#include <tessera/descriptor.hpp>
#include <vector>

namespace tessera::plugin::sockets {

using Clock = std::chrono::steady_clock;
using Time = Clock::time_point;
inline constexpr Time never = Time::max();

// Handles the events of a descriptor that was added to a loop.
class Watcher {
 public:
  // Returns whether anything happened.
  virtual bool on_ready() = 0;

 protected:
  ~Watcher() = default;
};

class EventLoop {
 public:
  // These two hold for the next `wait` only.
  void wake_on(int descriptor, short events = POLLIN) { wanted_.push_back({descriptor, events, 0}); }
  void wake_at(Time time) { deadline_ = std::min(deadline_, time); }

  // Sleeps until a descriptor is ready, the deadline has passed or a signal is handled. Then calls watchers.
  void wait() {
    if (epoll_) wake_on(epoll_.get());
    polled_.swap(wanted_);
    wanted_.clear();
    ::poll(polled_.data(), polled_.size(), milliseconds_until(std::exchange(deadline_, never)));
    if (epoll_ && polled_.back().revents != 0) dispatch();
  }

  // Whether the last `wait` found an event on a descriptor of `wake_on`.
  bool is_ready(int descriptor) const {
    return std::ranges::any_of(
        polled_, [&](const pollfd& entry) { return entry.fd == descriptor && entry.revents != 0; });
  }

  // These two set errno if they fail.
  [[nodiscard]] bool add(const Descriptor& socket, Watcher& watcher, std::uint32_t events = EPOLLIN) {
    if (!epoll_) epoll_ = Descriptor{epoll_create1(EPOLL_CLOEXEC)};
    return epoll_ && control(EPOLL_CTL_ADD, socket, &watcher, events);
  }
  [[nodiscard]] bool change(const Descriptor& socket, Watcher& watcher, std::uint32_t events) const {
    return control(EPOLL_CTL_MOD, socket, &watcher, events);
  }

  // Closing is not enough: a forked child may still have the socket.
  void remove(const Descriptor& socket) const { control(EPOLL_CTL_DEL, socket, nullptr, 0); }

  // Readable while `dispatch` has a watcher to call. It is -1 before the first `add`.
  int descriptor() const { return epoll_.get(); }

  // Calls the watchers that are ready, without waiting, and returns whether any of them did something. A
  // watcher that is removed meanwhile may still be called, so it must outlive this call.
  bool dispatch(int most = most_events) const {
    epoll_event events[most_events];
    const int count = epoll_wait(descriptor(), events, std::min(most, most_events), 0);
    bool worked = false;
    for (int index = 0; index < count; ++index)
      worked |= static_cast<Watcher*>(events[index].data.ptr)->on_ready();
    return worked;
  }

 private:
  static constexpr int most_events = 32;

  static int milliseconds_until(Time deadline) {
    if (deadline == never) return -1;
    const Time now = Clock::now();
    const auto rest = std::chrono::ceil<std::chrono::milliseconds>(std::max(deadline, now) - now);
    return static_cast<int>(std::min<std::int64_t>(rest.count(), INT_MAX));
  }

  bool control(int operation, const Descriptor& socket, Watcher* watcher, std::uint32_t events) const {
    epoll_event event{.events = events, .data = {.ptr = watcher}};
    return epoll_ctl(descriptor(), operation, socket.get(), &event) == 0;
  }

  Descriptor epoll_;
  std::vector<pollfd> wanted_;
  std::vector<pollfd> polled_;
  Time deadline_ = never;
};

}  // namespace tessera::plugin::sockets
