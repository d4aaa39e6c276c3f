// The figures of --profile, for some ranks. They merge in any order.
#pragma once

#include <array>
#include <map>
#include <string>
#include <tessera/hook.hpp>
#include <vector>

namespace tessera::profile {

using plugin::Nanoseconds;

struct Extreme {
  Nanoseconds time = 0;
  std::int64_t rank = 0;
};

// What some ranks did with one function, at one site, or in all.
struct Usage {
  std::int64_t ranks = 0;
  std::int64_t calls = 0;
  std::int64_t bytes = 0;
  Nanoseconds time = 0;
  Extreme least;
  Extreme most;

  void add(const Usage& more);  // Of the same rank.
  void merge(const Usage& other);
};

enum Lateness { late_sender, late_receiver, latenesses };

// Time that calls spent waiting for a peer.
struct Waiting {
  Nanoseconds time = 0;
  std::map<std::int64_t, Nanoseconds> by_peer;  // Only those that were waited for most.

  void merge(const Waiting& other);
};

struct SiteUsage {
  Usage usage;
  std::uint32_t kinds = 0;
  std::string communicator;  // One of those that it was called on.
  std::array<Waiting, latenesses> waiting;
  Nanoseconds lead = 0;  // The time outside MPI just before its calls.
  Extreme longest_lead;

  void merge(const SiteUsage& other);
};

struct Site {
  std::string function;
  std::string mark;

  auto operator<=>(const Site&) const = default;
};

struct RankUsage {
  Nanoseconds elapsed = 0;
  Nanoseconds in_mpi = 0;
  Nanoseconds waiting = 0;  // For late senders and receivers.
  // The marks of the send and the receive before which it stayed outside MPI longest.
  std::array<std::string, latenesses> late_sites;
};

struct Flow {
  std::int64_t from = 0;
  std::int64_t to = 0;
  std::int64_t messages = 0;
  std::int64_t bytes = 0;
};

// Time in MPI, by equal stretches of time since a rank's start. Their width doubles as the run goes on.
struct Timeline {
  static constexpr std::size_t most_stretches = 160;

  Nanoseconds width = 10'000;
  std::vector<Nanoseconds> in_mpi;

  void add(Nanoseconds start, Nanoseconds duration);
  void widen_to(Nanoseconds least_width);
  void merge(Timeline other);
};

struct Profile {
  // Maps and timelines have a cell for each band of neighbouring ranks, so they stay small in any job.
  static constexpr std::int64_t most_bands = 64;
  static constexpr std::size_t most_flows = 8;

  std::int64_t job_size = 1;
  Usage total;
  std::map<std::string, Usage> functions;
  std::map<Site, SiteUsage> sites;
  std::map<std::int64_t, RankUsage> ranks;
  std::vector<Flow> largest_flows;
  std::map<std::pair<std::int64_t, std::int64_t>, std::int64_t> bytes_between_bands;
  std::map<int, std::int64_t> messages_by_size;  // By the bit width of their bytes.
  std::map<std::int64_t, Timeline> timelines;    // By band.

  std::int64_t ranks_per_band() const { return (job_size + most_bands - 1) / most_bands; }
  Nanoseconds elapsed() const;  // Summed over the ranks.
  std::vector<std::pair<Site, SiteUsage>> sites_by_time() const;

  void add_flows(const std::vector<Flow>& flows);
  void merge(const Profile& other);
};

inline double seconds(Nanoseconds time) { return static_cast<double>(time) / 1e9; }
inline double percent(Nanoseconds part, Nanoseconds whole) {
  return whole > 0 ? 100 * seconds(part) / seconds(whole) : 0;
}

}  // namespace tessera::profile
