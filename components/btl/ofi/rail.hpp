// A reliable datagram endpoint on one card, with all that it needs. It lasts until the process exits.
#pragma once

#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>

#include <tessera/packets/fabric.hpp>

#include "provider.hpp"

namespace tessera::ofi {

using plugin::packets::Data;
using plugin::packets::Transfer;

// Some bytes of a peer's registered memory, as one rail reaches them.
struct RemotePlace {
  fi_addr_t peer;
  std::uint64_t address;
  std::uint64_t key;
};

class Rail {
 public:
  Rail(const Functions& libfabric, fi_info& info);  // Throws Declined.

  bool needs(int mode) const { return (info_.domain_attr->mr_mode & mode) != 0; }
  fid_ep* endpoint() const { return endpoint_; }
  fid_cq* queue() const { return queue_; }
  Data address() const { return address_; }

  // FI_ADDR_NOTAVAIL if the address is not of this provider.
  fi_addr_t add_peer(Data address);

  // Null if the provider refuses. `device` is null for host memory, and otherwise CUDA's.
  fid_mr* register_memory(std::span<std::byte> memory, plugin::packets::Permissions permissions,
                          const tessera_memory* device = nullptr);

  // `local` is the registration that holds the buffer or the values, if there is one.
  void write(const RemotePlace& to, Data data, fid_mr* local, Transfer& transfer);
  void read(const RemotePlace& from, std::span<std::byte> place, fid_mr* local, Transfer& transfer);
  void atomic(const RemotePlace& word, plugin::packets::AtomicValues& values, fid_mr* local,
              Transfer& transfer);

  // Takes the result of the call that was to start the transfer.
  void follow(Transfer& transfer, ssize_t outcome) const {
    if (outcome == 0) {
      transfer.state = Transfer::State::under_way;
    } else if (outcome != -FI_EAGAIN) {
      transfer.finish(libfabric_.fi_strerror(static_cast<int>(-outcome)));
    }
  }

  struct Failure {
    void* context;  // Null if the provider names no operation.
    const char* reason;
  };
  Failure take_failure();  // For when the queue says -FI_EAVAIL.

  int descriptor() const { return events_; }  // Negative if there is none.
  int prepare_to_sleep();                     // As a Fabric's.

 private:
  void require(int outcome) const;
  void open_queue();
  void open_endpoint();
  std::uint64_t next_key(plugin::packets::Permissions permissions);

  const Functions& libfabric_;
  fi_info& info_;
  fid_fabric* fabric_ = nullptr;
  fid_domain* domain_ = nullptr;
  fid_cq* queue_ = nullptr;
  fid_av* peers_ = nullptr;
  fid_ep* endpoint_ = nullptr;
  int events_ = -1;
  std::vector<std::byte> address_ = std::vector<std::byte>(FI_NAME_MAX * 4);
  std::uint64_t regions_made_ = 0;
};

inline void* descriptor_of(fid_mr* local) { return local != nullptr ? fi_mr_desc(local) : nullptr; }

}  // namespace tessera::ofi
