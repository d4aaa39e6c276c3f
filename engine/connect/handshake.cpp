// The groups swap descriptions, and then verdicts on whether shared memory is enough. If it is not, they
// start their networks and swap addresses too. The last round also shows that all are ready to be spoken to.
//
// Descriptions hold the jobs' secrets, so all rounds are encrypted: between the leaders by a ChannelCipher,
// and within a group by the secret of its leader's job, which all members know.
#include "engine/connect/handshake.hpp"

#include <algorithm>
#include <cstring>
#include <optional>

#include "engine/collective/bootstrap.hpp"
#include "engine/collective/error_allreduce.hpp"
#include "engine/connect/channel_cipher.hpp"
#include "engine/connect/departure.hpp"
#include "engine/objects/error/error_codes.hpp"
#include "frameworks/btl/btl.hpp"
#include "runtime/addresses.hpp"
#include "runtime/job.hpp"
#include "runtime/remote_jobs.hpp"

namespace tessera {
namespace {

// The first byte of a leader's greeting.
constexpr char offers_key = 'k';
constexpr char cannot_encrypt = '!';

// A rank's verdict.
constexpr char needs_network = 'n';
constexpr char memory_out_of_reach = 'm';

[[noreturn]] void reject_other_job() {
  fail(MPI_ERR_OTHER, "the other job makes no sense; do both use the same release of Tessera?");
}

template <class Plain>
std::string bytes_of(const Plain& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <class Plain>
Plain take(std::string_view& text) {
  if (text.size() < sizeof(Plain)) reject_other_job();
  Plain value;
  std::memcpy(&value, text.data(), sizeof value);
  text.remove_prefix(sizeof value);
  return value;
}

// What one rank gives in a round.
struct Entry {
  struct Head {
    std::uint32_t rank;
    std::uint32_t bytes;
  };

  std::string framed() const { return bytes_of(Head{rank, static_cast<std::uint32_t>(text.size())}) + text; }

  std::uint32_t rank;
  std::string text;
};

std::vector<Entry> entries_in(std::string_view rest) {
  std::vector<Entry> entries;
  while (!rest.empty()) {
    const auto [rank, bytes] = take<Entry::Head>(rest);
    if (bytes > rest.size()) reject_other_job();
    entries.push_back({rank, std::string{rest.substr(0, bytes)}});
    rest.remove_prefix(bytes);
  }
  return entries;
}

std::string secret_of_job(Process member) {
  return {reinterpret_cast<const char*>(runtime::job_services().secret_of(member)), TESSERA_SECRET_BYTES};
}

class Meeting {
 public:
  Meeting(Communicator& local, Rank leader, const SwapTexts& swap)
      : local_{local},
        leader_{leader},
        swap_{swap},
        group_secret_{secret_of_job(local.group().process(leader))} {}

  Ref<Group> hold(std::string_view leaders_secret) {
    exchange_keys(leaders_secret);
    runtime::expect_remote_jobs();
    btl::prepare_for_remote_jobs();
    const std::vector<runtime::Acquaintance> others = swap_descriptions();
    std::string verdicts;
    for (const std::string& verdict : round(own_verdict(others))) verdicts += verdict;

    // Shared memory must work both ways, and nobody knows which way has failed.
    if (verdicts.find(memory_out_of_reach) != std::string::npos)
      for (const runtime::Acquaintance& other : others)
        if (other.is_new) runtime::find_remote_job_process(other.process)->keep_apart();
    if (!verdicts.empty()) swap_cards(others);

    std::vector<Process> processes;
    processes.reserve(others.size());
    for (const runtime::Acquaintance& other : others) processes.push_back(other.process);
    return make_group(std::move(processes), local_.session());
  }

 private:
  // If any rank lacks OpenSSL, all ranks of both groups fail here.
  void exchange_keys(std::string_view leaders_secret) {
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
      const bool can = keys && complaint.empty();
      const std::string greeting = swap_(can ? offers_key + keys->public_key() : cannot_encrypt + complaint);
      if (!can) fail(MPI_ERR_OTHER, "{}", complaint);
      if (greeting.starts_with(cannot_encrypt))
        fail(MPI_ERR_OTHER, "the other group has failed: {:.400}", greeting.substr(1));
      if (!greeting.starts_with(offers_key)) reject_other_job();
      line_.emplace(*keys, greeting.substr(1), leaders_secret);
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
    const std::string gathered = gather_texts(local_, entry.framed(), append, leader_);

    const std::string answer = ask_leader(local_, leader_, [&] {
      std::string ours;
      for (const Entry& given : entries_in(gathered))
        ours += Entry{given.rank, decrypt(group_secret_, from_rank(given.rank), given.text)}.framed();
      const std::string theirs = line_->decrypt_next(swap_(line_->encrypt_next(ours)));
      return encrypt(group_secret_, to_all, with_own ? theirs + ours : theirs);
    });

    std::vector<Entry> entries = entries_in(decrypt(group_secret_, to_all, answer));
    std::ranges::stable_sort(entries, {}, &Entry::rank);
    std::vector<std::string> texts;
    texts.reserve(entries.size());
    for (Entry& given : entries) texts.push_back(std::move(given.text));
    return texts;
  }

  std::vector<runtime::Acquaintance> swap_descriptions() {
    const bool offers_memory = btl::offers_shared_memory();
    std::vector<runtime::Acquaintance> others;
    for (std::string_view text : round(bytes_of(runtime::describe_self(offers_memory)), false))
      others.push_back(runtime::get_to_know(take<runtime::Description>(text), offers_memory));
    if (others.empty()) reject_other_job();
    return others;
  }

  static std::string own_verdict(const std::vector<runtime::Acquaintance>& others) {
    std::string verdict;
    for (const runtime::Acquaintance& other : others) {
      const runtime::RemoteJobProcess* stranger = runtime::find_remote_job_process(other.process);
      if (stranger == nullptr || stranger->shares_frames) continue;
      verdict = needs_network;
      if (!stranger->is_on_this_host &&
          std::strcmp(stranger->description.host_name, runtime::host_name()) == 0)
        return {memory_out_of_reach};
    }
    return verdict;
  }

  void swap_cards(const std::vector<runtime::Acquaintance>& others) {
    runtime::span_hosts();
    btl::reach_further();
    const std::vector<std::string> cards = round(runtime::own_card(), false);
    if (cards.size() != others.size()) reject_other_job();
    for (std::size_t rank = 0; rank < others.size(); ++rank) {
      runtime::RemoteJobProcess* stranger = runtime::find_remote_job_process(others[rank].process);
      if (stranger != nullptr) stranger->add_card(cards[rank]);
    }
    round("");
  }

  Communicator& local_;
  Rank leader_;
  const SwapTexts& swap_;
  std::string group_secret_;
  std::optional<ChannelCipher> line_;  // Only the leader has one.
  int rounds_ = 0;
};

}  // namespace

std::string ask_leader(Communicator& local, Rank leader, const std::function<std::string()>& work) {
  std::string answer;
  if (local.rank == leader) {
    try {
      answer = work() + bytes_of(int{MPI_SUCCESS});
    } catch (const std::exception&) {
      const Error error = caught_error();
      answer = error.what() + bytes_of(error.error_class());
    }
  }
  answer = broadcast_text(local, std::move(answer), leader);
  std::string_view end = std::string_view{answer}.substr(answer.size() - sizeof(int));
  const int outcome = take<int>(end);
  answer.resize(answer.size() - sizeof outcome);
  if (outcome != MPI_SUCCESS) fail(outcome, "{}", answer);
  return answer;
}

Ref<Group> connect_handshake(Communicator& local, Rank leader, const SwapTexts& swap,
                             std::string_view secret) {
  forget_departed();
  return Meeting{local, leader, swap}.hold(secret);
}

std::string secret_shared_with(Process other_leader) {
  const std::string own = secret_of_job(runtime::job_services().self());
  const std::string other = secret_of_job(other_leader);
  return std::min(own, other) + std::max(own, other);
}

}  // namespace tessera
