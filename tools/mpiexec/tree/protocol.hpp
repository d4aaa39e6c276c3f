// The messages between the supervisor, which decides, and each host's NodeAgent, which acts. The agent on
// mpiexec's own host gets the same messages as those in the daemons.
#pragma once

#include <tessera/launch.h>

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "tools/mpiexec/cli/options.hpp"

namespace tessera {
constexpr Level last_enumerator(Level) { return Level::host; }
}  // namespace tessera

namespace tessera::launcher {

// Raise it with any change to a message, to a type within one, or to the order of the alternatives of
// Message.
constexpr int protocol_version = 7;

// The serialiser refuses values beyond these.
constexpr auto last_enumerator(Policy::Ranking) { return Policy::Ranking::round_robin; }
constexpr auto last_enumerator(Policy::Spread) { return Policy::Spread::by_host; }

// A place in the tree. Daemons are numbered from 1, in the order in which they are started.
using Node = int;
constexpr Node root = 0;  // mpiexec itself.
constexpr Node everyone = -1;

using JobNumber = int;
constexpr JobNumber all_jobs = 0;
constexpr JobNumber first_job = 1;  // The command line's job, or the singleton. Later ones are spawned.

struct RankId {
  JobNumber job = 0;
  int rank = 0;

  auto operator<=>(const RankId&) const = default;
};

// Between neighbours in the tree.

struct Heartbeat {};
struct DaemonDone {};  // A daemon's last message: no process is left on its host or below it.

// The first message to a daemon.
struct DaemonSetup {
  Node node = root;
  int fan_out = 1;
  int timeout_seconds = 0;  // After which a silent neighbour counts as lost.
  bool verbose = false;
  Words environment{};
  std::string folder{};
  std::uint32_t file_mask = 0;
};

struct StartDaemon {
  Node node = root;
  Words command;  // Empty if the daemon belongs to a group. A CallDaemon then follows.
};

// Where a daemon listens, and what its caller must know.
struct Contact {
  std::uint16_t port = 0;
  std::array<std::uint64_t, 2> secret{};
  Words addresses;
};

struct CallDaemon {
  Node node = root;
  Contact contact;
  std::string failure;  // If this is not empty, there is no daemon to call.
};

struct DaemonLost {
  Node node = root;  // All below it are lost too.
  bool had_answered = false;
  std::string reason;
};

// Starting a job. No rank starts until every host is prepared.

struct SlotQuery {
  JobNumber job = 0;
  Policy policy;
  bool count_cores = false;  // Otherwise each CPU may pass for a core.
};

struct SlotCount {
  JobNumber job = 0;
  int ranks = 0;
  int cpus = 0;
};

struct Prepare {
  JobNumber job = 0;
  std::vector<Program> programs;
  EnvironmentOptions environment;
  Words parameters;  // NAME=VALUE entries that override all other variables.
  Policy policy;
  bool report_bindings = false;
  std::vector<int> ranks;  // By local rank, as are the appnums.
  std::vector<int> appnums{};
  std::vector<RankCores> cores{};  // Empty without a rankfile.
  Debugging debugging{};
  int gpus_per_rank = 0;
};

struct Prepared {
  JobNumber job = 0;
  std::string host_name;
  std::vector<tessera_locality> localities;  // By local rank, as are the bindings.
  Words bindings;                            // Empty unless a report was asked for.
};

// Where mpiexec's own output leads.
struct Destination {
  bool one_channel = false;  // Standard error goes to standard output.
  bool terminal = false;
  int rows = 0;
  int columns = 0;

