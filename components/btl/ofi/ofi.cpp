// Frames, puts and gets over one of libfabric's reliable datagram endpoints.
#include <rdma/fi_cm.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_rma.h>

#include <tessera/packets/transport.hpp>

#include "provider.hpp"

namespace tessera::ofi {
namespace {

using namespace plugin;
using namespace plugin::packets;

const Param<Bytes> eager_limit{"eager_limit", 64_KiB, "Largest message sent before its receive is posted"};
const Param<Bytes> packet_size{"packet_size",
                               0,
                               "Short messages travel in packets of this size, at least 256. It must be the "
                               "same on all ranks. 0 stands for "
                               "16 KiB, or 65 KiB with the provider tcp",
                               {.minimum = 0, .maximum = 1_MiB}};
const Param<Bytes> smallest_direct{"smallest_direct", 64_KiB,
                                   "Longer contiguous messages are not copied into packets"};

constexpr std::size_t packets_under_way = 32;
constexpr std::size_t receive_buffers = 64;

static_assert(sizeof(Transfer::scratch) >= sizeof(fi_context2));

class Port final : public Fabric {
 public:
  explicit Port(Receiver& receiver) : receiver_{receiver} {
    const SignalHandlersKept handlers;
    EnvironmentDefaults defaults;
    const std::vector<RdmaCard> cards = list_rdma_cards();
    prepare_environment(defaults, cards);

    info_ = &choose_provider(libfabric_.emplace(), cards);
    require(libfabric_->fi_fabric(info_->fabric_attr, &fabric_, nullptr));
    require(fi_domain(fabric_, info_, &domain_, nullptr));
    packet_bytes_ = packet_size != 0 ? std::max<Bytes>(packet_size, 256) : best_packet_size(*info_);
    if (can_inject_parts(*info_)) largest_in_parts_ = info_->tx_attr->inject_size;
    open_queue();
    open_endpoint();
    make_receive_buffers();
    post_receives();
  }

  Limits limits() const override {
    // A socket carries one thing at a time, so there short messages wait for the current piece.
    const Bytes piece = is_software(*info_) ? 4_MiB : 1_GiB;
    return {.packet_bytes = packet_bytes_,
            .packets_under_way = packets_under_way,
            .eager_limit = eager_limit,
            .smallest_bulk = smallest_direct,
            .largest_get = std::min(piece, info_->ep_attr->max_msg_size),
            .pins_memory = !is_software(*info_),
            .needs_local_regions = needs(FI_MR_LOCAL)};
  }

  Data address() const override { return address_; }

  Link link_to(Data address) override {
    fi_addr_t link = FI_ADDR_NOTAVAIL;
    if (address.size() != address_.size() || fi_av_insert(peers_, address.data(), 1, &link, 0, nullptr) != 1)
      throw Declined{"the peer uses another provider"};
    return link;
  }

  void send(Link link, Data packet, Transfer& transfer) override {
    if (packet.size() > info_->tx_attr->inject_size)
      return follow(transfer, fi_send(endpoint_, packet.data(), packet.size(), descriptor_of(transfer.local),
                                      link, &transfer));
    follow(transfer, fi_inject(endpoint_, packet.data(), packet.size(), link));
    if (transfer.state == Transfer::State::under_way) transfer.finish();
  }

  // An injection copies the parts into the provider's own buffer.
  void send_with_tail(Link link, std::span<std::byte> packet, Data tail, Transfer& transfer) override {
    if (packet.size() > largest_in_parts_) return Fabric::send_with_tail(link, packet, tail, transfer);
    const iovec parts[] = {{packet.data(), packet.size() - tail.size()},
                           {const_cast<std::byte*>(tail.data()), tail.size()}};
    void* descriptors[] = {nullptr, nullptr};
    const fi_msg message{parts, descriptors, 2, link, &transfer, 0};
    follow(transfer, fi_sendmsg(endpoint_, &message, FI_INJECT | FI_COMPLETION));
    if (transfer.state == Transfer::State::unstarted) copy_tail(packet, tail);
  }

  Region register_memory(std::span<std::byte> memory, Permissions permissions, Data& key) override {
    const std::uint64_t access = FI_SEND | FI_WRITE | (permissions.local_write ? FI_RECV | FI_READ : 0) |
                                 (permissions.remote_read ? FI_REMOTE_READ : 0) |
                                 (permissions.remote_write ? FI_REMOTE_WRITE : 0);
    auto region = std::make_unique<MemoryRegion>();
    if (fi_mr_reg(domain_, memory.data(), memory.size(), access, 0, next_key(permissions), 0, &region->handle,
                  nullptr) != 0)
      return nullptr;
    if (needs(FI_MR_ENDPOINT) &&
        (fi_mr_bind(region->handle, &endpoint_->fid, 0) != 0 || fi_mr_enable(region->handle) != 0)) {
      fi_close(&region->handle->fid);
      return nullptr;
    }
    region->key = {fi_mr_key(region->handle),
                   needs(FI_MR_VIRT_ADDR) ? 0 : reinterpret_cast<std::uintptr_t>(memory.data())};
    key = std::as_bytes(std::span{&region->key, 1});
    return region.release();
  }

