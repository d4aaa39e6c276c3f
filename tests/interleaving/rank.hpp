// A rank made of the product's btl/sm and core/sync/wait.cpp, with just enough of a job around them.
#pragma once

#include <cstdint>

namespace tessera::interleaving::rank {

struct Job {
  int size = 2;
  int frames_before_ring = 1000;
  int ring_limit = 16;
  bool tolerates_faults = false;        // Writers then take turns at an inbox.
  bool all_are_of_remote_jobs = false;  // Each rank is a job of its own.
  bool has_threads = false;             // Rank 0's calls take the library's lock.
  bool watches_descriptors = false;     // As where a network is in use.
};

inline constexpr const char* wrong_frame = "a frame is damaged, repeated or out of order";

void start(const Job& job, int rank);

// Frames are numbered for each pair of ranks, and checked as they arrive. They have at least 8 bytes.
void send(int to, std::uint32_t bytes);

// Waits until that many have come since the start.
void receive(int from, std::uint64_t frames);

}  // namespace tessera::interleaving::rank
