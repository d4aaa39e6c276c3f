#include "rail.hpp"

#include <rdma/fi_atomic.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_rma.h>
#include <sys/random.h>

#include <tessera/btl.hpp>

namespace tessera::ofi {
namespace {

using namespace plugin;
using namespace plugin::packets;

ssize_t start_access(decltype(&fi_readmsg) call, fid_ep* endpoint, std::uint64_t flags,
                     const RemotePlace& place, Data buffer, fid_mr* local, Transfer& transfer) {
  const iovec own{const_cast<std::byte*>(buffer.data()), buffer.size()};
  const fi_rma_iov remote{place.address, buffer.size(), place.key};
  void* descriptor = descriptor_of(local);
  const fi_msg_rma message{&own, &descriptor, 1, place.peer, &remote, 1, &transfer, 0};
  return call(endpoint, &message, flags);
}

}  // namespace

Rail::Rail(const Functions& libfabric, fi_info& info) : libfabric_{libfabric}, info_{info} {
  require(libfabric_.fi_fabric(info_.fabric_attr, &fabric_, nullptr));
  require(fi_domain(fabric_, &info_, &domain_, nullptr));
  open_queue();
  open_endpoint();
}

void Rail::require(int outcome) const {
  if (outcome != 0) throw Declined{libfabric_.fi_strerror(-outcome)};
}

void Rail::open_queue() {
  fi_cq_attr attributes{};
  attributes.format = FI_CQ_FORMAT_MSG;
  attributes.wait_obj = FI_WAIT_FD;
  if (has_usable_descriptor(info_) && fi_cq_open(domain_, &attributes, &queue_, nullptr) == 0) {
    if (fi_control(&queue_->fid, FI_GETWAIT, &events_) != 0) events_ = -1;
    return;
  }
  attributes.wait_obj = FI_WAIT_NONE;
  require(fi_cq_open(domain_, &attributes, &queue_, nullptr));
}

void Rail::open_endpoint() {
  fi_av_attr attributes{};
  attributes.type = info_.domain_attr->av_type;
  attributes.count = services().job->job_size();
  require(fi_av_open(domain_, &attributes, &peers_, nullptr));
  require(fi_endpoint(domain_, &info_, &endpoint_, nullptr));
  require(fi_ep_bind(endpoint_, &peers_->fid, 0));
  require(fi_ep_bind(endpoint_, &queue_->fid, FI_TRANSMIT | FI_RECV));
  require(fi_enable(endpoint_));

  std::size_t bytes = address_.size();
  require(fi_getname(&endpoint_->fid, address_.data(), &bytes));
  address_.resize(bytes);
}

fi_addr_t Rail::add_peer(Data address) {
  fi_addr_t peer = FI_ADDR_NOTAVAIL;
  const bool is_added =
      address.size() == address_.size() && fi_av_insert(peers_, address.data(), 1, &peer, 0, nullptr) == 1;
  return is_added ? peer : FI_ADDR_NOTAVAIL;
}

// Only a key that opens memory to peers must be unguessable.
std::uint64_t Rail::next_key(Permissions permissions) {
  std::uint64_t key = ++regions_made_;
  if (needs(FI_MR_PROV_KEY) || (!permissions.remote_read && !permissions.remote_write)) return key;
  if (getrandom(&key, sizeof key, 0) != sizeof key) fatal("cannot draw a key: %s", std::strerror(errno));
  const std::size_t bytes = info_.domain_attr->mr_key_size;
  return bytes > 0 && bytes < sizeof key ? key >> 8 * (sizeof key - bytes) : key >> 1;
}

fid_mr* Rail::register_memory(std::span<std::byte> memory, Permissions permissions,
                              const tessera_memory* device) {
  const std::uint64_t access = FI_SEND | FI_WRITE | (permissions.local_write ? FI_RECV | FI_READ : 0) |
                               (permissions.remote_read ? FI_REMOTE_READ : 0) |
                               (permissions.remote_write ? FI_REMOTE_WRITE : 0);
  const iovec whole{memory.data(), memory.size()};
  fi_mr_attr attributes{};
  attributes.mr_iov = &whole;
  attributes.iov_count = 1;
  attributes.access = access;
  attributes.requested_key = next_key(permissions);
  if (device != nullptr) {
    attributes.iface = FI_HMEM_CUDA;
    attributes.device.cuda = device->device;
  }
  fid_mr* region = nullptr;
  if (fi_mr_regattr(domain_, &attributes, 0, &region) != 0) return nullptr;
  if (needs(FI_MR_ENDPOINT) && (fi_mr_bind(region, &endpoint_->fid, 0) != 0 || fi_mr_enable(region) != 0)) {
    fi_close(&region->fid);
    return nullptr;
  }
  return region;
}

void Rail::write(const RemotePlace& to, Data data, fid_mr* local, Transfer& transfer) {
  follow(transfer, start_access(fi_writemsg, endpoint_, FI_COMPLETION | FI_DELIVERY_COMPLETE, to, data, local,
                                transfer));
}

// opx reports no plain fi_read.
void Rail::read(const RemotePlace& from, std::span<std::byte> place, fid_mr* local, Transfer& transfer) {
  follow(transfer, start_access(fi_readmsg, endpoint_, FI_COMPLETION, from, place, local, transfer));
}

void Rail::atomic(const RemotePlace& word, AtomicValues& values, fid_mr* local, Transfer& transfer) {
  constexpr fi_op operations[] = {FI_SUM, FI_BAND, FI_BOR, FI_BXOR, FI_ATOMIC_WRITE};  // As in btl.h.
  const fi_datatype type = values.bytes == sizeof(std::uint64_t) ? FI_UINT64 : FI_UINT32;
  const bool compares = values.operation == TESSERA_BTL_ATOMIC_COMPARE_AND_SWAP;
  void* descriptor = descriptor_of(local);
  const fi_ioc operand{&values.operand, 1};
  const fi_ioc expected{&values.expected, 1};
  fi_ioc result{&values.result, 1};
  const fi_rma_ioc remote{word.address, 1, word.key};
  const fi_msg_atomic message{&operand,  &descriptor,
                              1,         word.peer,
                              &remote,   1,
                              type,      compares ? FI_CSWAP : operations[values.operation],
                              &transfer, 0};
  // Without the second flag, cxi's result may come before the target's CPU can see the change.
  constexpr std::uint64_t flags = FI_COMPLETION | FI_DELIVERY_COMPLETE;
  follow(transfer, compares ? fi_compare_atomicmsg(endpoint_, &message, &expected, &descriptor, 1, &result,
                                                   &descriptor, 1, flags)
                            : fi_fetch_atomicmsg(endpoint_, &message, &result, &descriptor, 1, flags));
}

Rail::Failure Rail::take_failure() {
  fi_cq_err_entry entry{};
  if (fi_cq_readerr(queue_, &entry, 0) != 1) return {};
  return {entry.op_context, libfabric_.fi_strerror(entry.err)};
}

int Rail::prepare_to_sleep() {
  if (events_ < 0) return Fabric::cannot_wake;
  fid* watched = &queue_->fid;
  const int outcome = fi_trywait(fabric_, &watched, 1);
  return outcome == 0 ? events_ : outcome == -FI_EAGAIN ? Fabric::busy : Fabric::cannot_wake;
}

}  // namespace tessera::ofi
