// The btl framework: starts a worker's btl instances, and picks one for each peer.
#pragma once

#include <tessera/btl.h>
#include <tessera/services.h>

#include <cstdint>
#include <list>
#include <string>
#include <string_view>
#include <vector>

#include "frameworks/btl/directory.hpp"

namespace tessera::btl {

// The way to one peer. The calls of the fast path are copied from the table.
struct Channel {
  void* instance = nullptr;
  tessera_btl_endpoint* endpoint = nullptr;
  decltype(tessera_btl::reserve) reserve = nullptr;
  decltype(tessera_btl::commit) commit = nullptr;
  decltype(tessera_btl::fill) fill = nullptr;  // These may stay null.
  decltype(tessera_btl::commit_lazily) commit_lazily = nullptr;
  decltype(tessera_btl::send_directly) send_directly = nullptr;
  const tessera_btl* table = nullptr;  // Entries that the plugin lacks are null.
  std::string_view name{};
  std::uint32_t bulk_btl = 0;     // A hash of the name if the btl has bulk transfers, and otherwise 0.
  tessera_btl_endpoint limits{};  // Fields that the plugin lacks are 0.
};

// What has gone through networks. Unless `certain`, a message may be in flight whatever the counts are.
struct TrafficCount {
  std::uint64_t sent = 0;
  std::uint64_t received = 0;
  bool certain = true;
};

// For messages: the name of the btl whose instance was given `host`.
std::string_view name_of(const tessera_btl_host& host);

class Transports {
 public:
  // Each instance gets a copy of `host`.
  Transports(const tessera_btl_host& host, tessera_process self, bool tolerates_faults)
      : host_{host}, self_{self}, tolerates_faults_{tolerates_faults} {}

  // Starts every component that is willing. Later calls do nothing.
  void start(const tessera_services& services);
  // For a further worker: starts another instance of each of those btls that allow it.
  void start_beside(const Transports& first);
  bool has_instances_for(tessera_process peer) const;  // Whether the peer's btl allows that.
  // Starts one instance. Returns false if it declines.
  bool add(std::string_view name, int priority, const tessera_btl& table);

  // Before a connect handshake: starts the btls that had nobody to talk to.
  void prepare_for_remote_jobs();
  bool offers_shared_memory() const;
  // For when shared memory does not reach some remote job: starts the networks, and opens them to other
  // hosts.
  void reach_further();
  void forget(tessera_process peer);

  bool reaches_whole_job() const { return reaches_whole_job_; }
  // Both throw, with the reason, if no transport reaches the peer.
  void require_reachable(tessera_process peer) const;
  Channel connect(tessera_process peer);

  // Null unless some btl lets peers put and get.
  Directory* directory() const { return directory_.get(); }

  bool shares_memory_with(tessera_process peer) const;

  // Whether a sleeping process is woken by whatever any transport brings.
  bool all_wake_sleepers() const;
  // Stores the networks' descriptors and returns how many, or -1 if there is work already.
  int prepare_to_sleep(int* descriptors);
  TrafficCount count_traffic() const;

  // Whether the process could exit now without harm to what it has sent. Ask again after more progress.
  bool settle();

  // Sends the frames that were committed lazily.
  void flush() {
    for (const auto& [flush_instance, instance] : flushers_) flush_instance(instance);
  }

  // Returns whether any transport had something to do.
  bool progress() {
    int worked = 0;
    for (const auto& [poll, instance] : pollers_) worked |= poll(instance);
    return worked != 0;
  }

 private:
  struct Instance : tessera_btl_host {
    std::string_view name;
    int priority;
    tessera_btl table;
    void* handle = nullptr;
    bool used = false;

    bool has(std::uint32_t flag) const { return (table.flags & flag) != 0; }
    // Only the first worker's descriptors are watched during a sleep.
    bool serves_all_workers() const { return has(TESSERA_BTL_MANY_INSTANCES) && has(TESSERA_BTL_WAKES); }
    bool reaches(tessera_process peer) const;
    Channel channel() const;
  };
  friend std::string_view name_of(const tessera_btl_host& host);

  void start_components(bool remote_peers);
  void start_component(std::string_view name, int priority, const tessera_btl& table);
  const Instance* instance_for(tessera_process peer) const;
  void warn_if_card_is_unused(std::string_view used) const;
  [[noreturn]] void reject_unreachable(tessera_process peer) const;

  std::vector<std::pair<decltype(tessera_btl::progress), void*>> pollers_;
  std::vector<std::pair<decltype(tessera_btl::flush), void*>> flushers_;
  tessera_btl_host host_;
  tessera_process self_;
  bool tolerates_faults_;
  const tessera_services* services_ = nullptr;
  std::list<Instance> instances_;  // By descending priority.
  std::unique_ptr<Directory> directory_;
  std::vector<std::string_view> asked_;
  std::string refusal_;      // Why a component that the user named did not start.
  std::string why_no_card_;  // What the btls for RDMA cards said as they declined.
  bool started_ = false;
  bool reaches_whole_job_ = false;
  bool is_prepared_for_remote_jobs_ = false;
  bool reaches_further_ = false;
};

}  // namespace tessera::btl
