#include "tools/mpiexec/diagnosis/snapshots.hpp"

#include <algorithm>
#include <cstring>
#include <map>

#include "core/shm/job_memory.hpp"
#include "tools/mpiexec/base/text.hpp"

namespace tessera::launcher {
namespace {

std::string place_of(const RankSnapshot& rank) {
  if (rank.exited) return rank.state == TESSERA_RANK_FINALIZED ? "exited after MPI_Finalize" : "exited";
  if (!rank.text.empty()) return rank.text;
  if (rank.asleep()) return "waiting in MPI";
  if (rank.state == TESSERA_RANK_NOT_STARTED) return "outside MPI, before MPI_Init";
  return rank.state == TESSERA_RANK_FINALIZED ? "outside MPI, after MPI_Finalize" : "outside MPI";
}

}  // namespace

RankSnapshot take_snapshot(tessera_rank_record& record, bool exited) {
  RankSnapshot snapshot;
  snapshot.exited = exited;
  snapshot.state = atomic(record.state).load();
  const std::uint32_t epoch = atomic(record.asleep_epoch).load();  // Acquires wait_text and doubt.
  if (exited) snapshot.sent_minus_received = record.traffic_sent - record.traffic_received;
  if (exited || epoch % 2 == 0) return snapshot;

  const bool wakeable = atomic(record.doorbell).load() == TESSERA_AWAKE || atomic(record.doubt).load() != 0 ||
                        atomic(record.detection_off).load() != 0;
  std::string text(record.wait_text, ::strnlen(record.wait_text, sizeof record.wait_text));
  const std::uint64_t balance = record.traffic_sent - record.traffic_received;
  const std::uint32_t threading = atomic(record.threading).load();
  // What was read counts only if the rank slept throughout.
  std::atomic_thread_fence(std::memory_order_acquire);
  if (atomic(record.asleep_epoch).load() != epoch) return snapshot;

  snapshot.epoch = epoch;
  snapshot.wakeable = wakeable;
  snapshot.sent_minus_received = balance;
  snapshot.threading = threading;
  snapshot.text = printable(std::move(text));  // It may contain communicator names, which users choose.
  return snapshot;
}

bool proves_deadlock(const Scan& earlier, const Scan& later) {
  const auto stuck = [](const RankSnapshot& first, const RankSnapshot& second) {
    return first.exited ||
           (first.asleep() && first.epoch == second.epoch && !first.wakeable && !second.wakeable);
  };
  std::uint64_t in_flight = 0;
  std::uint32_t threading = 0;
  for (const RankSnapshot& rank : later) {
    in_flight += rank.sent_minus_received;
    threading |= rank.threading;
  }
  if (threading == (TESSERA_HAS_THREADED_SESSION | TESSERA_HAS_OTHER_THREADS)) return false;
  return in_flight == 0 && std::equal(earlier.begin(), earlier.end(), later.begin(), later.end(), stuck) &&
         std::ranges::any_of(later, [](const RankSnapshot& rank) { return !rank.exited; });
}

std::string describe_ranks(const Scan& scan) {
  std::map<std::string, std::vector<int>> groups;
  for (int rank = 0; const RankSnapshot& snapshot : scan) groups[place_of(snapshot)].push_back(rank++);

  std::string table;
  for (int rank = 0; const RankSnapshot& snapshot : scan) {
    const auto& [place, ranks] = *groups.find(place_of(snapshot));
    if (ranks.front() != rank++) continue;
    table += fmt::format("\n  rank{} {}: ", ranks.size() > 1 ? "s" : "", as_ranges(ranks));
    for (const char* indent = ""; const std::string& line : words_of(place, "\n"))
      table += std::exchange(indent, "\n      ") + line;
  }
  return table;
}

}  // namespace tessera::launcher
