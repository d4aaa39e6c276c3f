#include "tools/mpiexec/placement/distribution.hpp"

#include <algorithm>
#include <climits>
#include <map>

#include "core/shm/job_memory.hpp"

namespace tessera::launcher {
namespace {

// Each host's index, by its name in lower case.
std::map<std::string, int> places_of(const Hosts& hosts) {
  std::map<std::string, int> places;
  for (int place = 0; const Host& host : hosts) places.emplace(lower_case(host.name), place++);
  return places;
}

Hosts usable(Hosts hosts, const Options& options) {
  if (!options.avoids_this_host || hosts.empty()) return hosts;
  std::erase_if(hosts, [](const Host& host) { return is_this_host(host.name); });
  if (hosts.empty()) refuse("the job was told to avoid this host, but has no other.");
  return hosts;
}

// Ranks of several cores each fill a host when its cores run out, even if it has slots left. Hydra's lists
// and sequences are followed regardless.
bool cores_limit_slots(const Options& options) {
  return options.policy.cpus_per_rank > 1 && options.host_order == Options::HostOrder::by_slots &&
         options.rankfile.empty();
}

// A host's slots that are available to one program.
struct HostShare {
  int host;
  int slots;
  int free;
  int limit;
  int taken = 0;
};

class Distributor {
 public:
  Distributor(const Options& options, const Hosts& allocation, const std::vector<int>& room,
              std::vector<int> used)
      : options_(options), allocation_(allocation), room_(room), used_(std::move(used)) {}

  void place(const Program& program, int appnum) {
    shares_ = shares_for(program);
    long slots = 0;
    for (const HostShare& share : shares_) slots += share.slots;
    const std::vector<int> sequence = sequence_for(program);
    if (!sequence.empty()) slots = std::ssize(sequence);
    const bool fills = options_.programs.size() == 1 || !program.hosts.empty();
    const long ranks = program.ranks > 0 ? program.ranks : fills ? slots : 1;
    if (std::ssize(places) + ranks > most_ranks) refuse("a job can have at most {} ranks.", most_ranks);

    dealt_.clear();
    wanted_ = static_cast<std::size_t>(ranks);
    if (sequence.empty()) {
      deal();
      order();
    } else {
      follow(sequence, next_in_sequence_[options_.rankfile.empty() ? &list_for(program) : nullptr]);
    }
    for (const int host : dealt_) {
      places.push_back({host, appnum});
      ++used_[host];
    }
  }

  std::vector<Place> places;

 private:
  const Policy& policy() const { return options_.policy; }
  bool per_object() const { return policy().ranks_per_object > 0 || policy().ranks_per_host > 0; }

  int place_of(const Host& host) const {
    return place_of_host_.at(lower_case(is_this_host(host.name) ? this_host_name() : host.name));
  }

  int slots_of(const Host& listed) const { return listed.slots > 0 ? listed.slots : room_[place_of(listed)]; }

  // Hydra's list of hosts is the whole job's.
  const Hosts& list_for(const Program& program) const {
    if (!program.hosts.empty()) return program.hosts;
    return options_.hostfile.empty() ? options_.programs.front().hosts : options_.hostfile;
  }

  // The host of each rank, if the user has listed them in order.
  std::vector<int> sequence_for(const Program& program) const {
    std::vector<int> sequence;
    for (const RankPlace& place : options_.rankfile)
      sequence.push_back(place.host_number ? *place.host_number : place_of(place.host));
    const bool is_round_list = options_.host_order == Options::HostOrder::round_list && !per_object() &&
                               policy().spread == Policy::Spread::by_slot;
    if (!sequence.empty() || (!is_round_list && options_.host_order != Options::HostOrder::by_lines))
      return sequence;
    for (const Host& mention : usable(list_for(program), options_))
      sequence.insert(sequence.end(), is_round_list ? slots_of(mention) : 1, place_of(mention));
    return sequence;
  }

  void follow(const std::vector<int>& sequence, std::size_t& next) {
    if (next + wanted_ > sequence.size() && (!options_.rankfile.empty() || !policy().may_oversubscribe))
      refuse("the job has {} ranks, but its {} places only {}.", places.size() + wanted_,
             options_.rankfile.empty() ? "list of hosts, without oversubscribing," : "rankfile",
             sequence.size());
    std::vector<int> counts = used_;
    while (dealt_.size() < wanted_) {
      const int host = dealt_.emplace_back(sequence[next++ % sequence.size()]);
      const int most = allocation_[host].max_slots;
      if (++counts[host] > most && most > 0)
        refuse("{}: max_slots allows {} ranks, but the host would get more.", allocation_[host].origin, most);
    }
  }

