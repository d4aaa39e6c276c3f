#include "engine/io/system/background.hpp"

#include <tessera/quiet_thread.hpp>

namespace tessera::io {

Background::~Background() {
  if (!thread_.joinable()) return;
  {
    const std::scoped_lock lock{mutex_};
    must_end_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

void Background::add(std::function<void()> job) {
  const std::scoped_lock lock{mutex_};
  if (!is_running_) {
    if (thread_.joinable()) thread_.join();
    thread_ = plugin::start_quiet_thread([this] { work(); });
    is_running_ = true;
  }
  jobs_.push_back(std::move(job));
  changed_.notify_one();
}

void Background::work() {
  constexpr std::chrono::milliseconds longest_idle{50};
  std::unique_lock lock{mutex_};
  while (true) {
    changed_.wait_for(lock, longest_idle, [&] { return must_end_ || !jobs_.empty(); });
    if (jobs_.empty()) break;
    const std::function<void()> job = std::move(jobs_.front());
    jobs_.pop_front();
    lock.unlock();
    job();
    lock.lock();
  }
  is_running_ = false;
}

}  // namespace tessera::io
