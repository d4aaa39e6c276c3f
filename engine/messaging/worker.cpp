#include "engine/messaging/worker.hpp"

#include "engine/messaging/credit.hpp"
#include "engine/messaging/failure_monitor.hpp"
#include "engine/messaging/receive.hpp"

namespace tessera {

Worker::Worker(Process self, int job_size, bool tolerates_faults, int index)
    : transports{{.size = sizeof(tessera_btl_host),
                  .worker = static_cast<std::uint32_t>(index),
                  .runtime = this,
                  .deliver = deliver_frame,
                  .place = place_frame,
                  .lost = on_peer_lost},
                 self,
                 tolerates_faults},
      failures{*this, tolerates_faults},
      credit_in_reserve{tessera::credit_in_reserve()},
      index_{index},
      self_{self},
      job_size_{static_cast<Process>(job_size)},
      peers_{static_cast<Peer**>(std::calloc(job_size, sizeof(void*))), std::free} {
  if (!peers_) throw std::bad_alloc();
  by_index_[index] = this;
  std::atomic<Worker*>* last = &first_;
  while (*last != nullptr) last = &last->load()->next_;
  last->store(this, std::memory_order_release);  // Publishes the worker to `first`.
}

Worker::~Worker() {
  std::atomic<Worker*>* link = &first_;
  while (*link != this) link = &link->load()->next_;
  *link = next();
  unexpected.drop_if([](const Message&) { return true; });
}

Peer* Worker::find_peer(Process process) {
  if (process < job_size_) return peers_[process];
  const auto found = remote_job_peers_.find(process);
  return found != remote_job_peers_.end() ? &found->second : nullptr;
}

Peer& Worker::find_or_make_peer(Process process) {
  if (process < job_size_) return *(peers_[process] = &job_peers_.emplace_back(*this, process));
  return remote_job_peers_.try_emplace(process, *this, process).first->second;
}

void Worker::forget_peer(Process process) {
  Peer& peer = remote_job_peers_.at(process);
  unexpected.drop_if([&](const Message& message) { return message.from == &peer; });
  outgoing.stop(peer);
  device_transfers.forget_ended();
  accelerator::unmap_all_of(process);
  remote_job_peers_.erase(process);
}

Ref<Communicator> Worker::make_communicator(Ref<const Group> group, ContextId context, std::uint32_t session,
                                            Ref<const ErrorHandler> handler) {
  Ref<Communicator> made = make<Communicator>(*this, std::move(group), context, session, std::move(handler));
  failures.mark(*made);
  return made;
}

void Worker::set_context(Communicator& communicator, ContextId context) {
  communicator.context_ = context;
  failures.mark(communicator);
}

void Worker::make_inter(Communicator& communicator, Communicator::Bridge bridge) {
  communicator.peers_ = bridge.remote_group.get();
  communicator.remote_size = bridge.remote_group->size();
  communicator.local = bridge.local.get();
  communicator.bridge_ = std::make_unique<const Communicator::Bridge>(std::move(bridge));
  failures.mark(communicator);
}

Ref<Request> Worker::start_activity(std::unique_ptr<Activity> activity, Ref<Communicator> on) {
  Ref<Request> request = make_request(std::move(on));
  request->activity = std::move(activity);
  activities.add(*request);
  return request;
}

}  // namespace tessera
