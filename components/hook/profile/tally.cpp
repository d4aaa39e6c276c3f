#include "tally.hpp"

#include <algorithm>
#include <bit>
#include <tessera/linux.hpp>
#include <utility>

namespace tessera::profile {
namespace {

using plugin::now;

// A message takes this long even if nobody is late.
constexpr Nanoseconds latency_allowed = 10'000;

void attribute_to(std::int64_t rank, Usage& usage) {
  usage.ranks = 1;
  usage.least = usage.most = {usage.time, rank};
}

}  // namespace

void Tally::call_begins(const tessera_hook_call& call) {
  if (paused_at_ != 0) return;
  SiteUsage& site = sites_[{call.site, call.name}];
  if (open_calls_.empty() && (call.kinds & TESSERA_CALL_POLLS) == 0)
    site.lead += std::max<Nanoseconds>(call.start - last_end_, 0);
  open_calls_.push_back({call, &site, call.start});
}

void Tally::call_ends(const tessera_hook_call& call) {
  const auto open = std::ranges::find_if(open_calls_, [&](const OpenCall& candidate) {
    return candidate.call.thread == call.thread && candidate.call.start == call.start &&
           candidate.call.name == call.name;
  });
  if (open == open_calls_.end()) return;
  SiteUsage& site = *open->site;
  open_calls_.erase(open);
  // The calls that a sample stands for cannot have taken longer than the time since the last one.
  const Nanoseconds own = call.duration - call.nested;
  const Nanoseconds earlier = std::clamp<Nanoseconds>(call.start - last_end_, 0, own * (call.weight - 1));
  site.usage.add({.calls = call.weight, .bytes = call.bytes, .time = own + earlier, .least = {}, .most = {}});
  site.kinds |= call.kinds;
  if (call.communicator != nullptr && site.communicator.empty()) site.communicator = call.communicator;
  timeline_.add(call.start - earlier - started_, own + earlier);
  last_end_ = call.start + call.duration;
  if ((call.kinds & TESSERA_CALL_ONE_SIDED) != 0 && call.peer >= 0) add_flow(call.peer, call.bytes);
}

void Tally::add_flow(std::int64_t peer, std::int64_t bytes) {
  ++messages_by_size_[static_cast<int>(std::bit_width(static_cast<std::uint64_t>(bytes)))];
  if (TESSERA_IS_OF_OTHER_JOB(static_cast<tessera_process>(peer))) return;
  Flow& flow = flows_.try_emplace(peer, Flow{rank_, peer}).first->second;
  ++flow.messages;
  flow.bytes += bytes;
}

void Tally::message_sent(const tessera_hook_message& message) {
  if (paused_at_ == 0 && message.is_internal == 0)
    add_flow(static_cast<std::int64_t>(message.peer), message.bytes);
}

// This thread's innermost call, if that is one which waits for the program's messages.
Tally::OpenCall* Tally::waiting_call() {
  static thread_local const int thread = plugin::thread_id();
  const auto open = std::find_if(open_calls_.rbegin(), open_calls_.rend(),
                                 [](const OpenCall& candidate) { return candidate.call.thread == thread; });
  if (open == open_calls_.rend()) return nullptr;
  const std::string_view name = open->call.name;
  const bool waits = std::ranges::any_of(
      std::array{"MPI_Wait", "MPI_Recv", "MPI_Send", "MPI_Ssend", "MPI_Probe", "MPI_Mprobe"},
      [&](const char* start) { return name.starts_with(start); });
  return waits ? &*open : nullptr;
}

void Tally::blame(OpenCall& open, Lateness cause, const tessera_hook_message& message,
                  Nanoseconds allowance) {
  const Nanoseconds time = now();
  const Nanoseconds waited = time - std::exchange(open.explained_until, time) - allowance;
  if (waited <= 0 || TESSERA_IS_OF_OTHER_JOB(message.peer)) return;
  open.site->waiting[cause].time += waited;
  open.site->waiting[cause].by_peer[static_cast<std::int64_t>(message.peer)] += waited;
}

// A probe waits for a message that no receive matches yet.
void Tally::message_arrived(const tessera_hook_message& message) {
  OpenCall* open = message.is_internal == 0 ? waiting_call() : nullptr;
  if (open != nullptr && std::string_view{open->call.name}.ends_with("robe"))
    blame(*open, late_sender, message, latency_allowed);
}

void Tally::message_matched(const tessera_hook_message& message) {
  if (OpenCall* open = message.is_internal == 0 ? waiting_call() : nullptr)
    blame(*open, late_sender, message, latency_allowed);
}

// A receiver that reads the message in place answers only afterwards, so it is allowed a nanosecond for each
// byte.
void Tally::send_cleared(const tessera_hook_message& message) {
  if (OpenCall* open = message.is_internal == 0 ? waiting_call() : nullptr)
    blame(*open, late_receiver, message, latency_allowed + message.bytes);
}

void Tally::set_paused(bool is_paused) {
  if (is_paused == (paused_at_ != 0)) return;
  last_end_ = now();
  if (!is_paused) paused_time_ += last_end_ - paused_at_;
  paused_at_ = is_paused ? last_end_ : 0;
}

void Tally::add_traffic(Profile& profile) const {
  std::vector<Flow> flows;
  for (const auto& [peer, flow] : flows_) {
    flows.push_back(flow);
    profile.bytes_between_bands[{rank_ / profile.ranks_per_band(), peer / profile.ranks_per_band()}] +=
        flow.bytes;
  }
  profile.add_flows(flows);
  profile.messages_by_size = messages_by_size_;
}

Profile Tally::profile() const {
  const Nanoseconds time = now();
  Profile profile;
  profile.job_size = plugin::services().job->job_size();
  Timeline& timeline = profile.timelines[rank_ / profile.ranks_per_band()] = timeline_;
  std::map<Key, SiteUsage> sites = sites_;
  for (const OpenCall& open : open_calls_) {
    // It has waited for the slowest rank, whose time is counted already.
    if (std::string_view{open.call.name} == "MPI_Finalize") continue;
    Usage& usage = sites[{open.call.site, open.call.name}].usage;
    ++usage.calls;
    usage.time += time - open.call.start;
    timeline.add(open.call.start - started_, time - open.call.start);
  }

  RankUsage& rank = profile.ranks[rank_];
  rank.elapsed = (paused_at_ != 0 ? paused_at_ : time) - started_ - paused_time_;
  std::array<Nanoseconds, latenesses> longest_leads{};
  for (auto& [key, site] : sites) {
    if (site.usage.calls == 0) continue;
    const std::string mark = plugin::hook_services().mark_site(key.first);
    profile.functions[key.second].add(site.usage);
    profile.total.add(site.usage);
    attribute_to(rank_, site.usage);
    site.longest_lead = {site.lead, rank_};
    profile.sites[{key.second, mark}].merge(site);
    for (const auto& [cause, kind] :
         {std::pair{late_sender, TESSERA_CALL_SENDS}, {late_receiver, TESSERA_CALL_RECEIVES}}) {
      rank.waiting += site.waiting[cause].time;
      if ((site.kinds & kind) == 0 || site.lead < longest_leads[cause]) continue;
      longest_leads[cause] = site.lead;
      rank.late_sites[cause] = mark;
    }
  }
  for (auto& [name, usage] : profile.functions) attribute_to(rank_, usage);
  attribute_to(rank_, profile.total);
  rank.in_mpi = profile.total.time;
  add_traffic(profile);
  return profile;
}

}  // namespace tessera::profile
