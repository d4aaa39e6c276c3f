// The component that joined the job. Any thread may use it, and its store takes values of any length and
// content.
#pragma once

#include <fmt/core.h>
#include <sys/types.h>
#include <tessera/pmi.h>

#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "frameworks/pmi/pieces.hpp"

namespace tessera::pmi {

struct ProcessSet {
  std::string name;
  std::vector<int> ranks;  // Ascending.
};

// Throws an Error that names the component and says how it has broken pmi.h.
[[noreturn]] void reject_component(std::string_view name, std::string_view fault);

class Launcher {
 public:
  // Checks the table, and what `join` has written into `job`.
  Launcher(std::string_view component_name, const tessera_pmi& component, const tessera_pmi_job& job);

  std::string_view component_name() const { return component_name_; }
  const tessera_pmi_job& job() const { return job_; }
  // Whether it speaks launch.h: it then gives the ranks their memory, and reads their records.
  bool watches() const { return job_.memory >= 0; }
  // False in a forked child, which shares the connection but is not the rank.
  bool knows_this_process() const;

  // A script may run several MPI programs in turn, and those of different rounds share no key.
  void set_round(std::uint32_t round) { round_ = round; }
  void find_unused_round();

  // The store. These throw an Error if the launcher refuses or is gone.
  // A key belongs to the rank that puts it, and is put only once.
  void put(std::string_view key, std::string_view value);
  void fence();
  // All ranks call this between their puts and the gets that need them. It is a fence unless gets wait.
  void commit();
  std::optional<std::string> get(int rank, std::string_view key);
  std::string get_existing(int rank, std::string_view key);
  // The same on all ranks, which make their exchanges in the same order.
  std::string next_exchange_key() { return fmt::format("x{}", exchanges_++); }

  // True for only the first process of the job to ask, as far as the launcher can tell.
  bool is_first(std::uint64_t subject);
  std::optional<std::string> attribute(const char* name);
  std::vector<ProcessSet> process_sets();

  // Returns the job's number, or nothing if the launcher will not report failures. Throws MPI_ERR_SPAWN.
  std::optional<std::uint64_t> spawn(std::span<const tessera_pmi_program* const> programs,
                                     const std::string& message);
  std::optional<std::string> spawn_failure(std::uint64_t job);
  std::optional<std::string> parent_message();

  // These return what pmi.h says, and MPI_ERR_OTHER if the component keeps no names.
  int publish_name(const std::string& service, const std::string& port);
  int unpublish_name(const std::string& service, const std::string& port);
  int look_up_name(const std::string& service, std::string& port);

  void watch_deaths(void (*report)(std::int32_t rank));

  bool can_abort() const { return component_.abort != nullptr; }
  void abort(int code) const;  // Waits for no other thread.
  void leave();

 private:
  void check_job() const;
  void require_store() const;
  void require_success(int outcome, const char* request) const;
  PieceLimits limits() const { return {job_.longest_value, job_.text_only != 0}; }
  std::string key_of_piece(std::string_view key, std::size_t piece) const;

  std::string_view component_name_;
  tessera_pmi component_{};
  tessera_pmi_job job_;
  pid_t pid_;
  std::uint32_t round_ = 0;
  std::uint64_t exchanges_ = 0;
  std::mutex mutex_;
};

}  // namespace tessera::pmi
