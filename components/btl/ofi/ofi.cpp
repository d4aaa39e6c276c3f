// Frames, puts and gets over one of libfabric's reliable datagram endpoints.
#include <rdma/fi_cm.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_rma.h>
#include <rdma/fi_tagged.h>

#include <bit>
#include <tessera/packets/transport.hpp>

#include "provider.hpp"

namespace tessera::ofi {
namespace {

using namespace plugin;
using namespace plugin::packets;

const Param<Bytes> eager_limit{"eager_limit", 64_KiB, "Largest message sent before its receive is posted"};
const Param<Bytes> packet_size{
    "packet_size",
    16_KiB,
    "Short messages travel in packets of this size. It must be the same on all ranks",
    {.minimum = 256, .maximum = 1_MiB}};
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
    prepare_environment(defaults);

    info_ = &choose_provider(libfabric_.emplace());
    require(libfabric_->fi_fabric(info_->fabric_attr, &fabric_, nullptr));
    require(fi_domain(fabric_, info_, &domain_, nullptr));
    open_queue();
    open_endpoint();
    for (Arrival& arrival : arrivals_) unposted_.push_back(&arrival);
    post_receives();
  }

  Limits limits() const override { return {packet_size, packets_under_way, eager_limit, smallest_direct}; }
  Data address() const override { return address_; }

  Link link_to(Data address) override {
    fi_addr_t link = FI_ADDR_NOTAVAIL;
    if (address.size() != address_.size() || fi_av_insert(peers_, address.data(), 1, &link, 0, nullptr) != 1)
      throw Declined{"the peer uses another provider"};
    return link;
  }

  void send(Link link, Data packet, Transfer& transfer) override {
    if (packet.size() > info_->tx_attr->inject_size)
      return follow(transfer, fi_send(endpoint_, packet.data(), packet.size(), nullptr, link, &transfer));
    follow(transfer, fi_inject(endpoint_, packet.data(), packet.size(), link));
    if (transfer.state == Transfer::State::under_way) transfer.finish();
  }

  void send_tagged(Link link, std::uint64_t tag, Data data, Transfer& transfer) override {
    follow(transfer,
           fi_tsend(endpoint_, data.data(), data.size(), nullptr, link, tag & tag_bits_, &transfer));
  }

  void receive_tagged(std::uint64_t tag, std::span<std::byte> place, Transfer& transfer) override {
    follow(transfer, fi_trecv(endpoint_, place.data(), place.size(), nullptr, FI_ADDR_UNSPEC, tag & tag_bits_,
                              0, &transfer));
  }

  Region register_memory(std::span<std::byte> memory, Data& key) override {
    auto region = std::make_unique<RegisteredMemory>();
    if (fi_mr_reg(domain_, memory.data(), memory.size(), FI_REMOTE_READ | FI_REMOTE_WRITE, 0,
                  unguessable_key(), 0, &region->handle, nullptr) != 0)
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
    const std::unique_ptr<RegisteredMemory> registered{static_cast<RegisteredMemory*>(region)};
    fi_close(&registered->handle->fid);
  }

  RemoteRegion open_region(Link, Data key) override {
    const std::optional<Key> given = take<Key>(key);
    return given ? new Key{*given} : nullptr;
  }

  void close_region(RemoteRegion region) override { delete static_cast<Key*>(region); }

  void put(Link link, RemoteRegion region, std::uint64_t address, Data data, Transfer& transfer) override {
    const Key& key = *static_cast<const Key*>(region);
    const iovec local{const_cast<std::byte*>(data.data()), data.size()};
    const fi_rma_iov remote{address - key.origin, data.size(), key.number};
    const fi_msg_rma message{&local, nullptr, 1, link, &remote, 1, &transfer, 0};
    follow(transfer, fi_writemsg(endpoint_, &message, FI_COMPLETION | FI_DELIVERY_COMPLETE));
  }

  void get(Link link, RemoteRegion region, std::uint64_t address, std::span<std::byte> place,
           Transfer& transfer) override {
    const Key& key = *static_cast<const Key*>(region);
    follow(transfer, fi_read(endpoint_, place.data(), place.size(), nullptr, link, address - key.origin,
                             key.number, &transfer));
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
    std::unique_ptr<std::byte[]> bytes = std::make_unique_for_overwrite<std::byte[]>(packet_size);
  };

  struct Key {
    std::uint64_t number;
    std::uint64_t origin;  // The address that the provider calls 0.
  };

  struct RegisteredMemory {
    fid_mr* handle = nullptr;
    Key key{};
  };

  void require(int outcome) const {
    if (outcome != 0) throw Declined{libfabric_->fi_strerror(-outcome)};
  }

  bool needs(int mode) const { return (info_->domain_attr->mr_mode & mode) != 0; }

  std::uint64_t unguessable_key() {
    const std::uint64_t key = keyed_hash(job().secret(), {job().self(), ++regions_made_});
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
    const std::uint64_t format = info_->ep_attr->mem_tag_format;
    tag_bits_ = format == 0 ? UINT64_MAX : UINT64_MAX >> std::countl_zero(format);
  }

  void follow(Transfer& transfer, ssize_t outcome) const {
    if (outcome == 0) {
      transfer.state = Transfer::State::under_way;
    } else if (outcome != -FI_EAGAIN) {
      transfer.finish(libfabric_->fi_strerror(static_cast<int>(-outcome)));
    }
  }

  void post_receives() {
    for (; !unposted_.empty(); unposted_.pop_back()) {
      Arrival& arrival = *unposted_.back();
      if (fi_recv(endpoint_, arrival.bytes.get(), packet_size, nullptr, FI_ADDR_UNSPEC, &arrival) != 0)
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
    receiver_.on_packet({arrival->bytes.get(), bytes});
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
  std::uint64_t tag_bits_ = 0;
  std::uint64_t regions_made_ = 0;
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
