// Frames and one-sided operations over one of libfabric's reliable datagram endpoints.
#include <tessera/packets/devices.hpp>
#include <tessera/packets/one_sided.hpp>
#include <tessera/packets/transport.hpp>

#include "second_rail.hpp"

namespace tessera::ofi {
namespace {

using namespace plugin;
using namespace plugin::packets;

const Param<Bytes> eager_limit{"eager_limit", 64_KiB, "Largest message sent before its receive is posted"};
const Param<Bytes> packet_size{"packet_size",
                               0,
                               "Short messages travel in packets of this size, at least 256. It must be the "
                               "same on all ranks. 0 stands for 16 KiB, or 65 KiB with the provider tcp",
                               {.minimum = 0, .maximum = 1_MiB}};
const Param<Bytes> smallest_direct{"smallest_direct", 64_KiB,
                                   "Longer contiguous messages are not copied into packets"};

constexpr std::size_t packets_under_way = 32;
constexpr std::size_t receive_buffers = 64;

// A card needs some microseconds for this much, which is well above the cost of a second read.
constexpr std::size_t smallest_split = 256_KiB;

static_assert(sizeof(Transfer::scratch) >= sizeof(fi_context2));

class Port final : public Fabric {
 public:
  explicit Port(Receiver& receiver) : receiver_{receiver} {
    const SignalHandlersKept handlers;
    EnvironmentDefaults defaults;
    const std::vector<RdmaCard> cards = list_rdma_cards();
    prepare_environment(defaults, cards);

    const bool wants_devices = wants_device_memory();  // Loading libfabric may load CUDA too.
    const std::vector<fi_info*> domains = choose_domains(libfabric_.emplace(), cards, wants_devices);
    info_ = domains.front();
    takes_device_memory_ = wants_devices && (info_->caps & FI_HMEM) != 0;
    rail_.emplace(*libfabric_, *info_);
    address_.assign(rail_->address().begin(), rail_->address().end());
    if (domains.size() > 1) open_second_rail(*domains.back());
    packet_bytes_ = packet_size != 0 ? std::max<Bytes>(packet_size, 256) : best_packet_size(*info_);
    if (can_inject_parts(*info_)) largest_in_parts_ = info_->tx_attr->inject_size;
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
            .needs_local_regions = rail_->needs(FI_MR_LOCAL),
            .serves_windows = windows_use(has_unaided_accesses(*info_)),
            .has_atomics = (info_->caps & FI_ATOMIC) != 0 && windows_use(has_atomics_in_hardware(*info_)),
            .cards = second_ ? 2U : 1U,
            .takes_device_memory = takes_device_memory_};
  }

  Data address() const override { return address_; }

  Link link_to(Data address) override {
    const std::size_t bytes = rail_->address().size();
    const bool has_two_rails = address.size() == 2 * bytes;
    const fi_addr_t link = rail_->add_peer(has_two_rails ? address.first(bytes) : address);
    if (link == FI_ADDR_NOTAVAIL) throw Declined{"the peer uses another provider"};
    if (has_two_rails && second_) second_->add_peer(link, address.last(bytes));
    return link;
  }

  void send(Link link, Data packet, Transfer& transfer) override {
    if (packet.size() > info_->tx_attr->inject_size)
      return rail_->follow(transfer, fi_send(rail_->endpoint(), packet.data(), packet.size(),
                                             descriptor_of(handle_of(transfer.local)), link, &transfer));
    rail_->follow(transfer, fi_inject(rail_->endpoint(), packet.data(), packet.size(), link));
    if (transfer.state == Transfer::State::under_way) transfer.finish();
  }

  // An injection copies the parts into the provider's own buffer.
  void send_with_tail(Link link, std::span<std::byte> packet, Data tail, Transfer& transfer) override {
    if (packet.size() > largest_in_parts_) return Fabric::send_with_tail(link, packet, tail, transfer);
    const iovec parts[] = {{packet.data(), packet.size() - tail.size()},
                           {const_cast<std::byte*>(tail.data()), tail.size()}};
    void* descriptors[] = {nullptr, nullptr};
    const fi_msg message{parts, descriptors, 2, link, &transfer, 0};
    rail_->follow(transfer, fi_sendmsg(rail_->endpoint(), &message, FI_INJECT | FI_COMPLETION));
    if (transfer.state == Transfer::State::unstarted) copy_tail(packet, tail);
  }

  Region register_memory(std::span<std::byte> memory, Permissions permissions, Data& key) override {
    auto region = std::make_unique<MemoryRegion>();
    region->handles[0] = rail_->register_memory(memory, permissions);
    if (region->handles[0] == nullptr) return nullptr;
    // Windows stay on one rail, since connecting the second would need their owners' help.
    if (second_ && memory.size() >= smallest_split && !permissions.remote_write)
      region->handles[1] = second_->rail().register_memory(memory, permissions);
    return with_key(std::move(region), memory.data(), key);
  }

  Region register_device_memory(const tessera_memory& memory, Data& key) override {
    if (!is_of_cuda(memory.accelerator)) return nullptr;
    auto region = std::make_unique<MemoryRegion>();
    region->is_on_device = true;
    region->handles[0] = rail_->register_memory({static_cast<std::byte*>(memory.start), memory.bytes},
                                                {.local_write = true, .remote_read = true}, &memory);
    return region->handles[0] != nullptr ? with_key(std::move(region), memory.start, key) : nullptr;
  }