  std::vector<HostShare> shares_for(const Program& program) const {
    std::vector<HostShare> shares;
    const auto share = [&](int host, int slots) {
      const int most = allocation_[host].max_slots;
      const int limit = most > 0 ? most - used_[host] : INT_MAX;
      shares.push_back({host, slots, std::min({slots, room_[host] - used_[host], limit}), limit});
    };
    for (const Host& listed : merged(usable(program.hosts, options_))) {
      const int host = place_of(listed);
      const int slots =
          cores_limit_slots(options_) ? std::min(slots_of(listed), room_[host]) : slots_of(listed);
      share(host, per_object() ? room_[host] : slots);
    }
    if (program.hosts.empty())
      for (int host = 0; host < std::ssize(allocation_); ++host) share(host, room_[host]);
    return shares;
  }

  // Round-robin over the hosts: each gets `per_round` ranks at a time (one if null), until it has `most`.
  void deal_rounds(int HostShare::*most, int HostShare::*per_round) {
    for (std::size_t before = SIZE_MAX; before != dealt_.size();) {
      before = dealt_.size();
      for (HostShare& share : shares_)
        for (int count = per_round ? share.*per_round : 1;
             count > 0 && share.taken < share.*most && dealt_.size() < wanted_; --count, ++share.taken)
          dealt_.push_back(share.host);
    }
  }

  void deal() {
    const bool in_turn = policy().spread != Policy::Spread::by_slot && !per_object();
    // A later program goes on where the earlier ones stopped.
    if (in_turn)
      std::ranges::stable_sort(shares_, [&](const HostShare& one, const HostShare& other) {
        return used_[one.host] < used_[other.host];
      });
    deal_rounds(&HostShare::free, in_turn ? nullptr : &HostShare::slots);
    const std::size_t in_slots = dealt_.size();
    deal_rounds(&HostShare::limit, per_object() ? &HostShare::slots : nullptr);

    if (dealt_.size() < wanted_)
      refuse("{}: max_slots allows {} ranks, but the job has {}.", allocation_[shares_.front().host].origin,
             places.size() + dealt_.size(), places.size() + wanted_);
    if (in_slots < wanted_ && !policy().may_oversubscribe)
      refuse("the job has {} ranks for {} slots, and was told not to oversubscribe.", places.size() + wanted_,
             places.size() + in_slots);
  }

  // Numbers the ranks. Consecutive ranks share a host, unless the user asked for round-robin, or -ppn wraps
  // around the hosts.
  void order() {
    const bool filled =
        policy().ranking == Policy::Ranking::fill || policy().ranking == Policy::Ranking::by_slot;
    const bool in_turn = (policy().rank_by == Level::host && !filled) ||
                         (policy().spread == Policy::Spread::by_host && !filled && !per_object());
    if (per_object() && !in_turn && !filled) return;
    dealt_.clear();
    for (HostShare& share : shares_) share.limit = std::exchange(share.taken, 0);
    deal_rounds(&HostShare::limit, in_turn ? nullptr : &HostShare::limit);
  }

  const Options& options_;
  const Hosts& allocation_;
  std::map<std::string, int> place_of_host_ = places_of(allocation_);
  const std::vector<int>& room_;
  std::vector<int> used_;  // By host.

  std::map<const Hosts*, std::size_t> next_in_sequence_;  // By the list that it comes from.

