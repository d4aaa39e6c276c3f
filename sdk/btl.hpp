// The C++ layer over btl.h: makes the table from a class whose members have the names of its functions.
//
//   constexpr tessera_btl table = btl_table<Pigeons>(TESSERA_BTL_WAKES);
#pragma once

#include <tessera/btl.h>

#include <cstddef>
#include <new>
#include <tessera/component.hpp>

namespace tessera::plugin {

// The constructor of a transport, and its `connect`, may throw this.
struct Declined {
  const char* reason;
};

namespace detail {

template <class Transport>
struct BtlAdapter {
  static Transport& self(void* instance) { return *static_cast<Transport*>(instance); }
  static auto& own(tessera_btl_endpoint* endpoint) {
    return *static_cast<typename Transport::Endpoint*>(endpoint);
  }

  static int start(const tessera_btl_host* host, void** instance) noexcept {
    try {
      *instance = new Transport(*host);
      return MPI_SUCCESS;
    } catch (const Declined& declined) {
      note("%s", declined.reason);
      return MPI_ERR_OTHER;
    } catch (const std::bad_alloc&) {
      return MPI_ERR_NO_MEM;
    }
  }

  static int connect(void* instance, tessera_process peer, tessera_btl_endpoint** endpoint) noexcept {
    try {
      *endpoint = &self(instance).connect(peer);
      return MPI_SUCCESS;
    } catch (const Declined& declined) {
      note("not for rank %u: %s", static_cast<unsigned>(peer), declined.reason);
      return MPI_ERR_UNSUPPORTED_OPERATION;
    } catch (const std::bad_alloc&) {
      return MPI_ERR_NO_MEM;
    }
  }

  // In these, `btl` is the instance and `to` an endpoint.

  static constexpr void add_frames(tessera_btl& table) {
    table.reaches = [](void* btl, tessera_process peer) noexcept -> int { return self(btl).reaches(peer); };
    table.progress = [](void* btl) noexcept -> int { return self(btl).progress(); };
    table.reserve = [](void* btl, tessera_btl_endpoint* to, std::size_t bytes) noexcept -> void* {
      return self(btl).reserve(own(to), bytes);
    };
    table.commit = [](void* btl, tessera_btl_endpoint* to, std::uint32_t kind, tessera_frame_header header,
                      std::size_t bytes) noexcept { self(btl).commit(own(to), kind, header, bytes); };
    if constexpr (requires { &Transport::fill; })
      table.fill = [](void* btl, tessera_btl_endpoint* to, void* room, const void* from,
                      std::size_t bytes) noexcept {
        self(btl).fill(own(to), static_cast<std::byte*>(room), static_cast<const std::byte*>(from), bytes);
      };
    if constexpr (requires { &Transport::commit_lazily; })
      table.commit_lazily = [](void* btl, tessera_btl_endpoint* to, std::uint32_t kind,
                               tessera_frame_header header, std::size_t bytes, int more_follows) noexcept {
        self(btl).commit_lazily(own(to), kind, header, bytes, more_follows != 0);
      };
    if constexpr (requires { &Transport::flush; })
      table.flush = [](void* btl) noexcept { self(btl).flush(); };
    if constexpr (requires { &Transport::send_directly; })
      table.send_directly = [](void* btl, tessera_btl_endpoint* to, std::uint32_t kind,
                               tessera_frame_header header, const void* payload,
                               std::size_t bytes) noexcept -> int {
        return self(btl).send_directly(own(to), kind, header, payload, bytes);
      };
  }

  static constexpr void add_lifecycle(tessera_btl& table) {
    if constexpr (requires { &Transport::prepare_to_sleep; })
      table.prepare_to_sleep = [](void* btl) noexcept -> int { return self(btl).prepare_to_sleep(); };
    if constexpr (requires { &Transport::count_traffic; })
      table.count_traffic = [](void* btl, std::uint64_t* sent, std::uint64_t* received) noexcept -> int {
        return self(btl).count_traffic(*sent, *received);
      };
    if constexpr (requires { &Transport::settle; })
      table.settle = [](void* btl) noexcept -> int { return self(btl).settle(); };
    if constexpr (requires { &Transport::reach_further; })
      table.reach_further = [](void* btl) noexcept { self(btl).reach_further(); };
    if constexpr (requires { &Transport::forget; })
      table.forget = [](void* btl, tessera_process peer) noexcept { self(btl).forget(peer); };
  }

