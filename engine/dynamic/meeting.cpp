// The groups swap descriptions, and then verdicts on whether shared memory is enough. If it is not, they
// start their networks and swap addresses too. The last round also shows that all are ready to be spoken to.
#include "engine/dynamic/meeting.hpp"

#include <algorithm>
#include <cstring>

#include "engine/comm/consensus.hpp"
#include "engine/dynamic/departure.hpp"
#include "engine/error/error_codes.hpp"
#include "frameworks/btl/btl.hpp"
#include "frameworks/pmi/cards.hpp"
#include "frameworks/pmi/pmi.hpp"
#include "frameworks/pmi/strangers.hpp"

namespace tessera {
namespace {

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

class Meeting {
 public:
  Meeting(Communicator& local, Rank leader, const SwapTexts& swap)
      : local_{local}, leader_{leader}, swap_{swap} {}

  Ref<Group> hold() {
    pmi::expect_strangers();
    btl::prepare_for_strangers();
    const std::vector<pmi::Acquaintance> others = swap_descriptions();
    std::string verdicts;
    for (const std::string& verdict : round(own_verdict(others))) verdicts += verdict;

    // Shared memory must work both ways, and nobody knows which way has failed.
    if (verdicts.find(memory_out_of_reach) != std::string::npos)
      for (const pmi::Acquaintance& other : others)
        if (other.is_new) pmi::find_stranger(other.process)->keep_apart();
    if (!verdicts.empty()) swap_cards(others);

    std::vector<Process> processes;
    processes.reserve(others.size());
    for (const pmi::Acquaintance& other : others) processes.push_back(other.process);
    return make_group(std::move(processes), local_.session());
  }

 private:
  struct Entry {
    std::uint32_t rank;
    std::uint32_t bytes;
  };

  // Returns what the other group's ranks gave, and after that what this group's did if `with_own` is set.
  std::vector<std::string> round(const std::string& own, bool with_own = true) {
    const Entry entry{static_cast<std::uint32_t>(local_.rank), static_cast<std::uint32_t>(own.size())};
    const auto append = [](std::string lower, const std::string& higher) {
      return std::move(lower += higher);
    };
    const std::string ours = gather_texts(local_, bytes_of(entry) + own, append, leader_);
    const std::string all = ask_leader(local_, leader_, [&] { return swap_(ours) + (with_own ? ours : ""); });

    std::vector<std::pair<std::uint32_t, std::string>> entries;
    for (std::string_view rest = all; !rest.empty();) {
      const auto [rank, bytes] = take<Entry>(rest);
      if (bytes > rest.size()) reject_other_job();
      entries.emplace_back(rank, rest.substr(0, bytes));
      rest.remove_prefix(bytes);
    }
    std::ranges::sort(entries);
    std::vector<std::string> texts;
    texts.reserve(entries.size());
    for (auto& [rank, text] : entries) texts.push_back(std::move(text));
    return texts;
  }

  std::vector<pmi::Acquaintance> swap_descriptions() {
    const bool offers_memory = btl::offers_shared_memory();
    std::vector<pmi::Acquaintance> others;
    for (std::string_view text : round(bytes_of(pmi::describe_self(offers_memory)), false))
      others.push_back(pmi::get_to_know(take<pmi::Description>(text), offers_memory));
    if (others.empty()) reject_other_job();
    return others;
  }

  static std::string own_verdict(const std::vector<pmi::Acquaintance>& others) {
    std::string verdict;
    for (const pmi::Acquaintance& other : others) {
      const pmi::Stranger* stranger = pmi::find_stranger(other.process);
      if (stranger == nullptr || stranger->shares_frames) continue;
      verdict = needs_network;
      if (!stranger->is_on_this_host && std::strcmp(stranger->description.host_name, pmi::host_name()) == 0)
        return {memory_out_of_reach};
    }
    return verdict;
  }

  void swap_cards(const std::vector<pmi::Acquaintance>& others) {
    pmi::span_hosts();
    btl::reach_further();
    const std::vector<std::string> cards = round(pmi::own_card(), false);
    if (cards.size() != others.size()) reject_other_job();
    for (std::size_t rank = 0; rank < others.size(); ++rank) {
      pmi::Stranger* stranger = pmi::find_stranger(others[rank].process);
      if (stranger != nullptr) stranger->add_card(cards[rank]);
    }
    round("");
  }

  Communicator& local_;
  Rank leader_;
  const SwapTexts& swap_;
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

Ref<Group> meet(Communicator& local, Rank leader, const SwapTexts& swap) {
  forget_departed();
  return Meeting{local, leader, swap}.hold();
}

}  // namespace tessera