  void deregister_memory(Region region) override {
    const std::unique_ptr<MemoryRegion> registered{static_cast<MemoryRegion*>(region)};
    fi_close(&registered->handle->fid);
  }

  RemoteRegion open_region(Link, Data key) override {
    const std::optional<Key> given = take<Key>(key);
    return given ? new Key{*given} : nullptr;
  }

  void close_region(RemoteRegion region) override { delete static_cast<Key*>(region); }

  void put(Link link, RemoteRegion region, std::uint64_t address, Data data, Transfer& transfer) override {
    start_access(fi_writemsg, FI_COMPLETION | FI_DELIVERY_COMPLETE, link, region, address, data, transfer);
  }

  // opx reports no plain fi_read.
  void get(Link link, RemoteRegion region, std::uint64_t address, std::span<std::byte> place,
           Transfer& transfer) override {
    start_access(fi_readmsg, FI_COMPLETION, link, region, address, place, transfer);
  }

  bool progress() override {
    // Each poll lets the provider receive more packets, and keeping those that find no buffer is expensive.
    fi_cq_msg_entry entries[receive_buffers];
    const ssize_t count = fi_cq_read(queue_, entries, receive_buffers);
    if (count == -FI_EAVAIL) take_error();
    for (ssize_t index = 0; index < count; ++index) complete(entries[index].op_context, entries[index].len);
    if (!unposted_.empty()) post_receives();
    return count > 0 || count == -FI_EAVAIL;
  }

  int prepare_to_sleep() override {
    if (events_ < 0 || !unposted_.empty()) return cannot_wake;
    fid* watched = &queue_->fid;
    const int outcome = fi_trywait(fabric_, &watched, 1);
    return outcome == 0 ? events_ : outcome == -FI_EAGAIN ? busy : cannot_wake;
  }

 private:
  struct Arrival {
    Transfer transfer{};
    std::byte* bytes = nullptr;
  };

  struct Key {
    std::uint64_t number;
    std::uint64_t origin;  // The address that the provider calls 0.
  };

  struct MemoryRegion {
    fid_mr* handle = nullptr;
    Key key{};
  };

  void require(int outcome) const {
    if (outcome != 0) throw Declined{libfabric_->fi_strerror(-outcome)};
  }

  bool needs(int mode) const { return (info_->domain_attr->mr_mode & mode) != 0; }

  static void* descriptor_of(Region region) {
    return region != nullptr ? fi_mr_desc(static_cast<MemoryRegion*>(region)->handle) : nullptr;
  }

  void start_access(decltype(&fi_readmsg) call, std::uint64_t flags, Link link, RemoteRegion region,
                    std::uint64_t address, Data buffer, Transfer& transfer) {
    const Key& key = *static_cast<const Key*>(region);
    const iovec local{const_cast<std::byte*>(buffer.data()), buffer.size()};
    const fi_rma_iov remote{address - key.origin, buffer.size(), key.number};
    void* descriptor = descriptor_of(transfer.local);
    const fi_msg_rma message{&local, &descriptor, 1, link, &remote, 1, &transfer, 0};
    follow(transfer, call(endpoint_, &message, flags));
  }

  // Only a key that opens memory to peers must be unguessable. Others are needed before the job has a secret.
  std::uint64_t next_key(Permissions permissions) {
    ++regions_made_;
    if (!permissions.remote_read && !permissions.remote_write) return regions_made_;
    const std::uint64_t key = keyed_hash(job().secret(), {job().self(), regions_made_});
    const std::size_t bytes = info_->domain_attr->mr_key_size;
    return bytes > 0 && bytes < sizeof key ? key >> 8 * (sizeof key - bytes) : key >> 1;
  }

  void open_queue() {
    fi_cq_attr attributes{};
    attributes.format = FI_CQ_FORMAT_MSG;
    attributes.wait_obj = FI_WAIT_FD;
    if (has_usable_descriptor(*info_) && fi_cq_open(domain_, &attributes, &queue_, nullptr) == 0) {
      if (fi_control(&queue_->fid, FI_GETWAIT, &events_) != 0) events_ = -1;
      return;
    }
    attributes.wait_obj = FI_WAIT_NONE;
    require(fi_cq_open(domain_, &attributes, &queue_, nullptr));
  }

