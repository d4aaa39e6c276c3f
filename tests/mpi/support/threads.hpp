#pragma once

#include <thread>
#include <vector>

inline constexpr int thread_count = 4;

// Calls work(thread) in each of that many threads, and waits for them.
template <class Work>
void in_threads(Work work) {
  std::vector<std::jthread> threads;
  threads.reserve(thread_count);
  for (int thread = 0; thread < thread_count; ++thread) threads.emplace_back(work, thread);
}
