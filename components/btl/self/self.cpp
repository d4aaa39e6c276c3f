// Frames from a process to itself.
#include <cstring>
#include <memory>
#include <tessera/btl.hpp>

namespace {

using namespace tessera::plugin;

const Param<Bytes> eager_limit{"eager_limit", 1_MiB, "Largest message sent before its receive is posted"};

// Different workers' instances must share no cache line.
class alignas(128) Loopback {
 public:
  using Endpoint = tessera_btl_endpoint;

  explicit Loopback(const tessera_btl_host& host) : host_{host} {}

  bool reaches(tessera_process peer) const { return peer == self_; }

  Endpoint& connect(tessera_process) {
    queue_ = std::make_unique_for_overwrite<std::byte[]>(capacity);
    return endpoint_;
  }

  void* reserve(Endpoint&, std::size_t bytes) {
    return written_ + footprint(bytes) <= capacity ? &queue_[written_ + sizeof(Frame)] : nullptr;
  }

  void commit(Endpoint&, std::uint32_t kind, tessera_frame_header header, std::size_t bytes) {
    const Frame frame{header, bytes, kind};
    std::memcpy(&queue_[written_], &frame, sizeof frame);
    written_ += footprint(bytes);
  }

  // Delivering a frame may queue another, which is delivered in the same call.
  bool progress() {
    if (written_ == 0) return false;
    for (std::size_t read = 0; read < written_;) {
      Frame frame;
      std::memcpy(&frame, &queue_[read], sizeof frame);
      host_.deliver(&host_, self_, frame.kind, frame.header, &queue_[read + sizeof frame], frame.bytes);
      read += footprint(frame.bytes);
    }
    written_ = 0;
    return true;
  }

 private:
  struct Frame {
    tessera_frame_header header;
    std::size_t bytes;
    std::uint32_t kind;
  };

  // Small enough that what passes through stays in the cache.
  static constexpr std::size_t capacity = 64_KiB;
  static constexpr std::size_t fragment = 16_KiB;

  static std::size_t footprint(std::size_t bytes) { return sizeof(Frame) + (bytes + 31) / 32 * 32; }

  std::size_t written_ = 0;
  std::unique_ptr<std::byte[]> queue_;
  const tessera_btl_host& host_;
  tessera_process self_ = services().job->self();
  Endpoint endpoint_{.eager_limit = eager_limit,
                     .smallest_fragment = fragment,
                     .largest_fragment = fragment,
                     .smallest_direct = 0,
                     .largest_direct = 0};
};

// A frame to itself needs no wake-up: the process that commits it is awake.
constexpr tessera_btl table =
    btl_table<Loopback>(TESSERA_BTL_WAKES | TESSERA_BTL_MANY_INSTANCES | TESSERA_BTL_ONLY_SELF);

}  // namespace

TESSERA_COMPONENT(.framework = "btl", .interface_version = TESSERA_BTL_VERSION, .name = "self",
                  .description = "Messages from a process to itself", .priority = 100, .interface = &table)
