// Buffered sends. An attached buffer serves as an allowance: the copies themselves are on the heap, so they
// have no overhead in it and cannot fragment it, and its pages are never touched.
#pragma once

#include <vector>

#include "engine/messaging/send.hpp"

namespace tessera {

class SendBuffer {
 public:
  struct Attachment {
    void* address = nullptr;  // May be MPI_BUFFER_AUTOMATIC.
    Count bytes = 0;
  };

  bool is_attached() const { return attached_; }
  void attach(Attachment attachment);

  // Both wait until the messages have gone.
  Attachment detach();
  void flush();
  Ref<Request> start_flush(Ref<Communicator> communicator) const;

  void send(const Buffer& buffer, const Address& to);

 private:
  bool has_room(Count bytes) const;
  void forget_finished();

  bool attached_ = false;
  Attachment attachment_;
  Count used_ = 0;
  std::vector<Ref<Request>> sends_;
};

SendBuffer& process_send_buffer();
SendBuffer& session_send_buffer(std::uint32_t session);
SendBuffer& send_buffer_of(Communicator& communicator);

// Flushes and detaches the buffer of a session that is closing; for the world model, that of the process.
void close_send_buffer(std::uint32_t session);

// Uses the communicator's buffer, else its session's, else the process's.
void send_buffered(const Buffer& buffer, const Address& to);

}  // namespace tessera