  int channel_of(bool errors) const { return errors && !one_channel ? 1 : 0; }
};

struct Start {
  JobNumber job = 0;
  std::vector<tessera_rank_entry> entries;  // By rank.
  std::vector<Node> nodes;                  // By host number, as are the names.
  Words host_names;
  int universe_size = 0;
  int input_rank = Options::no_rank;
  bool input_is_relayed = false;  // Otherwise the rank is on mpiexec's host, and reads the input directly.
  Destination destination;
  std::array<std::uint8_t, TESSERA_SECRET_BYTES> secret{};
  bool tolerates_faults = false;
  bool waits_for_debugger = false;  // The ranks stay in MPI_Init until a Release.
};

struct RankProcess {
  int rank = 0;
  int pid = 0;
  std::uint32_t program = 0;  // An index into Started::programs.
};

// All of a host's ranks of the first job have started.
struct Started {
  std::string host_name;
  std::vector<std::string> programs;
  std::vector<RankProcess> processes;
};

struct Release {
  JobNumber job = 0;
};

// The host cannot go on with that job, or with any.
struct Refused {
  int status = 0;
  std::string message;
  JobNumber job = all_jobs;
};

// Input and output. Both are flow-controlled, so that no node has to stop reading from the tree, and other
// messages always get through.

struct OutputData {
  RankId author;
  bool errors = false;
  std::string text;  // Empty at the end of a spawned rank's stream.
};

struct Credit {
  int channel = 0;
  int bytes = 0;
};

struct InputData {
  JobNumber job = 0;
  std::string text;  // Empty at the end of the input.
};

struct InputAck {
  JobNumber job = 0;
  bool wants_more = false;
};

// Scanning for deadlocks.

// The state of one rank at one moment.
struct RankSnapshot {
  bool exited = false;
  std::uint32_t state = TESSERA_RANK_NOT_STARTED;
  std::uint32_t epoch = 0;  // Odd while it sleeps in MPI.
  bool wakeable = true;     // Its doorbell has rung, or something outside MPI could end its wait.
  std::string text;
  std::uint64_t sent_minus_received = 0;  // Network traffic. The difference may wrap around.
  std::uint32_t threading = 0;            // As in tessera_rank_record.
  bool holds_sends = false;               // As in tessera_rank_notice.
  int pid = 0;
  std::string host_name{};
  std::string stack{};

  bool asleep() const { return epoch % 2 == 1; }
};

using Scan = std::vector<RankSnapshot>;  // By rank.

// When a host sends snapshots of its ranks.
enum class Describe : std::uint8_t { never, if_stuck, always, with_stacks };
constexpr auto last_enumerator(Describe) { return Describe::with_stacks; }

struct ScanRequest {
  JobNumber job = 0;
  std::uint32_t serial = 0;
  Describe describe = Describe::never;
  std::uint32_t latest_round = 0;  // The highest tessera_rank_record.round on any host.
};

struct ScanReply {
  JobNumber job = 0;
  std::uint32_t serial = 0;
  std::uint32_t latest_round = 0;
  bool stuck = false;  // All ranks sleep, nothing can wake them, and none is stopped or traced.
  Scan ranks;          // By local rank.
};

struct Failure {
  RankId rank;
  int status = 0;
  std::string message;
  bool ends_job = true;
  bool is_death = false;  // The job tolerates faults, and goes on without the rank.
};

struct Ended {
  RankId rank;  // It has exited, or will never start.
  std::optional<Failure> failure{};
  std::string interim_reports{};  // Of its hooks.
};

// From the supervisor, so that all hosts learn of deaths in the same order.
struct Died {
  RankId rank;
};

struct Notice {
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

// No rank is left anywhere. If it is sent again, the new time counts.
struct Finish {
  int milliseconds_for_stragglers = 0;
};

// The requests of launch.h that a rank's own agent cannot answer.

struct Request {
  RankId asker;
  std::uint64_t ticket = 0;  // Tells the asker's agent which request an answer is for.
  std::uint32_t kind = 0;
  std::uint32_t round = 0;
  int owner = 0;
  std::uint64_t subject = 0;
  std::string key;
  std::string value;
};

// A get and its value go from each node only to the next, so that the nodes on the way can keep values.
struct AskOwner {
  Request request;
  Node asker = root;
  Node owner = root;
};

struct OwnersValues {
  AskOwner question;
  // By rank: the one that was asked for, and those under the same key on its host that the receiver lacks.
  std::map<int, std::string> values;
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

using Message =
    std::variant<Heartbeat, DaemonDone, DaemonSetup, StartDaemon, DaemonLost, SlotQuery, SlotCount, Prepare,
                 Prepared, Start, Refused, OutputData, Credit, InputData, InputAck, ScanRequest, ScanReply,
                 Ended, Failure, Notice, PassSignal, End, Finish, AskOwner, AskSupervisor, Answer, Died,
                 Forget, OwnersValues, CallDaemon, Started, Release>;

struct RoutedMessage {
  Node from = root;
  Node to = root;
  Message message;
};

}  // namespace tessera::launcher
