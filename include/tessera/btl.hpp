// The C++ layer over btl.h: makes the table from a class whose members have the names of its functions.
//
//   constexpr tessera_btl table = btl_table<Pigeons>(TESSERA_BTL_WAKES);
#pragma once

#include <tessera/btl.h>

#include <new>
#include <tessera/component.hpp>

namespace tessera::plugin {

// Transport has a constructor that takes a tessera_btl_deliver* and may throw Declined, and a type Endpoint
// that derives from tessera_btl_endpoint. One is made, and never destroyed.
struct Declined {
  const char* reason;
};

namespace detail {

template <class Transport>
struct BtlAdapter {
  using Endpoint = typename Transport::Endpoint;

  alignas(Transport) static inline std::byte storage[sizeof(Transport)];
  static Transport& transport() { return *std::launder(reinterpret_cast<Transport*>(storage)); }

  static int start(tessera_btl_deliver* deliver) noexcept {
    try {
      new (storage) Transport(deliver);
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

  static void fill(tessera_btl_endpoint* endpoint, void* room, const void* from, std::size_t bytes) noexcept {
    transport().fill(*static_cast<Endpoint*>(endpoint), static_cast<std::byte*>(room),
                     static_cast<const std::byte*>(from), bytes);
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
  return table;
}

}  // namespace tessera::plugin
