// One job's part on this host: starts its ranks, feeds them, answers them, and tells the supervisor of them.
#pragma once

#include "tools/mpiexec/capture.hpp"
#include "tools/mpiexec/clock.hpp"
#include "tools/mpiexec/input.hpp"
#include "tools/mpiexec/ranks.hpp"
#include "tools/mpiexec/request_socket.hpp"
#include "tools/mpiexec/store.hpp"

namespace tessera::launcher {

class Crew {
 public:
  // Takes `input`, which is mpiexec's own, if a rank is to read that itself.
  Crew(Plan plan, Start start, Descriptor& input, Tree& tree, Capture& capture);

  bool is_starting() const { return next_to_start_ < plan_.size(); }
  void start_next(const Inheritance& inheritance);
  void stop_starting();
  void signal_all(int signal) const { ranks_.signal_all(signal); }
  void on_status(pid_t pid, int wait_status);

  void take(const Typed& typed);
  void take(const Look& look);
  void take(const AskOwner& question) { look_up(question.request); }
  void take(const Died& died) { ranks_.announce_death(died.rank.rank); }
  void take(const Answer& answer) { socket_.reply(answer); }

  Time add_interests(std::vector<pollfd>& interests) const;  // Returns when it has work in any case.
  void pump();
  void tick();
  std::string statistics() const;

 private:
  bool is_news(const std::optional<Failure>& failure);
  void report(const std::optional<Failure>& failure);
  void search_for_own_mpi();
  void serve(Request request);
  void look_up(const Request& get);
  void answer(const Request& request, std::uint32_t outcome, std::string value = "");
  bool is_in_job(int rank) const { return rank >= 0 && rank < std::ssize(start_.entries); }
  Node node_of(int rank) const { return start_.nodes.at(start_.entries.at(rank).locality.host); }

  Plan plan_;
  Start start_;
  Tree& tree_;
  Capture& capture_;
  Ranks ranks_;
  RequestSocket socket_;
  Store store_;
  int next_to_start_ = 0;
  std::map<int, std::string> parts_;  // By rank: the start of its next request.
  bool has_failed_ = false;
  std::uint32_t latest_round_elsewhere_ = 0;
  std::map<std::uint32_t, long> requests_by_kind_;
  Time started_at_ = Clock::now();
  Time next_search_ = never;

  Feed feed_;
  std::vector<Descriptor> inputs_;  // By local rank, until that starts.
  bool owes_fed_ = false;
};

}  // namespace tessera::launcher
