// The C++ layer over btl.h: makes the table from a class whose members have the names of its functions.
//
//   constexpr tessera_btl table = btl_table<Pigeons>(TESSERA_BTL_WAKES);
#pragma once

#include <tessera/btl.h>

#include <new>
#include <tessera/component.hpp>

namespace tessera::plugin {

// Transport has a constructor that takes a const tessera_btl_host&, and a type Endpoint that derives from
// tessera_btl_endpoint. One is made, and never destroyed. The constructor and `connect` may throw Declined.
struct Declined {
  const char* reason;
};

namespace detail {

template <class Transport>
struct BtlAdapter {
  using Endpoint = typename Transport::Endpoint;

  alignas(Transport) static inline std::byte storage[sizeof(Transport)];
  static Transport& transport() { return *std::launder(reinterpret_cast<Transport*>(storage)); }

  static int start(const tessera_btl_host* host) noexcept {
    try {
      new (storage) Transport(*host);
      return MPI_SUCCESS;
    } catch (const Declined& declined) {
      note("%s", declined.reason);
      return MPI_ERR_OTHER;
    } catch (const std::bad_alloc&) {
      return MPI_ERR_NO_MEM;
    }
  }

  static int reaches(tessera_process peer) noexcept { return transport().reaches(peer); }

  static int connect(tessera_process peer, tessera_btl_endpoint** endpoint) noexcept {
    try {
      *endpoint = &transport().connect(peer);
      return MPI_SUCCESS;
    } catch (const Declined& declined) {
      note("not for rank %u: %s", static_cast<unsigned>(peer), declined.reason);
      return MPI_ERR_UNSUPPORTED_OPERATION;
    } catch (const std::bad_alloc&) {
      return MPI_ERR_NO_MEM;
    }
  }

  static void* reserve(tessera_btl_endpoint* endpoint, std::size_t bytes) noexcept {
    return transport().reserve(*static_cast<Endpoint*>(endpoint), bytes);
  }

  static void commit(tessera_btl_endpoint* endpoint, std::uint32_t kind, tessera_frame_header header,
                     std::size_t bytes) noexcept {
    transport().commit(*static_cast<Endpoint*>(endpoint), kind, header, bytes);
  }

  static int progress() noexcept { return transport().progress(); }
  static int prepare_to_sleep() noexcept { return transport().prepare_to_sleep(); }
  static int settle() noexcept { return transport().settle(); }
  static void flush() noexcept { transport().flush(); }
  static void reach_further() noexcept { transport().reach_further(); }
  static void forget(tessera_process peer) noexcept { transport().forget(peer); }

  static int count_traffic(std::uint64_t* sent, std::uint64_t* received) noexcept {
    return transport().count_traffic(*sent, *received);
  }

  static void commit_lazily(tessera_btl_endpoint* endpoint, std::uint32_t kind, tessera_frame_header header,
                            std::size_t bytes, int more_follows) noexcept {
    transport().commit_lazily(*static_cast<Endpoint*>(endpoint), kind, header, bytes, more_follows != 0);
  }

  static int send_directly(tessera_btl_endpoint* endpoint, std::uint32_t kind, tessera_frame_header header,
                           const void* payload, std::size_t bytes) noexcept {
    return transport().send_directly(*static_cast<Endpoint*>(endpoint), kind, header, payload, bytes);
  }

  static void fill(tessera_btl_endpoint* endpoint, void* room, const void* from, std::size_t bytes) noexcept {
    transport().fill(*static_cast<Endpoint*>(endpoint), static_cast<std::byte*>(room),
                     static_cast<const std::byte*>(from), bytes);
  }

  static void* expose(void* start, std::size_t bytes, const void** key, std::size_t* key_bytes) noexcept {
    return transport().expose(start, bytes, *key, *key_bytes);
  }

  static void* open_region(tessera_btl_endpoint* owner, const void* key, std::size_t key_bytes) noexcept {
    return transport().open_region(*static_cast<Endpoint*>(owner), key, key_bytes);
  }

  static void conceal(void* exposed) noexcept { transport().conceal(exposed); }
  static void close_region(void* region) noexcept { transport().close_region(region); }

  static int put(tessera_btl_endpoint* endpoint, const tessera_btl_access* access) noexcept {
    return transport().put(*static_cast<Endpoint*>(endpoint), *access);
  }

  static int get(tessera_btl_endpoint* endpoint, const tessera_btl_access* access) noexcept {
    return transport().get(*static_cast<Endpoint*>(endpoint), *access);
  }
};

}  // namespace detail

template <class Transport>
constexpr tessera_btl btl_table(std::uint32_t flags) {
  using Adapter = detail::BtlAdapter<Transport>;
  tessera_btl table{};
  table.size = sizeof table;
  table.version = TESSERA_BTL_VERSION;
  table.flags = flags;
  table.start = Adapter::start;
  table.reaches = Adapter::reaches;
  table.connect = Adapter::connect;
  table.reserve = Adapter::reserve;
  table.commit = Adapter::commit;
  table.progress = Adapter::progress;
  if constexpr (requires { &Transport::fill; }) table.fill = Adapter::fill;
  if constexpr (requires { &Transport::prepare_to_sleep; })
    table.prepare_to_sleep = Adapter::prepare_to_sleep;
  if constexpr (requires { &Transport::count_traffic; }) table.count_traffic = Adapter::count_traffic;
  if constexpr (requires { &Transport::settle; }) table.settle = Adapter::settle;
  if constexpr (requires { &Transport::commit_lazily; }) table.commit_lazily = Adapter::commit_lazily;
  if constexpr (requires { &Transport::flush; }) table.flush = Adapter::flush;
  if constexpr (requires { &Transport::send_directly; }) table.send_directly = Adapter::send_directly;
  if constexpr (requires { &Transport::reach_further; }) table.reach_further = Adapter::reach_further;
  if constexpr (requires { &Transport::forget; }) table.forget = Adapter::forget;
  if constexpr (requires { &Transport::expose; }) {
    table.expose = Adapter::expose;
    table.conceal = Adapter::conceal;
    table.open_region = Adapter::open_region;
    table.close_region = Adapter::close_region;
    table.put = Adapter::put;
    table.get = Adapter::get;
  }
  return table;
}

}  // namespace tessera::plugin
