// The component that joined the job, made safe for any thread and for values of any length and content.
#pragma once

#include <sys/types.h>
#include <tessera/pmi.h>

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "frameworks/pmi/pieces.hpp"
#include "runtime/job.hpp"

namespace tessera::runtime {

class Launcher {
 public:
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

  // True for only the first process of the job to ask, as far as the launcher can tell.
  bool is_first(std::uint64_t subject);
  std::optional<std::string> attribute(const char* name);
  std::vector<ProcessSet> process_sets();

  // For calls that have no method here: `use` gets the component's table, and runs in one thread at a time.
  auto with_component(const auto& use) {
    const std::lock_guard guard(mutex_);
    return use(static_cast<const tessera_pmi&>(component_));
  }

  bool can_abort() const { return component_.abort != nullptr; }
  void abort(int code) const;  // Waits for no other thread.
  void leave();

 private:
  void require_store() const;
  PieceLimits limits() const { return {job_.longest_value, job_.text_only != 0}; }
  std::string key_of_piece(std::string_view key, std::size_t piece) const;

  std::string_view component_name_;
  tessera_pmi component_{};
  tessera_pmi_job job_;
  pid_t pid_;
  std::uint32_t round_ = 0;
  std::mutex mutex_;
};

}  // namespace tessera::runtime
