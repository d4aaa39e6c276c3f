#pragma once

#include <tessera/message.h>

#include <tessera/coll/buffer.hpp>

namespace tessera::plugin {

// Messages under way. Declare it after their buffers: its destructor abandons those that are not complete.
class Transfers {
 public:
  Transfers() = default;
  Transfers(const Transfers&) = delete;
  Transfers& operator=(const Transfers&) = delete;

  ~Transfers() {
    while (count_ > 0) services().message->finish(requests_[--count_]);
    release_list();
  }

  void send(const tessera_communicator* communicator, const Buffer& buffer, int peer, int tag) {
    require(services().message->send(communicator, &buffer, peer, tag, next_place()));
    if (requests_[count_] != nullptr) ++count_;
  }

  void receive(const tessera_communicator* communicator, const Buffer& buffer, int peer, int tag) {
    require(services().message->receive(communicator, &buffer, peer, tag, next_place()));
    if (requests_[count_] != nullptr) ++count_;
  }

  // Returns whether none is left.
  bool finish_completed() {
    while (count_ > 0 && requests_[count_ - 1]->complete != 0) {
      const int result = services().message->finish(requests_[--count_]);
      if (result != MPI_SUCCESS) error_ = result;
    }
    return count_ == 0;
  }

  int take_error() { return std::exchange(error_, MPI_SUCCESS); }

 private:
  using Entry = tessera_request*;

  Entry* next_place() {
    if (count_ == capacity_) [[unlikely]] {
      auto* larger = static_cast<Entry*>(Recycler::allocate(4 * capacity_ * sizeof(Entry)));
      std::copy_n(requests_, count_, larger);
      release_list();
      requests_ = larger;
      capacity_ *= 4;
    }
    return &requests_[count_];
  }

  void release_list() {
    if (requests_ != first_few_) Recycler::deallocate(requests_, capacity_ * sizeof(Entry));
  }

  static constexpr std::size_t few = 4;

  Entry first_few_[few];
  Entry* requests_ = first_few_;
  std::size_t count_ = 0;
  std::size_t capacity_ = few;
  int error_ = MPI_SUCCESS;
};

}  // namespace tessera::plugin
