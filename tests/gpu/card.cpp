// A btl that stands in for a network card which can read the stand-in's device memory. Packets are datagrams
// between the processes of one host.
#include <dlfcn.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/un.h>

#include <tessera/descriptor.hpp>
#include <tessera/packets/transport.hpp>

#include "stand_in/controls.hpp"

namespace {

using namespace tessera::plugin;
using namespace tessera::plugin::packets;

enum class Behaviour { works, refuses, fails, moves_nothing };

const Param<Behaviour> device_memory{"device_memory",
                                     Behaviour::works,
                                     "What the card does with device memory",
                                     {.choices = "works,refuses,fails,moves_nothing"}};

constexpr std::size_t packet_bytes = 8192;

// Registered memory.
struct Key {
  std::intptr_t shift;  // From its addresses to its bytes.
  std::intptr_t is_on_device;
};

std::intptr_t shift_of(const void* start) {
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  const auto backing = reinterpret_cast<decltype(stand_in_backing)*>(dlsym(driver, "stand_in_backing"));
  return static_cast<const std::byte*>(backing(start)) - static_cast<const std::byte*>(start);
}

sockaddr_un address_of(pid_t process) {
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  std::snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "tessera card %d", process);
  return address;
}

class Card final : public Fabric {
 public:
  explicit Card(Receiver& receiver) : receiver_{receiver} {
    prctl(PR_SET_PTRACER, getppid(), 0, 0, 0);  // For Yama, where there is one.
    const sockaddr_un own = address_of(process_);
    if (bind(socket_.get(), reinterpret_cast<const sockaddr*>(&own), sizeof own) != 0)
      throw Declined{"cannot bind"};
  }

  Limits limits() const override {
    return {.packet_bytes = packet_bytes,
            .packets_under_way = 4,
            .eager_limit = 16384,
            .smallest_bulk = 16384,
            .takes_device_memory = true};
  }

  Data address() const override { return std::as_bytes(std::span{&process_, 1}); }
  Link link_to(Data address) override { return *take<pid_t>(address); }

  void send(Link to, Data packet, Transfer& transfer) override {
    const sockaddr_un peer = address_of(static_cast<pid_t>(to));
    if (sendto(socket_.get(), packet.data(), packet.size(), 0, reinterpret_cast<const sockaddr*>(&peer),
               sizeof peer) >= 0)
      return transfer.finish();
    if (errno != EAGAIN) transfer.finish("the peer has gone");
  }

  bool progress() override {
    std::byte packet[packet_bytes];
    const ssize_t bytes = recv(socket_.get(), packet, sizeof packet, 0);
    if (bytes > 0) receiver_.on_packet({packet, static_cast<std::size_t>(bytes)});
    return bytes > 0;
  }

  int prepare_to_sleep() override { return socket_.get(); }

  Region register_memory(std::span<std::byte>, Permissions, Data& key) override {
    return with_key({0, 0}, key);
  }
  Region register_device_memory(const tessera_memory& memory, Data& key) override {
    return device_memory != Behaviour::refuses ? with_key({shift_of(memory.start), 1}, key) : nullptr;
  }
  void deregister_memory(Region region) override { delete static_cast<Key*>(region); }
  RemoteRegion open_region(Link, Data key) override { return new Key{*take<Key>(key)}; }
  void close_region(RemoteRegion region) override { delete static_cast<Key*>(region); }

  void put(Link, RemoteRegion, std::uint64_t, Data, Transfer& transfer) override {
    transfer.finish("no puts");
  }

  void get(Link from, RemoteRegion region, std::uint64_t address, std::span<std::byte> place,
           Transfer& transfer) override {
    const Key remote = *static_cast<Key*>(region);
    const Key local = transfer.local != nullptr ? *static_cast<Key*>(transfer.local) : Key{};
    if (device_memory == Behaviour::fails && local.is_on_device != 0)
      return transfer.finish("no way to the device");
    if (device_memory == Behaviour::moves_nothing && remote.is_on_device != 0) return transfer.finish();
    const iovec own{place.data() + local.shift, place.size()};
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it is an address of the peer's.
    const iovec theirs{reinterpret_cast<void*>(address + remote.shift), place.size()};
    const bool has_read =
        process_vm_readv(static_cast<pid_t>(from), &own, 1, &theirs, 1, 0) == std::ssize(place);
    transfer.finish(has_read ? nullptr : "the peer's memory cannot be read");
  }

 private:
  static Region with_key(Key contents, Data& key) {
    auto* region = new Key{contents};
    key = std::as_bytes(std::span{region, 1});
    return region;
  }

  Receiver& receiver_;
  pid_t process_ = getpid();
  Descriptor socket_{socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
};

constexpr tessera_btl table = btl_table<Transport<Card>>(0);

}  // namespace

TESSERA_COMPONENT(.framework = "btl", .interface_version = TESSERA_BTL_VERSION, .name = "card",
                  .description = "A stand-in for a network card", .priority = 1, .interface = &table,
                  .needed_when = "requested")