  void open_endpoint() {
    fi_av_attr attributes{};
    attributes.type = info_->domain_attr->av_type;
    attributes.count = job().job_size();
    require(fi_av_open(domain_, &attributes, &peers_, nullptr));
    require(fi_endpoint(domain_, info_, &endpoint_, nullptr));
    require(fi_ep_bind(endpoint_, &peers_->fid, 0));
    require(fi_ep_bind(endpoint_, &queue_->fid, FI_TRANSMIT | FI_RECV));
    require(fi_enable(endpoint_));

    std::size_t bytes = address_.size();
    require(fi_getname(&endpoint_->fid, address_.data(), &bytes));
    address_.resize(bytes);
  }

  void follow(Transfer& transfer, ssize_t outcome) const {
    if (outcome == 0) {
      transfer.state = Transfer::State::under_way;
    } else if (outcome != -FI_EAGAIN) {
      transfer.finish(libfabric_->fi_strerror(static_cast<int>(-outcome)));
    }
  }

  void make_receive_buffers() {
    const std::size_t bytes = receive_buffers * packet_bytes_;
    receive_memory_ = std::make_unique_for_overwrite<std::byte[]>(bytes);
    if (needs(FI_MR_LOCAL)) {
      Data key;
      receive_region_ = register_memory({receive_memory_.get(), bytes}, {.local_write = true}, key);
      if (receive_region_ == nullptr) throw Declined{PacketPool::cannot_register};
    }
    for (Arrival& arrival : arrivals_) {
      arrival.bytes = &receive_memory_[unposted_.size() * packet_bytes_];
      unposted_.push_back(&arrival);
    }
  }

  void post_receives() {
    for (; !unposted_.empty(); unposted_.pop_back()) {
      Arrival& arrival = *unposted_.back();
      if (fi_recv(endpoint_, arrival.bytes, packet_bytes_, descriptor_of(receive_region_), FI_ADDR_UNSPEC,
                  &arrival) != 0)
        return;
    }
  }

  Arrival* as_arrival(void* context) {
    const std::less<const void*> is_before;
    const bool within = !is_before(context, arrivals_) && is_before(context, std::end(arrivals_));
    return within ? static_cast<Arrival*>(context) : nullptr;
  }

  void complete(void* context, std::size_t bytes) {
    Arrival* arrival = as_arrival(context);
    if (arrival == nullptr) return static_cast<Transfer*>(context)->finish();
    receiver_.on_packet({arrival->bytes, bytes});
    unposted_.push_back(arrival);
  }

  void take_error() {
    fi_cq_err_entry entry{};
    if (fi_cq_readerr(queue_, &entry, 0) != 1) return;
    const char* reason = libfabric_->fi_strerror(entry.err);
    if (Arrival* arrival = as_arrival(entry.op_context)) {
      warn("dropped a packet (%s). If the job hangs, check that all ranks have the same %s", reason,
           packet_size.full_name());
      unposted_.push_back(arrival);
    } else if (entry.op_context != nullptr) {
      static_cast<Transfer*>(entry.op_context)->finish(reason);
    }
  }

  Receiver& receiver_;
  std::optional<Functions> libfabric_;
  fi_info* info_ = nullptr;
  fid_fabric* fabric_ = nullptr;
  fid_domain* domain_ = nullptr;
  fid_cq* queue_ = nullptr;
  fid_av* peers_ = nullptr;
  fid_ep* endpoint_ = nullptr;
  int events_ = -1;
  std::vector<std::byte> address_ = std::vector<std::byte>(FI_NAME_MAX * 4);
  std::size_t packet_bytes_ = 0;
  std::size_t largest_in_parts_ = 0;
  std::uint64_t regions_made_ = 0;
  std::unique_ptr<std::byte[]> receive_memory_;
  Region receive_region_ = nullptr;
  Arrival arrivals_[receive_buffers];
  std::vector<Arrival*> unposted_;
};

constexpr tessera_btl table = btl_table<Transport<Port>>(TESSERA_BTL_RDMA | TESSERA_BTL_OTHER_JOBS);

}  // namespace
}  // namespace tessera::ofi

TESSERA_COMPONENT(.framework = "btl", .interface_version = TESSERA_BTL_VERSION, .name = "ofi",
                  .description = "Messages between hosts, over libfabric", .priority = 50,
                  .interface = &tessera::ofi::table,
                  .needed_when = "remote_peers and path:/dev/infiniband or remote_peers and path:/dev/cxi0")
