// Groups of several jobs exchange descriptions of their processes, and then whether shared memory is enough.
// If it is not, they start their networks and exchange address records, and a last round shows that all can
// receive.
//
// Descriptions hold the jobs' secrets, so all rounds are encrypted: between the leaders by a ChannelCipher,
// and within a group by the secret of its leader's job, which all members know.
#include "engine/connect/handshake.hpp"

#include <algorithm>
#include <optional>
#include <tessera/serialise.hpp>

#include "core/os/random.hpp"
#include "engine/collective/bootstrap.hpp"
#include "engine/collective/error_allreduce.hpp"
#include "engine/connect/departure.hpp"
#include "engine/connect/encryption.hpp"
#include "engine/messaging/worker.hpp"
#include "frameworks/btl/transports.hpp"
#include "runtime/addresses.hpp"
#include "runtime/job.hpp"
#include "runtime/remote_jobs.hpp"

namespace tessera {
namespace {

using plugin::serialise;

// A leader's first message.
struct Introduction {
  std::uint64_t label;           // Random. The lower of the two counts.
  std::vector<Process> members;  // Empty unless its group and the other leader are of one job.
};

// A leader's second message, if the groups span several jobs.
struct KeyOffer {
  std::string public_key;
  std::string failure;  // Why its group cannot encrypt, if it cannot.
};

// What one rank gives in a round.
struct Entry {
  std::uint32_t rank;
  std::string text;
};

struct LeaderOutcome {
  int error_class;
  std::string text;  // The result, or the error's message.
};

// How a rank reaches the other group. The worst of all ranks counts.
enum class Reach : std::uint8_t { shared_memory, network, memory_out_of_reach };

[[noreturn]] void reject_remote_job() {
  fail(MPI_ERR_OTHER, "the other job's message cannot be read; do both use the same release of Tessera?");
}

template <class Value>
Value checked(std::optional<Value> value) {
  if (!value) reject_remote_job();
  return std::move(*value);
}

template <class Value>
Value parse(std::string_view bytes) {
  return checked(plugin::deserialise<Value>(bytes));
}

std::vector<Entry> entries_in(std::string_view rest) {
  std::vector<Entry> entries;
  while (!rest.empty()) entries.push_back(checked(plugin::deserialise_front<Entry>(rest)));
  return entries;
}

std::string secret_of_job(Process member) {
  return {reinterpret_cast<const char*>(runtime::job_services().secret_of(member)), TESSERA_SECRET_BYTES};
}

std::string secret_shared_with(const OtherLeader& other_leader) {
  if (!other_leader.process) return other_leader.secret;
  const std::string own = secret_of_job(runtime::job_services().self());
  const std::string other = secret_of_job(*other_leader.process);
  return std::min(own, other) + std::max(own, other);
}

class Handshake {
 public:
  Handshake(Communicator& local, Rank leader, const OtherLeader& other_leader)
      : local_{local},
        leader_{leader},
        other_leader_{other_leader},
        group_secret_{secret_of_job(local.group().process(leader))} {}

  Ref<Group> run() {
    exchange_keys();
    runtime::expect_remote_jobs();
    main_worker().transports.prepare_for_remote_jobs();
    const std::vector<runtime::KnownProcess> others = swap_descriptions();
    Reach reach = Reach::shared_memory;
    for (const std::string& text : round(serialise(own_reach(others))))
      reach = std::max(reach, parse<Reach>(text));

    // Shared memory must work in both directions, so one rank's failure rules it out for all.
    if (reach == Reach::memory_out_of_reach)
      for (const runtime::KnownProcess& other : others)
        if (other.is_new) runtime::find_remote_job_process(other.process)->stop_sharing_memory();
    if (reach != Reach::shared_memory) swap_address_records(others);

    std::vector<Process> processes;
    processes.reserve(others.size());
    for (const runtime::KnownProcess& other : others) processes.push_back(other.process);
    return make_group(std::move(processes), local_.session());
  }

 private:
  // If any rank lacks OpenSSL, all ranks of both groups fail here.
  void exchange_keys() {
    std::optional<KeyExchange> keys;
    const Failure failure = failure_of([&] {
      require_libcrypto();
      if (local_.rank == leader_) keys.emplace();
    });
    const auto keep_first = [](const std::string& lower, const std::string& higher) {
      return lower.empty() ? higher : lower;
    };
    const std::string complaint =
        gather_texts(local_, failure ? fmt::format("on {}, {}", runtime::host_name(), failure->what()) : "",
                     keep_first, leader_);

    ask_leader(local_, leader_, [&] {
      const auto theirs =
          parse<KeyOffer>(other_leader_.swap(serialise(KeyOffer{keys ? keys->public_key() : "", complaint})));
      if (!complaint.empty()) fail(MPI_ERR_OTHER, "{}", complaint);
      if (!theirs.failure.empty()) fail(MPI_ERR_OTHER, "the other group has failed: {:.400}", theirs.failure);
      cipher_.emplace(*keys, theirs.public_key, secret_shared_with(other_leader_));
      return std::string{};
    });
  }

