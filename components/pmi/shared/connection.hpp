// The socket to a launcher that speaks PMI-1 or PMI-2. It stays open until the process exits.
#pragma once

#include <tessera/pmi.h>

#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <thread>

#include "replies.hpp"

namespace tessera::pmi_wire {

// Its text continues a sentence, as "the launcher closed the connection" does.
struct Failure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

bool is_under_hydra();
std::optional<int> number_in_environment(const char* variable);

// Its requests throw a Failure. Only one is pending at a time, and is sent in one write, as Slurm demands.
class Connection {
 public:
  // A component's `join`. `greet` begins its protocol and fills in `job`. On a connection to
  // PMI_PORT it finds a job of size 0, and in place of the rank the number by which the launcher knows this
  // process.
  int join(tessera_pmi_job* job, const std::function<void()>& greet);

  // PMI-1's way to learn the rank and size through a port.
  void introduce(tessera_pmi_job& job);
  // The line with which both protocols begin.
  void agree_on_version(int version, int default_subversion);

  void send_line(const std::string& line) const;
  void send_frame(const std::string& fields) const;
  Reply ask_by_line(const std::string& line, std::string_view answer);
  Reply ask_by_frame(const std::string& command, const std::string& fields = "");

  // For requests about names, which gforker never answers. While one is unanswered, no other is sent.
  Reply ask_with_deadline(const std::string& line, std::string_view answer);

  // Before the last request, after which the launcher may hang up.
  void stop_watching();

 private:
  void send(std::string_view bytes) const;
  void receive_more();
  Reply read_line(std::string_view answer);
  std::string read_exactly(std::size_t bytes);
  void watch(int rank);

  int socket_ = -1;
  bool greeted_ = false;
  std::string received_;
  std::string overdue_answer_;
  int stop_signal_ = -1;
  std::thread watcher_;
};

}  // namespace tessera::pmi_wire
