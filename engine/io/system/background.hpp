// Runs a file's nonblocking accesses on a thread, in their order, so that they move while the program
// computes.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace tessera::io {

// The thread starts with the first job and ends when it has been idle for a moment, since the deadlock proof
// doubts a process with other threads.
class Background {
 public:
  ~Background();

  // The job must not throw, nor use anything that needs the library's lock. Throws std::system_error if no
  // thread can be had.
  void add(std::function<void()> job);

 private:
  void work();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> jobs_;
  bool is_running_ = false;
  bool must_end_ = false;
  std::thread thread_;
};

}  // namespace tessera::io
