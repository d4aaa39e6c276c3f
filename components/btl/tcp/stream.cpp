#include "stream.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <algorithm>
#include <string_view>

namespace tessera::tcp {
namespace {

const plugin::Param<const char*> congestion_control{
    "congestion_control", "",
    "The kernel's algorithm, such as dctcp; empty for the system's, unless that is BBR"};

// After this frame, and until the next, a closed connection is no failure.
constexpr std::uint32_t close_frame = TESSERA_BTL_FIRST_OWN_KIND;

// If the length of a TLS record was raised on its way, the reader would wait for ever for the rest. So it
// asks for padding, which ends the record and lets its check fail.
constexpr std::uint32_t padding_request_frame = close_frame + 1;
constexpr std::uint32_t padding_frame = close_frame + 2;

// The part of a long frame that the first read takes must be copied again, so reads are no longer than this.
constexpr std::size_t read_size = 40 * 1024;

// Such a shortage is temporary, and does the connection no harm.
bool is_short_of_memory() { return errno == ENOBUFS || errno == ENOMEM; }

// BBR spreads a burst out in time, which is right for the Internet and holds back every long message here.
void choose_congestion_control(const Descriptor& socket) {
  const auto use = [&](std::string_view name) {
    return setsockopt(socket.get(), IPPROTO_TCP, TCP_CONGESTION, name.data(), name.size()) == 0;
  };
  if (**congestion_control != '\0') {
    if (!use(*congestion_control))
      plugin::warn("the kernel refuses %s=%s; see net.ipv4.tcp_allowed_congestion_control",
                   congestion_control.full_name(), *congestion_control);
    return;
  }
  char usual[16] = {};
  socklen_t length = sizeof usual - 1;
  getsockopt(socket.get(), IPPROTO_TCP, TCP_CONGESTION, usual, &length);
  if (std::string_view{usual}.starts_with("bbr") && !use("cubic")) use("reno");
}

}  // namespace

Stream::Stream(EventLoop& loop, const tessera_btl_host& host, Traffic& traffic, tessera_process peer,
               Descriptor socket, std::unique_ptr<TlsSession> tls)
    : loop_{loop},
      host_{host},
      traffic_{traffic},
      peer_{peer},
      socket_{std::move(socket)},
      tls_{std::move(tls)} {
  set_option(socket_, IPPROTO_TCP, TCP_NODELAY, 1);
  choose_congestion_control(socket_);
  require_watched(loop_.add(socket_, *this));
  flush();  // A client begins the handshake of TLS.
}

Stream::~Stream() {
  if (socket_) loop_.remove(socket_);
}

// No frame is accepted while the socket is full, so a completed send seldom lingers in this buffer.
void* Stream::reserve(std::size_t bytes) {
  if (in_direct_frame_ || (tls_ && !tls_->is_established())) return nullptr;
  if (blocked_ || filled_ + sizeof(Prefix) + bytes > capacity) {
    flush();
    if (blocked_) return nullptr;
  }
  return output_.get() + filled_ + sizeof(Prefix);
}

void Stream::append(std::uint32_t kind, tessera_frame_header header, std::size_t bytes) {
  const Prefix prefix{static_cast<std::uint32_t>(bytes), kind, header};
  std::memcpy(output_.get() + filled_, &prefix, sizeof prefix);
  filled_ += sizeof prefix + bytes;
  sent_close_frame_ = kind == close_frame;
}

bool Stream::send_directly(std::uint32_t kind, tessera_frame_header header, const void* payload,
                           std::size_t bytes) {
  if (!in_direct_frame_) {
    if (reserve(0) == nullptr) return false;
    append(kind, header, bytes);
    filled_ -= bytes;  // Only the prefix is in the buffer.
    in_direct_frame_ = true;
    direct_written_ = 0;
  }
  direct_written_ += write(static_cast<const std::byte*>(payload) + direct_written_, bytes - direct_written_);
  in_direct_frame_ = direct_written_ < bytes || blocked_;
  return !in_direct_frame_;
}

bool Stream::flush() {
  if (unsent() == 0) return false;
  const std::uint64_t before = traffic_.sent;
  write(nullptr, 0);
  return traffic_.sent != before || !socket_;
}

// Writes what is buffered, and then the payload. Returns how much of the payload went.
std::size_t Stream::write(const void* payload, std::size_t bytes) {
  const std::span<const std::byte> buffered{output_.get() + written_, filled_ - written_};
  const std::span direct{static_cast<const std::byte*>(payload), bytes};
  std::size_t taken = buffered.size() + bytes;  // Data for a peer that has closed is dropped.
  if (socket_) taken = tls_ ? write_encrypted(buffered, direct) : write_to_socket(buffered, direct);
  written_ += std::min(taken, buffered.size());
  if (written_ == filled_) {
    written_ = filled_ = 0;
    output_.give_back();
  }
  want_room(taken < buffered.size() + bytes || unsent() > 0);
  return taken - std::min(taken, buffered.size());
}

std::size_t Stream::write_encrypted(std::span<const std::byte> buffered,
                                    std::span<const std::byte> payload) try {
  for (std::size_t taken = 0;;) {
    if (taken < buffered.size()) taken += tls_->encrypt(buffered.subspan(taken));
    if (taken >= buffered.size()) taken += tls_->encrypt(payload.subspan(taken - buffered.size()));
    const std::span<const std::byte> ciphertext = tls_->output();
    if (ciphertext.empty()) return taken;
    const std::size_t count = write_to_socket(ciphertext, {});
    tls_->note_sent(count);
    if (count < ciphertext.size()) return taken;
  }
} catch (const TlsFailure& failure) {
  plugin::fatal("cannot send to rank %u: %s", static_cast<unsigned>(peer_), failure.what());
}

std::size_t Stream::write_to_socket(std::span<const std::byte> buffered, std::span<const std::byte> payload) {
  iovec parts[] = {{const_cast<std::byte*>(buffered.data()), buffered.size()},
                   {const_cast<std::byte*>(payload.data()), payload.size()}};
  msghdr message{};
  message.msg_iov = parts;
  message.msg_iovlen = 2;
  const ssize_t count = payload.empty() ? send(socket_.get(), buffered.data(), buffered.size(), MSG_NOSIGNAL)
                                        : sendmsg(socket_.get(), &message, MSG_NOSIGNAL);
  if (count < 0 && !would_block()) on_write_error(payload.data(), payload.size());
  if (count <= 0) return 0;
  traffic_.sent += static_cast<std::size_t>(count);
  return static_cast<std::size_t>(count);
}

// A broken connection is reported by `read`, after all frames that arrived before the break. Until then the
// data stays unsent.
void Stream::on_write_error(const void* payload, std::size_t bytes) {
  if (errno == EFAULT)
    plugin::fatal(
        "cannot send to rank %u: some of the %zu bytes at %p cannot be read; check the send's buffer, "
        "count and datatype",
        static_cast<unsigned>(peer_), bytes, payload);
  if (is_short_of_memory() || write_error_ != 0) return;
  write_error_ = errno;
  shutdown(socket_.get(), SHUT_RDWR);  // So that reading comes to an end, whatever the error was.
}

void Stream::want_room(bool wanted) {
  if (std::exchange(blocked_, wanted) != wanted && socket_)
    require_watched(loop_.change(socket_, *this, wanted ? EPOLLIN | EPOLLOUT : EPOLLIN));
}

bool Stream::on_ready() {
  const bool wrote = flush();
  return receive() || wrote;
}

std::size_t Stream::read(std::byte* place, std::size_t most) {
  return tls_ ? read_encrypted(place, most) : read_from_socket(place, most);
}

std::size_t Stream::read_encrypted(std::byte* place, std::size_t most) try {
  if (!tls_->has_input()) {
    const std::span<std::byte> room = tls_->input_room();
    const std::size_t count = read_from_socket(room.data(), room.size());
    if (count == 0) return 0;
    tls_->note_received(count);
    quiet_checks_ = 0;
  }
  const bool was_established = tls_->is_established();
  const std::size_t count = tls_->decrypt({place, most});
  if (!was_established) flush();
  return count;
} catch (const TlsFailure& failure) {
  report_alteration(failure.what());
}

void Stream::report_alteration(const char* sign) const {
  plugin::fatal("the encrypted stream from rank %u on %s was altered on its way; check the network (%s)",
                static_cast<unsigned>(peer_), job().host_name(peer_), sign);
}

std::size_t Stream::read_from_socket(std::byte* place, std::size_t most) {
  const ssize_t count = recv(socket_.get(), place, most, 0);
  if (count == 0) on_closed(write_error_);
  if (count < 0 && !would_block()) on_read_error(place, most);
  if (count <= 0) return 0;
  traffic_.received += static_cast<std::size_t>(count);
  return static_cast<std::size_t>(count);
}

void Stream::on_read_error(const std::byte* place, std::size_t bytes) {
  if (errno == EFAULT)
    plugin::fatal(
        "cannot receive from rank %u: some of the %zu bytes at %p cannot be written; check the "
        "receive's buffer, count and datatype",
        static_cast<unsigned>(peer_), bytes, static_cast<const void*>(place));
  if (!is_short_of_memory()) on_closed(errno);
}

bool Stream::receive() {
  if (!socket_) return false;
  const std::uint64_t before = traffic_.received;
  receive_once();
  while (tls_ && tls_->has_input()) receive_once();
  if (long_payload_ == nullptr) aside_.give_back();
  if (long_payload_ == nullptr && unparsed_ == 0) input_.give_back();
  return traffic_.received != before || !socket_;
}

void Stream::receive_once() {
  if (long_payload_ != nullptr) return continue_long_frame();
  const std::size_t count = read(input_.get() + unparsed_, std::min(read_size, capacity - unparsed_));
  if (count == 0) return;
  unparsed_ += count;
  parse();
  if (long_payload_ != nullptr) continue_long_frame();
}

void Stream::parse() {
  const std::byte* next = input_.get();
  while (unparsed_ >= sizeof(Prefix)) {
    Prefix prefix;
    std::memcpy(&prefix, next, sizeof prefix);
    if (prefix.bytes > largest_payload)
      plugin::fatal("rank %u sent a frame of %u bytes, which is too long", static_cast<unsigned>(peer_),
                    prefix.bytes);
    const std::size_t present = std::min<std::size_t>(unparsed_ - sizeof prefix, prefix.bytes);
    if (present == prefix.bytes) {
      deliver(prefix, next + sizeof prefix);
    } else if (prefix.bytes > read_size / 2) {
      begin_long_frame(prefix, next + sizeof prefix, present);
    } else {
      break;
    }
    next += sizeof prefix + present;
    unparsed_ -= sizeof prefix + present;
  }
  std::memmove(input_.get(), next, unparsed_);
}

void Stream::begin_long_frame(const Prefix& prefix, const std::byte* start, std::size_t present) {
  long_prefix_ = prefix;
  long_payload_ =
      static_cast<std::byte*>(host_.place(&host_, peer_, prefix.kind, prefix.header, prefix.bytes));
  const auto offset = static_cast<std::size_t>(start - input_.get());
  if (long_payload_ == nullptr && offset + prefix.bytes <= capacity) long_payload_ = input_.get() + offset;
  if (long_payload_ == nullptr) long_payload_ = aside_.get();
  if (long_payload_ != start) std::memcpy(long_payload_, start, present);
  long_read_ = present;
}

void Stream::continue_long_frame() {
  long_read_ += read(long_payload_ + long_read_, long_prefix_.bytes - long_read_);
  if (long_read_ == long_prefix_.bytes) deliver(long_prefix_, std::exchange(long_payload_, nullptr));
}

void Stream::deliver(const Prefix& prefix, const void* payload) {
  peer_may_exit_ = prefix.kind == close_frame;
  if (peer_may_exit_) {
    // The peer waits for the acknowledgement, which the kernel would hold back for 40 ms.
    set_option(socket_, IPPROTO_TCP, TCP_QUICKACK, 1);
  } else if (tls_ && prefix.kind > close_frame) {
    if (prefix.kind == padding_request_frame) send_own_frame(padding_frame, TlsSession::longest_record);
  } else {
    host_.deliver(&host_, peer_, prefix.kind, prefix.header, payload, prefix.bytes);
  }
}

// Does nothing while there is no room.
void Stream::send_own_frame(std::uint32_t kind, std::size_t bytes) {
  if (void* payload = reserve(bytes)) {
    std::memset(payload, 0, bytes);
    append(kind, {}, bytes);
  }
  flush();
}

// A process that exits closes or resets its connections. Any other error is the network's, even after a
// close frame, as the peer may have opened another session.
void Stream::on_closed(int error) {
  const bool has_exited = error == 0 || error == ECONNRESET || error == EPIPE;
  if (has_exited && peer_may_exit_) return close(nullptr);
  if (error == 0) return close("that process has ended");
  close(error == ETIMEDOUT ? host_is_silent : std::strerror(error));
}

void Stream::close(const char* reason) {
  loop_.remove(socket_);
  socket_ = {};
  tls_.reset();
  blocked_ = false;  // Later frames are accepted and dropped.
  host_.lost(&host_, peer_, reason);
}

void Stream::check_for_silence(Time now) {
  if (socket_ && silence_.is_silent(socket_, now)) close(host_is_silent);
  if (!awaits_rest_of_record() || ++quiet_checks_ == 1) return;
  if (tls_->is_established()) return send_own_frame(padding_request_frame, 0);
  // The handshake's records are short, and each is written whole.
  if (quiet_checks_ > checks_per_silence_limit) report_alteration("a record of the handshake never ends");
}

// A process that exits resets its connections if input is unread or comes later. Its kernel then drops all
// that has not been acknowledged, and never resends a lost packet. What the peer's host has taken stays
// readable.
bool Stream::settle() {
  if (!socket_) return true;
  if (!sent_close_frame_) send_own_frame(close_frame, 0);
  flush();
  return sent_close_frame_ && unsent() == 0 && unacknowledged_bytes(socket_) == 0;
}

}  // namespace tessera::tcp
