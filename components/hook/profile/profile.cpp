#include "profile.hpp"

#include <algorithm>

namespace tessera::profile {

void Usage::add(const Usage& more) {
  calls += more.calls;
  bytes += more.bytes;
  time += more.time;
}

void Usage::merge(const Usage& other) {
  if (ranks == 0 || other.least.time < least.time) least = other.least;
  if (ranks == 0 || other.most.time > most.time) most = other.most;
  ranks += other.ranks;
  add(other);
}

void Waiting::merge(const Waiting& other) {
  constexpr std::size_t most_peers = 16;
  time += other.time;
  for (const auto& [peer, waited] : other.by_peer) by_peer[peer] += waited;
  while (by_peer.size() > most_peers)
    by_peer.erase(std::ranges::min_element(by_peer, {}, [](const auto& entry) { return entry.second; }));
}

void SiteUsage::merge(const SiteUsage& other) {
  if (usage.ranks == 0 || other.longest_lead.time > longest_lead.time) longest_lead = other.longest_lead;
  usage.merge(other.usage);
  kinds |= other.kinds;
  if (communicator.empty()) communicator = other.communicator;
  for (int cause = 0; cause < latenesses; ++cause) waiting[cause].merge(other.waiting[cause]);
  lead += other.lead;
}

void Timeline::widen_to(Nanoseconds least_width) {
  for (; width < least_width; width *= 2) {
    std::vector<Nanoseconds> wider((in_mpi.size() + 1) / 2);
    for (std::size_t stretch = 0; stretch < in_mpi.size(); ++stretch) wider[stretch / 2] += in_mpi[stretch];
    in_mpi = std::move(wider);
  }
}

void Timeline::add(Nanoseconds start, Nanoseconds duration) {
  const Nanoseconds end = start + duration;
  widen_to(end / Nanoseconds{most_stretches} + 1);
  for (Nanoseconds from = std::max<Nanoseconds>(start, 0); from < end;) {
    const auto stretch = static_cast<std::size_t>(from / width);
    const Nanoseconds until = std::min(end, (from / width + 1) * width);
    if (stretch >= in_mpi.size()) in_mpi.resize(stretch + 1);
    in_mpi[stretch] += until - from;
    from = until;
  }
}

void Timeline::merge(Timeline other) {
  widen_to(other.width);
  other.widen_to(width);
  in_mpi.resize(std::max(in_mpi.size(), other.in_mpi.size()));
  for (std::size_t stretch = 0; stretch < other.in_mpi.size(); ++stretch)
    in_mpi[stretch] += other.in_mpi[stretch];
}

Nanoseconds Profile::elapsed() const {
  Nanoseconds sum = 0;
  for (const auto& [rank, usage] : ranks) sum += usage.elapsed;
  return sum;
}

std::vector<std::pair<Site, SiteUsage>> Profile::sites_by_time() const {
  std::vector<std::pair<Site, SiteUsage>> sorted(sites.begin(), sites.end());
  std::ranges::stable_sort(sorted, std::greater{}, [](const auto& entry) { return entry.second.usage.time; });
  return sorted;
}

void Profile::add_flows(const std::vector<Flow>& flows) {
  largest_flows.insert(largest_flows.end(), flows.begin(), flows.end());
  std::ranges::sort(largest_flows, {}, [](const Flow& flow) {
    return std::tuple{-flow.bytes, flow.from, flow.to};
  });
  largest_flows.resize(std::min(largest_flows.size(), most_flows));
}

void Profile::merge(const Profile& other) {
  total.merge(other.total);
  for (const auto& [name, usage] : other.functions) functions[name].merge(usage);
  for (const auto& [site, usage] : other.sites) sites[site].merge(usage);
  ranks.insert(other.ranks.begin(), other.ranks.end());
  add_flows(other.largest_flows);
  for (const auto& [bands, bytes] : other.bytes_between_bands) bytes_between_bands[bands] += bytes;
  for (const auto& [size, messages] : other.messages_by_size) messages_by_size[size] += messages;
  for (const auto& [band, timeline] : other.timelines) timelines[band].merge(timeline);
}

}  // namespace tessera::profile
