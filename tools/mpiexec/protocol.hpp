// What the supervisor, which decides, and the hosts' stations, which act, tell each other. The station on
// mpiexec's own host gets the same messages as those in the daemons.
#pragma once

#include <tessera/launch.h>

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "tools/mpiexec/diagnosis.hpp"
#include "tools/mpiexec/options.hpp"

namespace tessera::launcher {

// A place in the tree. Daemons are numbered from 1, in the order in which they were wanted.
using Node = int;
constexpr Node root = 0;  // mpiexec itself.
constexpr Node everyone = -1;

using JobNumber = int;
constexpr JobNumber all_jobs = 0;
constexpr JobNumber first_job = 1;  // That of the command line, or the singleton. The others were spawned.

struct RankId {
  JobNumber job = 0;
  int rank = 0;

  auto operator<=>(const RankId&) const = default;
};

// Between neighbours in the tree.

struct Heartbeat {};
struct Farewell {};  // Nothing of the jobs is left on this host or below it.

// The first message to a daemon.
struct Welcome {
  Node node = root;
  int fan_out = 1;
  int patience_seconds = 0;  // For a neighbour that is silent.
  bool verbose = false;
  Words environment{};
  std::string folder{};
  std::uint32_t file_mask = 0;
};

struct StartDaemon {
  Node node = root;
  Words command;
};

struct Lost {
  Node node = root;  // All below it are lost too.
  bool had_answered = false;
  std::string reason;
};

// Starting a job. No rank starts until every host is prepared.

struct Survey {
  JobNumber job = 0;
  Policy policy;
  bool count_cores = false;  // Otherwise each CPU may pass for a core.
};

struct Room {
  JobNumber job = 0;
  int ranks = 0;
  int cpus = 0;
};

struct Prepare {
  JobNumber job = 0;
  std::vector<Program> programs;
  EnvironmentOptions environment;
  Words parameters;  // NAME=VALUE entries that beat all others.
  Policy policy;
  bool report_bindings = false;
  std::vector<int> ranks;  // This and the next are by local rank.
  std::vector<int> appnums;
};

struct Prepared {
  JobNumber job = 0;
  std::string host_name;
  std::vector<tessera_locality> localities;  // This and the next are by local rank.
  Words bindings;                            // Empty unless a report was asked for.
};

// Where mpiexec's own output leads.
struct Destination {
  bool one_channel = false;  // Errors go the way of the output.
  bool terminal = false;
  int rows = 0;
  int columns = 0;

  int channel_of(bool errors) const { return errors && !one_channel ? 1 : 0; }
};

struct Start {
  JobNumber job = 0;
  std::vector<tessera_rank_entry> entries;  // By rank.
  std::vector<Node> nodes;                  // This and the next are by host number.
  Words host_names;
  int universe_size = 0;
  int input_rank = Options::no_rank;
  bool input_is_relayed = false;  // Otherwise the rank is on mpiexec's host, and reads for itself.
  Destination destination;
  std::string secret;
  bool tolerates_faults = false;
};

// The host cannot go on, with that job or at all.
struct Refused {
  int status = 0;
  std::string message;
  JobNumber job = all_jobs;
};

// Input and output. Either is sent only when there is room for it, so that nobody ever stops reading from the
// tree, and other messages always get through.

struct Printed {
  RankId author;
  bool errors = false;
  std::string text;  // Empty at the end of a spawned rank's stream.
};

struct Credit {
  int channel = 0;
  int bytes = 0;
};

struct Typed {
  JobNumber job = 0;
  std::string text;  // Empty at the end of the input.
};

struct Fed {
  JobNumber job = 0;
  bool wants_more = false;
};

// Watching a job.

struct Look {
  JobNumber job = 0;
  std::uint32_t serial = 0;
  bool in_any_case = false;        // Otherwise the ranks are described only if all are stuck.
  std::uint32_t latest_round = 0;  // Of MPI programs, on any host.
};

struct Seen {
  JobNumber job = 0;
  std::uint32_t serial = 0;
  std::uint32_t latest_round = 0;
  bool stuck = false;  // No rank could go on by itself, or be made to by a person.
  Scan ranks;          // By local rank.
};

struct Failure {
  RankId rank;
  int status = 0;
  std::string message;
  bool ends_job = true;
  bool is_death = false;  // Which the job is to outlive.
};

struct Ended {
  RankId rank;  // It has exited, or will never start.
  std::optional<Failure> failure{};
};

// From the supervisor, so that all hosts hear of deaths in one order.
struct Died {
  RankId rank;
};

struct Remark {
  std::string text;
};

// Ending.

struct PassSignal {
  int signal = 0;
};

struct End {
  int signal = 0;
  JobNumber job = all_jobs;
};

// A spawned job has no rank left anywhere.
struct Forget {
  JobNumber job = 0;
};

// No rank is left anywhere. A later one replaces the time.
struct Finish {
  int milliseconds_for_stragglers = 0;
};

// The requests of launch.h that a rank's own station cannot answer.

struct Request {
  RankId asker;
  std::uint64_t ticket = 0;  // Tells the asker's station which request an answer is for.
  std::uint32_t kind = 0;
  std::uint32_t round = 0;
  int owner = 0;
  std::uint64_t subject = 0;
  std::string key;
  std::string value;
};

struct AskOwner {
  Request request;
};

struct AskSupervisor {
  Request request;
};

struct Answer {
  JobNumber job = 0;
  std::uint64_t ticket = 0;
  std::uint32_t outcome = TESSERA_REPLY_NO;
  std::string value{};
};

using Message = std::variant<Heartbeat, Farewell, Welcome, StartDaemon, Lost, Survey, Room, Prepare, Prepared,
                             Start, Refused, Printed, Credit, Typed, Fed, Look, Seen, Ended, Failure, Remark,
                             PassSignal, End, Finish, AskOwner, AskSupervisor, Answer, Died, Forget>;

struct Letter {
  Node from = root;
  Node to = root;
  Message message;
};

}  // namespace tessera::launcher