  // The state of the program that is being placed.
  std::vector<HostShare> shares_;
  std::vector<int> dealt_;
  std::size_t wanted_ = 0;
};

// A host that Open MPI's hostfile names once, with no count, has a slot for each core.
Hosts hosts_of_file(Hosts mentions, const Options& options) {
  if (options.host_order == Options::HostOrder::by_slots) give_cores_to_bare_hosts(mentions);
  // Spawned jobs get the result as their hostfile, and must not read it anew.
  for (Host& mention : mentions) mention.is_bare = false;
  return merged(mentions);
}

Hosts named_or_granted(const Options& options, const Hosts& granted) {
  Hosts listed;
  bool all_have_lists = true;
  for (const Program& program : options.programs) {
    listed.insert(listed.end(), program.hosts.begin(), program.hosts.end());
    all_have_lists &= !program.hosts.empty();
  }
  listed = merged(listed);
  const Hosts in_file = hosts_of_file(options.hostfile, options);
  if (listed.empty() && in_file.empty()) {
    if (!granted.empty()) return merged(granted);
    if (!options.default_hosts.empty()) return hosts_of_file(options.default_hosts, options);
    return {{.name = this_host_name(), .origin = ""}};
  }

  const std::map<std::string, int> place_in_file = places_of(in_file);
  Hosts hosts = all_have_lists ? Hosts() : in_file;
  for (Host& host : listed) {
    if (const auto known = place_in_file.find(lower_case(host.name)); known != place_in_file.end()) {
      if (!all_have_lists) continue;
      if (host.user.empty()) host.user = in_file[known->second].user;
      host.port = in_file[known->second].port;
    }
    hosts.push_back(std::move(host));
  }
  return hosts;
}

}  // namespace

Hosts allocation_of(const Options& options, const Hosts& granted) {
  Hosts hosts = usable(named_or_granted(options, granted), options);
  Hosts in_rankfile;
  for (const RankPlace& place : options.rankfile) {
    if (place.host_number >= std::ssize(hosts))
      refuse("{}: the job has no host number {}, but only {} hosts, counted from 0.", place.host.origin,
             *place.host_number, hosts.size());
    if (!place.host_number) in_rankfile.push_back(place.host);
  }
  add_new_hosts(hosts, in_rankfile);
  if (!options.rankfile.empty())
    for (Host& host : hosts) host.slots = std::max(host.slots, 1);  // Nobody needs their cores counted.
  return hosts;
}

void pass_over_spare_hosts(const Options& options, Hosts& allocation, const std::vector<int>& used) {
  if (options.policy.spread != Policy::Spread::by_slot || options.report_allocation) return;
  long unplaced = 0;
  for (const Program& program : options.programs) {
    if (program.ranks == 0 || !program.hosts.empty()) return;
    unplaced += program.ranks;
  }
  for (std::size_t place = 0; place < allocation.size(); ++place) {
    const int fewest = cores_limit_slots(options) ? 1 : std::max(allocation[place].slots, 1);
    if (unplaced <= 0 && allocation[place].slots == 0) allocation[place].slots = 1;
    unplaced -= std::max(fewest - used[place], 0);
  }
}

bool must_count_slots(const Host& host, const Options& options) {
  const Policy& policy = options.policy;
  if (policy.ranks_per_host > 0) return false;
  if (policy.ranks_per_object > 0) return policy.map_by != Level::host;
  return host.slots == 0 || (host.slots > 1 && cores_limit_slots(options));
}

std::vector<int> room_in(const Hosts& allocation, const Options& options,
                         const std::function<int(const Host&)>& counted) {
  const Policy& policy = options.policy;
  const auto room_on = [&](const Host& host) {
    if (policy.ranks_per_host > 0) return policy.ranks_per_host;
    if (!must_count_slots(host, options))
      return policy.ranks_per_object > 0 ? policy.ranks_per_object : host.slots;
    return policy.ranks_per_object > 0 || host.slots == 0 ? counted(host)
                                                          : std::min(counted(host), host.slots);
  };
  std::vector<int> room(allocation.size());
  std::ranges::transform(allocation, room.begin(), room_on);
  return room;
}

long total_slots(const Hosts& allocation, const std::vector<int>& room) {
  long slots = 0;
  for (std::size_t place = 0; place < allocation.size(); ++place)
    slots += allocation[place].slots > 0 ? allocation[place].slots : room[place];
  return slots;
}

Policy within_host(Policy policy) {
  policy.spread = Policy().spread;
  policy.ranks_per_host = 0;
  return policy;
}

std::vector<Place> distribute(const Options& options, const Hosts& allocation, const std::vector<int>& room,
                              std::vector<int> used) {
  used.resize(allocation.size());
  Distributor distributor(options, allocation, room, std::move(used));
  for (int appnum = 0; const Program& program : options.programs) distributor.place(program, appnum++);
  return std::move(distributor.places);
}

}  // namespace tessera::launcher