  static constexpr void add_memory_access(tessera_btl& table) {
    table.register_memory = [](void* btl, void* start, std::size_t bytes, const void** key,
                               std::size_t* key_bytes) noexcept -> void* {
      return self(btl).register_memory(start, bytes, *key, *key_bytes);
    };
    table.deregister_memory = [](void* btl, void* registered) noexcept {
      self(btl).deregister_memory(registered);
    };
    table.open_region = [](void* btl, tessera_btl_endpoint* to, const void* key,
                           std::size_t key_bytes) noexcept -> void* {
      return self(btl).open_region(own(to), key, key_bytes);
    };
    table.close_region = [](void* btl, void* region) noexcept { self(btl).close_region(region); };
    table.put = [](void* btl, tessera_btl_endpoint* to, const tessera_btl_access* access) noexcept -> int {
      return self(btl).put(own(to), *access);
    };
    table.get = [](void* btl, tessera_btl_endpoint* to, const tessera_btl_access* access) noexcept -> int {
      return self(btl).get(own(to), *access);
    };
    if constexpr (requires { &Transport::atomic; })
      table.atomic = [](void* btl, tessera_btl_endpoint* to, const tessera_btl_access* access, int operation,
                        std::uint64_t operand, std::uint64_t expected) noexcept -> int {
        return self(btl).atomic(own(to), *access, operation, operand, expected);
      };
    if constexpr (requires { &Transport::flush_puts; })
      table.flush_puts = [](void* btl, tessera_btl_endpoint* to, std::uint64_t* finished) noexcept -> int {
        return self(btl).flush_puts(own(to), *finished);
      };
  }

  static constexpr void add_bulk_transfers(tessera_btl& table) {
    table.send_bulk = [](void* btl, tessera_btl_endpoint* to,
                         tessera_btl_transfer* transfer) noexcept -> int {
      return self(btl).send_bulk(own(to), *transfer);
    };
    // The endpoint stays a pointer, since that of a tagged receive may be null.
    table.receive_bulk = [](void* btl, tessera_btl_endpoint* from,
                            tessera_btl_transfer* transfer) noexcept -> int {
      return self(btl).receive_bulk(static_cast<typename Transport::Endpoint*>(from), *transfer);
    };
    table.withdraw_bulk = [](void* btl, tessera_btl_transfer* transfer) noexcept {
      self(btl).withdraw_bulk(*transfer);
    };
    if constexpr (requires { &Transport::cancel_receive; })
      table.cancel_receive = [](void* btl, tessera_btl_transfer* transfer) noexcept -> int {
        return self(btl).cancel_receive(*transfer);
      };
  }
};

}  // namespace detail

// Transport has a constructor that takes a const tessera_btl_host&, and a type Endpoint that derives from
// tessera_btl_endpoint. Each `start` makes one, which is never destroyed.
template <class Transport>
constexpr tessera_btl btl_table(std::uint32_t flags) {
  using Adapter = detail::BtlAdapter<Transport>;
  tessera_btl table{};
  table.size = sizeof table;
  table.version = TESSERA_BTL_VERSION;
  table.flags = flags;
  table.endpoint_size = sizeof(tessera_btl_endpoint);
  table.start = Adapter::start;
  table.connect = Adapter::connect;
  Adapter::add_frames(table);
  Adapter::add_lifecycle(table);
  if constexpr (requires { &Transport::put; }) Adapter::add_memory_access(table);
  if constexpr (requires { &Transport::send_bulk; }) Adapter::add_bulk_transfers(table);
  return table;
}

}  // namespace tessera::plugin