  // Returns what the other group's ranks gave, and with it what this group's did if `with_own` is set.
  std::vector<std::string> round(const std::string& own, bool with_own = true) {
    ++rounds_;
    const auto from_rank = [&](std::uint32_t rank) { return fmt::format("round {} from {}", rounds_, rank); };
    const std::string to_all = fmt::format("round {} to all", rounds_);
    const auto append = [](std::string lower, const std::string& higher) {
      return std::move(lower += higher);
    };
    const auto rank = static_cast<std::uint32_t>(local_.rank);
    const Entry entry{rank, encrypt(group_secret_, from_rank(rank), own)};
    const std::string gathered = gather_texts(local_, serialise(entry), append, leader_);

    const std::string answer = ask_leader(local_, leader_, [&] {
      std::string ours;
      for (const Entry& given : entries_in(gathered))
        ours += serialise(Entry{given.rank, decrypt(group_secret_, from_rank(given.rank), given.text)});
      const std::string theirs = cipher_->decrypt_next(other_leader_.swap(cipher_->encrypt_next(ours)));
      return encrypt(group_secret_, to_all, with_own ? theirs + ours : theirs);
    });

    std::vector<Entry> entries = entries_in(decrypt(group_secret_, to_all, answer));
    std::ranges::stable_sort(entries, {}, &Entry::rank);
    std::vector<std::string> texts;
    texts.reserve(entries.size());
    for (Entry& given : entries) texts.push_back(std::move(given.text));
    return texts;
  }

  // Whether this is the group's lowest rank among its job's processes on this host.
  bool is_first_on_host() const {
    return std::ranges::none_of(runtime::host_ranks(), [&](int process) {
      const Rank rank = local_.group().rank_of(static_cast<Process>(process));
      return rank != MPI_UNDEFINED && rank < local_.rank;
    });
  }

  std::vector<runtime::KnownProcess> swap_descriptions() {
    const bool offers_memory = main_worker().transports.offers_shared_memory();
    std::vector<runtime::KnownProcess> others;
    for (const std::string& text :
         round(serialise(runtime::describe_self(offers_memory, is_first_on_host())), false))
      others.push_back(runtime::add_process(parse<runtime::ProcessDescription>(text), offers_memory));
    if (others.empty()) reject_remote_job();
    return others;
  }

  static Reach own_reach(const std::vector<runtime::KnownProcess>& others) {
    Reach reach = Reach::shared_memory;
    for (const runtime::KnownProcess& other : others) {
      const runtime::RemoteJobProcess* remote = runtime::find_remote_job_process(other.process);
      if (remote == nullptr || remote->shares_frames) continue;
      if (!remote->is_on_this_host() && remote->host->description.name == runtime::host_name())
        return Reach::memory_out_of_reach;
      reach = Reach::network;
    }
    return reach;
  }

  void swap_address_records(const std::vector<runtime::KnownProcess>& others) {
    runtime::span_hosts();
    main_worker().transports.reach_further();
    const std::vector<std::string> records = round(runtime::own_address_record(), false);
    if (records.size() != others.size()) reject_remote_job();
    for (std::size_t rank = 0; rank < others.size(); ++rank) {
      runtime::RemoteJobProcess* remote = runtime::find_remote_job_process(others[rank].process);
      if (remote != nullptr) remote->add_address_record(records[rank]);
    }
    round("");
  }

  Communicator& local_;
  Rank leader_;
  const OtherLeader& other_leader_;  // Empty except on the leader.
  std::string group_secret_;
  std::optional<ChannelCipher> cipher_;  // Only the leader has one.
  int rounds_ = 0;
};

}  // namespace

std::string ask_leader(Communicator& local, Rank leader, const std::function<std::string()>& work) {
  LeaderOutcome outcome{MPI_SUCCESS, {}};
  if (local.rank == leader) {
    if (const Failure failure = failure_of([&] { outcome.text = work(); }))
      outcome = {failure->error_class(), failure->what()};
  }
  outcome = parse<LeaderOutcome>(broadcast_text(local, serialise(outcome), leader));
  if (outcome.error_class != MPI_SUCCESS) fail(outcome.error_class, "{}", outcome.text);
  return std::move(outcome.text);
}

OtherGroup connect_handshake(Communicator& local, Rank leader,
                             const std::function<OtherLeader()>& find_other_leader) {
  OtherLeader other;
  auto [label, members] = parse<Introduction>(ask_leader(local, leader, [&] {
    other = find_other_leader();
    const bool is_one_job =
        other.process && !runtime::is_of_remote_job(*other.process) && !local.group().has_remote_jobs();
    const Introduction ours{random_value<std::uint64_t>(),
                            is_one_job ? local.group().processes() : std::vector<Process>{}};
    auto theirs = parse<Introduction>(other.swap(serialise(ours)));
    theirs.label = std::min(ours.label, theirs.label);
    if (!is_one_job) theirs.members.clear();
    return serialise(theirs);
  }));
  if (!members.empty()) return {make_group(std::move(members), local.session()), std::to_string(label)};
  forget_departed();
  return {Handshake{local, leader, other}.run(), std::to_string(label)};
}

}  // namespace tessera
