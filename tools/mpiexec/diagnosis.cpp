#include "tools/mpiexec/diagnosis.hpp"

#include <algorithm>
#include <cstring>
#include <map>

#include "core/shm/job_memory.hpp"
#include "tools/mpiexec/text.hpp"

namespace tessera::launcher {
namespace {

std::string place_of(const Sighting& rank) {
  if (rank.exited) return rank.state == TESSERA_RANK_FINALIZED ? "exited after MPI_Finalize" : "exited";
  if (!rank.text.empty()) return rank.text;
  if (rank.asleep()) return "waiting in MPI";
  if (rank.state == TESSERA_RANK_NOT_STARTED) return "outside MPI, before MPI_Init";
  return rank.state == TESSERA_RANK_FINALIZED ? "outside MPI, after MPI_Finalize" : "outside MPI";
}

}  // namespace

Sighting look_at(tessera_rank_record& record, bool exited) {
  Sighting sighting;
  sighting.exited = exited;
  sighting.state = atomic(record.state).load();
  const std::uint32_t epoch = atomic(record.asleep_epoch).load();  // Acquires the text and the doubt.
  if (exited) sighting.sent_minus_received = record.traffic_sent - record.traffic_received;
  if (exited || epoch % 2 == 0) return sighting;

  const bool wakeable = atomic(record.doorbell).load() == TESSERA_AWAKE || atomic(record.doubt).load() != 0 ||
                        atomic(record.detection_off).load() != 0;
  std::string text(record.wait_text, ::strnlen(record.wait_text, sizeof record.wait_text));
  const std::uint64_t balance = record.traffic_sent - record.traffic_received;
  const std::uint32_t threading = atomic(record.threading).load();
  // What was read counts only if the rank slept throughout.
  std::atomic_thread_fence(std::memory_order_acquire);
  if (atomic(record.asleep_epoch).load() != epoch) return sighting;

  sighting.epoch = epoch;
  sighting.wakeable = wakeable;
  sighting.sent_minus_received = balance;
  sighting.threading = threading;
  sighting.text = printable(std::move(text));  // Users name their communicators.
  return sighting;
}

bool proves_deadlock(const Scan& earlier, const Scan& later) {
  const auto stuck = [](const Sighting& first, const Sighting& second) {
    return first.exited ||
           (first.asleep() && first.epoch == second.epoch && !first.wakeable && !second.wakeable);
  };
  std::uint64_t in_flight = 0;
  std::uint32_t threading = 0;
  for (const Sighting& rank : later) {
    in_flight += rank.sent_minus_received;
    threading |= rank.threading;
  }
  if (threading == (TESSERA_HAS_THREADED_SESSION | TESSERA_HAS_OTHER_THREADS)) return false;
  return in_flight == 0 && std::equal(earlier.begin(), earlier.end(), later.begin(), later.end(), stuck) &&
         std::any_of(later.begin(), later.end(), [](const Sighting& rank) { return !rank.exited; });
}

std::string where_is_everyone(const Scan& scan) {
  std::map<std::string, std::vector<int>> groups;
  for (int rank = 0; const Sighting& sighting : scan) groups[place_of(sighting)].push_back(rank++);

  std::string table;
  for (int rank = 0; const Sighting& sighting : scan) {
    const auto& [place, ranks] = *groups.find(place_of(sighting));
    if (ranks.front() != rank++) continue;
    table += fmt::format("\n  rank{} {}: ", ranks.size() > 1 ? "s" : "", as_ranges(ranks));
    for (const char* indent = ""; const std::string& line : split(place, "\n"))
      table += std::exchange(indent, "\n      ") + line;
  }
  return table;
}

}  // namespace tessera::launcher
