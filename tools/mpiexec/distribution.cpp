#include "tools/mpiexec/distribution.hpp"

#include <algorithm>
#include <climits>
#include <map>

#include "core/shm/job_memory.hpp"

namespace tessera::launcher {
namespace {

// By name, in lower case.
std::map<std::string, int> places_of(const Hosts& hosts) {
  std::map<std::string, int> places;
  for (int place = 0; const Host& host : hosts) places.emplace(lower_case(host.name), place++);
  return places;
}

// What a host has for one program.
struct Offer {
  int host;
  int slots;
  int free;
  int limit;
  int taken = 0;
};

class Dealer {
 public:
  Dealer(const Options& options, const Hosts& allocation, const std::vector<int>& room, std::vector<int> used)
      : options_(options), allocation_(allocation), room_(room), used_(std::move(used)) {}

  void place(const Program& program, int appnum) {
    offers_ = offers_for(program);
    long slots = 0;
    for (const Offer& offer : offers_) slots += offer.slots;
    const bool fills = options_.programs.size() == 1 || !program.hosts.empty();
    const long ranks = program.ranks > 0 ? program.ranks : fills ? slots : 1;
    if (std::ssize(places) + ranks > most_ranks) refuse("a job can have at most {} ranks.", most_ranks);

    dealt_.clear();
    wanted_ = static_cast<std::size_t>(ranks);
    deal();
    order();
    for (const int host : dealt_) {
      places.push_back({host, appnum});
      ++used_[host];
    }
  }

  std::vector<Place> places;

 private:
  const Policy& policy() const { return options_.policy; }
  bool per_object() const { return policy().ranks_per_object > 0; }

  std::vector<Offer> offers_for(const Program& program) const {
    std::vector<Offer> offers;
    const auto offer = [&](int host, int slots) {
      const int most = allocation_[host].max_slots;
      const int limit = most > 0 ? most - used_[host] : INT_MAX;
      offers.push_back({host, slots, std::min({slots, room_[host] - used_[host], limit}), limit});
    };
    for (const Host& listed : merged(program.hosts)) {
      const int host = place_of_host_.at(lower_case(listed.name));
      offer(host, per_object() ? room_[host] : listed.slots);
    }
    if (program.hosts.empty())
      for (int host = 0; host < std::ssize(allocation_); ++host) offer(host, room_[host]);
    return offers;
  }

  // Goes round the hosts, giving each a `helping` until it has its `most`.
  void deal_rounds(int Offer::*most, int Offer::*helping) {
    for (std::size_t before = SIZE_MAX; before != dealt_.size();) {
      before = dealt_.size();
      for (Offer& offer : offers_)
        for (int count = helping ? offer.*helping : 1;
             count > 0 && offer.taken < offer.*most && dealt_.size() < wanted_; --count, ++offer.taken)
          dealt_.push_back(offer.host);
    }
  }

  void deal() {
    const bool in_turn = policy().spread != Policy::Spread::by_slot && !per_object();
    // A later program goes on where the earlier ones stopped.
    if (in_turn)
      std::stable_sort(offers_.begin(), offers_.end(), [&](const Offer& one, const Offer& other) {
        return used_[one.host] < used_[other.host];
      });
    deal_rounds(&Offer::free, in_turn ? nullptr : &Offer::slots);
    const std::size_t in_slots = dealt_.size();
    deal_rounds(&Offer::limit, per_object() ? &Offer::slots : nullptr);

    if (dealt_.size() < wanted_)
      refuse("{}: max_slots allows {} ranks, but the job has {}.", allocation_[offers_.front().host].origin,
             places.size() + dealt_.size(), places.size() + wanted_);
    if (in_slots < wanted_ && !policy().may_oversubscribe)
      refuse("the job has {} ranks for {} slots, and was told not to oversubscribe.", places.size() + wanted_,
             places.size() + in_slots);
  }

  // Neighbours share a host unless the user says otherwise. -ppn does, once every host has had its ranks.
  void order() {
    const bool filled = policy().ranking == Policy::Ranking::fill;
    const bool in_turn = (policy().rank_by == Level::host && !filled) ||
                         (policy().spread == Policy::Spread::by_host && !filled && !per_object());
    if (per_object() && !in_turn && !filled) return;
    dealt_.clear();
    for (Offer& offer : offers_) offer.limit = std::exchange(offer.taken, 0);
    deal_rounds(&Offer::limit, in_turn ? nullptr : &Offer::limit);
  }

  const Options& options_;
  const Hosts& allocation_;
  std::map<std::string, int> place_of_host_ = places_of(allocation_);
  const std::vector<int>& room_;
  std::vector<int> used_;  // By host.

  // Of the current program.
  std::vector<Offer> offers_;
  std::vector<int> dealt_;
  std::size_t wanted_ = 0;
};

}  // namespace

Hosts allocation_of(const Options& options, const Hosts& granted) {
  Hosts listed;
  bool all_have_lists = true;
  for (const Program& program : options.programs) {
    listed.insert(listed.end(), program.hosts.begin(), program.hosts.end());
    all_have_lists &= !program.hosts.empty();
  }
  listed = merged(listed);
  const Hosts in_file = merged(options.hostfile);
  if (listed.empty() && in_file.empty())
    return granted.empty() ? Hosts{{.name = this_host_name(), .origin = ""}} : merged(granted);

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

std::vector<Place> distribute(const Options& options, const Hosts& allocation, const std::vector<int>& room,
                              std::vector<int> used) {
  used.resize(allocation.size());
  Dealer dealer(options, allocation, room, std::move(used));
  for (int appnum = 0; const Program& program : options.programs) dealer.place(program, appnum++);
  return std::move(dealer.places);
}

}  // namespace tessera::launcher
