#include "engine/p2p/buffered.hpp"

#include <map>

#include "core/base/error.hpp"
#include "core/base/immortal.hpp"
#include "engine/messaging/progress.hpp"

namespace tessera {
namespace {

// Completes once all sends that were in the buffer at its start have completed.
class Flush : public Activity {
 public:
  explicit Flush(std::vector<Ref<Request>> sends) : sends_{std::move(sends)} {}

  Step advance(Request&) override {
    while (!sends_.empty() && sends_.back()->is_complete()) sends_.pop_back();
    return sends_.empty() ? Step::done : Step::waiting;
  }

  std::string describe(const Request&) const override {
    if (sends_.empty()) return "";  // A test may describe the request before its first step.
    return "for a buffered send " + tessera::describe(*sends_.back());
  }

 private:
  std::vector<Ref<Request>> sends_;
};

// The world model's entry is the process's buffer.
std::map<std::uint32_t, SendBuffer>& buffers_by_session() {
  static Immortal<std::map<std::uint32_t, SendBuffer>> buffers;
  return *buffers;
}

}  // namespace

void SendBuffer::attach(Attachment attachment) {
  if (attached_) fail(MPI_ERR_BUFFER, "a buffer is attached already; detach it first");
  if (attachment.address == MPI_BUFFER_AUTOMATIC) attachment.bytes = 0;
  if (attachment.bytes < 0) fail(MPI_ERR_ARG, "size is {}, but must not be negative", attachment.bytes);
  if (attachment.address == nullptr && attachment.bytes > 0) fail(MPI_ERR_BUFFER, "buffer is NULL");
  attachment_ = attachment;
  attached_ = true;
}

SendBuffer::Attachment SendBuffer::detach() {
  flush();
  attached_ = false;
  return std::exchange(attachment_, {});
}

void SendBuffer::flush() {
  if (!sends_.empty()) await(*start_flush({}));
  forget_finished();
}

Ref<Request> SendBuffer::start_flush(Ref<Communicator> communicator) const {
  return main_worker().start_activity(std::make_unique<Flush>(sends_), std::move(communicator));
}

bool SendBuffer::has_room(Count bytes) const {
  return attachment_.address == MPI_BUFFER_AUTOMATIC || used_ + bytes <= attachment_.bytes;
}

void SendBuffer::forget_finished() {
  std::erase_if(sends_, [&](const Ref<Request>& send) {
    if (send->is_complete()) used_ -= send->buffer.bytes();
    return send->is_complete();
  });
}

void SendBuffer::send(const Buffer& buffer, const Address& to) {
  constexpr std::size_t few = 64;  // Finished copies are freed at once, unless searching for them is costly.
  const Count bytes = buffer.bytes();
  if (!has_room(bytes) || sends_.size() < few || sends_.size() == sends_.capacity()) {
    if (!sends_.empty()) move_frames();
    forget_finished();
    sends_.reserve(2 * sends_.size() + 1);
  }
  if (!has_room(bytes)) {
    fail(MPI_ERR_BUFFER,
         "{} bytes do not fit the attached buffer of {} bytes, of which {} are in use; attach a larger one, "
         "or MPI_BUFFER_AUTOMATIC",
         bytes, attachment_.bytes, used_);
  }
  if (send_at_once(buffer, to)) return;
  sends_.push_back(start_send_of_copy(buffer, to));
  used_ += bytes;
}

SendBuffer& process_send_buffer() { return session_send_buffer(world_model); }
SendBuffer& session_send_buffer(std::uint32_t session) { return buffers_by_session()[session]; }

SendBuffer& send_buffer_of(Communicator& communicator) {
  if (!communicator.send_buffer) communicator.send_buffer = std::make_shared<SendBuffer>();
  return *communicator.send_buffer;
}

void close_send_buffer(std::uint32_t session) {
  session_send_buffer(session).detach();
  buffers_by_session().erase(session);
}

void send_buffered(const Buffer& buffer, const Address& to) {
  if (to.communicator.has_failure && transfer_error(to.communicator, to.rank, to.traffic) != MPI_SUCCESS)
    throw_if_failed(to.communicator);
  if (to.rank == MPI_PROC_NULL) return;
  for (SendBuffer* candidate : {to.communicator.original().send_buffer.get(),
                                &session_send_buffer(to.communicator.session()), &process_send_buffer()})
    if (candidate != nullptr && candidate->is_attached()) return candidate->send(buffer, to);
  fail(MPI_ERR_BUFFER, "no buffer is attached; call MPI_Buffer_attach first");
}

}  // namespace tessera
