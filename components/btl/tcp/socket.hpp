// The epoll set that watches the sockets.
#pragma once

#include <sys/epoll.h>
#include <sys/socket.h>
#include <tessera/job.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstring>
#include <tessera/component.hpp>
#include <tessera/descriptor.hpp>
#include <utility>

namespace tessera::tcp {

using Clock = std::chrono::steady_clock;
using plugin::Descriptor;

inline const tessera_job_services& job() { return *plugin::services().job; }

inline std::uint64_t own_name() { return job().name_of(job().self()); }

inline bool would_block() { return errno == EAGAIN || errno == EINTR; }

inline void set_option(const Descriptor& socket, int level, int option, int value) {
  setsockopt(socket.get(), level, option, &value, sizeof value);
}

// Whatever handles a descriptor's events.
class Watcher {
 public:
  // Returns whether anything happened.
  virtual bool on_ready() = 0;

 protected:
  ~Watcher() = default;
};

class Poller {
 public:
  int descriptor() const { return epoll_.get(); }

  void add(const Descriptor& socket, Watcher& watcher, std::uint32_t events = EPOLLIN) const {
    control(EPOLL_CTL_ADD, socket, &watcher, events);
  }
  void change(const Descriptor& socket, Watcher& watcher, std::uint32_t events) const {
    control(EPOLL_CTL_MOD, socket, &watcher, events);
  }
  // Closing is not enough: a forked child may still have the socket.
  void remove(const Descriptor& socket) const { control(EPOLL_CTL_DEL, socket, nullptr, 0); }

  // A watcher that is removed meanwhile may still be called, so it must outlive this call.
  bool dispatch() const {
    constexpr int most = 32;
    epoll_event events[most];
    const int count = epoll_wait(descriptor(), events, most, 0);
    bool worked = false;
    for (int index = 0; index < count; ++index)
      worked |= static_cast<Watcher*>(events[index].data.ptr)->on_ready();
    return worked;
  }

 private:
  void control(int operation, const Descriptor& socket, Watcher* watcher, std::uint32_t events) const {
    epoll_event event{.events = events, .data = {.ptr = watcher}};
    if (epoll_ctl(descriptor(), operation, socket.get(), &event) != 0)
      plugin::fatal("cannot watch a socket: %s", std::strerror(errno));
  }

  Descriptor epoll_{epoll_create1(EPOLL_CLOEXEC)};
};

}  // namespace tessera::tcp