  void deregister_memory(Region region) override {
    const std::unique_ptr<MemoryRegion> registered{static_cast<MemoryRegion*>(region)};
    for (fid_mr* handle : registered->handles)
      if (handle != nullptr) fi_close(&handle->fid);
  }

  RemoteRegion open_region(Link, Data key) override {
    const std::optional<Key> given = take<Key>(key);
    return given ? new Key{*given} : nullptr;
  }

  void close_region(RemoteRegion region) override { delete static_cast<Key*>(region); }

  void put(Link link, RemoteRegion region, std::uint64_t address, Data data, Transfer& transfer) override {
    rail_->write(place_in(region, link, address), data, handle_of(transfer.local), transfer);
  }

  void get(Link link, RemoteRegion region, std::uint64_t address, std::span<std::byte> place,
           Transfer& transfer) override {
    const SecondRail::Route first{place_in(region, link, address), handle_of(transfer.local)};
    const SecondRail::Route second{place_in(region, link, address, 1), handle_of(transfer.local, 1)};
    if (second_ && place.size() >= smallest_split && second_->reaches(link) &&
        second.from.key != FI_KEY_NOTAVAIL &&
        (second.local != nullptr || !needs_registration(transfer.local)))
      return second_->read(first, second, place, transfer);
    rail_->read(first.from, place, first.local, transfer);
  }

  void atomic(Link link, RemoteRegion region, std::uint64_t address, AtomicValues& values,
              Transfer& transfer) override {
    rail_->atomic(place_in(region, link, address), values, handle_of(transfer.local), transfer);
  }

  bool progress() override {
    // Each poll lets the provider receive more packets, and keeping those that find no buffer is expensive.
    fi_cq_msg_entry entries[receive_buffers];
    const ssize_t count = fi_cq_read(rail_->queue(), entries, receive_buffers);
    if (count == -FI_EAVAIL) take_error();
    for (ssize_t index = 0; index < count; ++index) complete(entries[index].op_context, entries[index].len);
    if (!unposted_.empty()) post_receives();
    return (second_ && second_->progress()) || count > 0 || count == -FI_EAVAIL;
  }

  int prepare_to_sleep() override {
    if (!unposted_.empty()) return cannot_wake;
    const int outcome = rail_->prepare_to_sleep();
    return outcome >= 0 && second_ ? second_->prepare_to_sleep() : outcome;
  }

 private:
  struct Arrival {
    Transfer transfer{};
    std::byte* bytes = nullptr;
  };

  struct Key {
    std::uint64_t origin;      // The address that the provider calls 0.
    std::uint64_t numbers[2];  // By rail.
  };

  struct MemoryRegion {
    fid_mr* handles[2] = {};  // By rail.
    Key key{};
    bool is_on_device = false;
  };

  Region with_key(std::unique_ptr<MemoryRegion> region, const void* start, Data& key) const {
    region->key = {rail_->needs(FI_MR_VIRT_ADDR) ? 0 : reinterpret_cast<std::uintptr_t>(start),
                   {fi_mr_key(region->handles[0]),
                    region->handles[1] != nullptr ? fi_mr_key(region->handles[1]) : FI_KEY_NOTAVAIL}};
    key = std::as_bytes(std::span{&region->key, 1});
    return region.release();
  }

  bool needs_registration(Region region) const {
    return rail_->needs(FI_MR_LOCAL) ||
           (region != nullptr && static_cast<MemoryRegion*>(region)->is_on_device);
  }

  static fid_mr* handle_of(Region region, int rail = 0) {
    return region != nullptr ? static_cast<MemoryRegion*>(region)->handles[rail] : nullptr;
  }

  static RemotePlace place_in(RemoteRegion region, Link link, std::uint64_t address, int rail = 0) {
    const Key& key = *static_cast<const Key*>(region);
    return {link, address - key.origin, key.numbers[rail]};
  }

  // The second rail's address is published after that of the first.
  void open_second_rail(fi_info& info) try {
    const Data address = second_.emplace(*libfabric_, info, *rail_).rail().address();
    if (address.size() == address_.size()) address_.insert(address_.end(), address.begin(), address.end());
  } catch (const Declined& declined) {
    note("the second card does not start: %s", declined.reason);
  }

  void make_receive_buffers() {
    const std::size_t bytes = receive_buffers * packet_bytes_;
    receive_memory_ = std::make_unique_for_overwrite<std::byte[]>(bytes);
    if (rail_->needs(FI_MR_LOCAL)) {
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
      if (fi_recv(rail_->endpoint(), arrival.bytes, packet_bytes_, descriptor_of(handle_of(receive_region_)),
                  FI_ADDR_UNSPEC, &arrival) != 0)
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
    const auto [context, reason] = rail_->take_failure();
    if (Arrival* arrival = as_arrival(context)) {
      warn("dropped a packet (%s). If the job hangs, check that all ranks have the same %s", reason,
           packet_size.full_name());
      unposted_.push_back(arrival);
    } else if (context != nullptr) {
      static_cast<Transfer*>(context)->finish(reason);
    }
  }

  Receiver& receiver_;
  std::optional<Functions> libfabric_;
  fi_info* info_ = nullptr;
  std::optional<Rail> rail_;
  std::optional<SecondRail> second_;
  std::vector<std::byte> address_;
  std::size_t packet_bytes_ = 0;
  std::size_t largest_in_parts_ = 0;
  bool takes_device_memory_ = false;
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
