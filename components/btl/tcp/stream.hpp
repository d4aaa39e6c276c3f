// Frames over one connection whose handshake is done, under TLS if the job must encrypt.
#pragma once

#include <tessera/btl.h>

#include <memory>
#include <tessera/sockets/tls.hpp>

#include "pooled_buffer.hpp"
#include "silence.hpp"
#include "socket.hpp"

namespace tessera::tcp {

inline constexpr std::size_t largest_buffered = 64 * 1024;
inline constexpr std::size_t largest_payload = 1024 * 1024;

// Bytes that all streams have written and read.
struct Traffic {
  std::uint64_t sent = 0;
  std::uint64_t received = 0;
};

class Stream final : public Watcher {
 public:
  Stream(EventLoop& loop, const tessera_btl_host& host, Traffic& traffic, tessera_process peer,
         Descriptor socket, std::unique_ptr<TlsSession> tls = nullptr);
  ~Stream();

  tessera_process peer() const { return peer_; }

  // As in btl.h. A frame that is appended goes out with the next `flush`.
  void* reserve(std::size_t bytes);
  void append(std::uint32_t kind, tessera_frame_header header, std::size_t bytes);
  bool send_directly(std::uint32_t kind, tessera_frame_header header, const void* payload, std::size_t bytes);

  // Returns whether anything was written.
  bool flush();
  std::size_t unsent() const { return filled_ - written_ + (tls_ ? tls_->unsent() : 0); }

  bool receive();
  bool on_ready() override;
  bool is_open() const { return static_cast<bool>(socket_); }

  // Tells the peer that this process may exit from now on. Returns whether all has reached the peer's host.
  bool settle();

  // Reports the peer as lost if its host has fallen silent.
  void check_for_silence(Time now);

  bool awaits_rest_of_record() const { return tls_ && tls_->awaits_rest_of_record(); }

 private:
  struct Prefix {
    std::uint32_t bytes;
    std::uint32_t kind;
    tessera_frame_header header;
  };

  static constexpr std::size_t capacity = 2 * (sizeof(Prefix) + largest_buffered);

  std::size_t write(const void* payload, std::size_t bytes);
  std::size_t write_encrypted(std::span<const std::byte> buffered, std::span<const std::byte> payload);
  std::size_t write_to_socket(std::span<const std::byte> buffered, std::span<const std::byte> payload);
  void on_write_error(const void* payload, std::size_t bytes);
  void want_room(bool wanted);
  void receive_once();
  std::size_t read(std::byte* place, std::size_t most);
  std::size_t read_encrypted(std::byte* place, std::size_t most);
  [[noreturn]] void report_alteration(const char* sign) const;
  std::size_t read_from_socket(std::byte* place, std::size_t most);
  void on_read_error(const std::byte* place, std::size_t bytes);
  void parse();
  void begin_long_frame(const Prefix& prefix, const std::byte* start, std::size_t present);
  void continue_long_frame();
  void deliver(const Prefix& prefix, const void* payload);
  void send_own_frame(std::uint32_t kind, std::size_t bytes);
  void on_closed(int error);
  void close(const char* reason);

  EventLoop& loop_;
  const tessera_btl_host& host_;
  Traffic& traffic_;
  tessera_process peer_;
  Descriptor socket_;
  std::unique_ptr<TlsSession> tls_;  // Destroyed when the socket is closed.
  int quiet_checks_ = 0;             // Checks for silence since an unfinished TLS record last grew.
  bool peer_may_exit_ = false;
  bool sent_close_frame_ = false;
  bool blocked_ = false;  // The kernel has not taken all.
  int write_error_ = 0;
  SilenceDetector silence_;

  PooledBuffer<capacity> output_;
  std::size_t filled_ = 0;
  std::size_t written_ = 0;
  bool in_direct_frame_ = false;
  std::size_t direct_written_ = 0;

  PooledBuffer<capacity> input_;
  std::size_t unparsed_ = 0;

  // A long frame goes straight to its place; with none, it stays in `input_` or goes to `aside_`.
  Prefix long_prefix_{};
  std::byte* long_payload_ = nullptr;
  std::size_t long_read_ = 0;
  PooledBuffer<largest_payload> aside_;
};

}  // namespace tessera::tcp
