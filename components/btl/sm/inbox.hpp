// The queue of one process that all others may write to.
#pragma once

#include <tessera/doorbell.hpp>

#include "queue.hpp"
#include "remote_sender_number.hpp"
#include "ring_memory.hpp"

namespace tessera::sm {

// For a wait at whose end nobody will ring this process's doorbell.
inline void stay_awake() { plugin::ring(job().doorbell(job().self())); }

struct Inbox {
  Queue queue() { return {&head, smallest_circle}; }

  // Returns null if there is no room now. Otherwise `end_turn` must follow the commit.
  void* reserve(Writer& by, std::uint32_t bytes, bool takes_turns) {
    std::uint64_t nobody = 0;
    if (takes_turns && !writer.compare_exchange_strong(nobody, job().name_of(job().self()))) {
      stay_awake();
      return nullptr;
    }
    if (void* room = by.reserve_shared(bytes)) return room;
    room_wanted.store(true, std::memory_order_relaxed);
    // Pairs with the fence in take_want_of_room: either it sees the flag, or the second try sees the room.
    std::atomic_thread_fence(std::memory_order_seq_cst);
    void* room = by.reserve_shared(bytes);
    if (room == nullptr) end_turn(takes_turns);
    return room;
  }

  void end_turn(bool takes_turns) {
    if (takes_turns) writer = 0;
  }

  // For the reader, after it has returned room: whether some writer has found none.
  bool take_want_of_room() {
    std::atomic_thread_fence(std::memory_order_seq_cst);  // Pairs with the fence in reserve.
    if (!room_wanted.load(std::memory_order_relaxed)) return false;
    room_wanted.exchange(false, std::memory_order_seq_cst);
    return true;
  }

  // Counts a new ring, unless there are too many.
  bool admit_ring(int limit) {
    int count = rings.load(std::memory_order_relaxed);
    return count < limit && rings.compare_exchange_strong(count, count + 1, std::memory_order_relaxed);
  }
  void uncount_ring() { rings.fetch_add(-1, std::memory_order_relaxed); }

  alignas(2 * line_bytes) std::atomic<bool> room_wanted;
  std::atomic<int> rings;
  RemoteSenderNumber::Counter remote_senders;
  // With fault tolerance writers lock the inbox, so the reader can clean up after one that dies writing.
  std::atomic<bool> has_turns;
  std::atomic<std::uint64_t> writer;  // The name of the process that holds that lock, or 0.
  QueueHead head;
  std::byte circle[smallest_circle];
};

}  // namespace tessera::sm
