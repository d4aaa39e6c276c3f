// --profile and --report: adds up each rank's calls, and shows one profile for the job.
#include <fmt/core.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <optional>
#include <tessera/serialise.hpp>

#include "tally.hpp"
#include "views.hpp"

namespace {

using namespace tessera::plugin;
using namespace tessera::profile;

const char* page_file() { return hook_services().output_file("mpi_report"); }

std::string cannot_write(const std::string& path) {
  return fmt::format("cannot write the report to \"{}\": {}. Give --report another file.", path,
                     std::strerror(errno));
}

class Profiler {
 public:
  static constexpr bool takes_samples = true;

  // Tries the file now, since a job may run for days before it writes the page.
  Profiler() {
    const bool is_first_rank = services().job != nullptr && services().job->self() == 0;
    if (const char* path = is_first_rank ? page_file() : nullptr;
        path != nullptr && !std::ofstream{path, std::ios::app})
      throw StartFailure{MPI_ERR_IO, cannot_write(path)};
  }

  void first_session_begins() {
    if (!tally_) tally_.emplace();
  }

  void call_begins(const tessera_hook_call& call) { tell(&Tally::call_begins, call); }
  void call_ends(const tessera_hook_call& call) { tell(&Tally::call_ends, call); }
  void message_sent(const tessera_hook_message& message) { tell(&Tally::message_sent, message); }
  void message_arrived(const tessera_hook_message& message) { tell(&Tally::message_arrived, message); }
  void message_matched(const tessera_hook_message& message) { tell(&Tally::message_matched, message); }
  void send_cleared(const tessera_hook_message& message) { tell(&Tally::send_cleared, message); }
  void control(int level) { tell(&Tally::set_paused, level == 0); }

  std::string interim_report() const { return tally_ ? serialise(tally_->profile()) : ""; }

  std::string take_report() {
    std::string report = interim_report();
    tally_.reset();
    return report;
  }

  static std::string merge_reports(std::string_view lower, std::string_view higher) {
    Profile profile = deserialise<Profile>(lower).value();
    profile.merge(deserialise<Profile>(higher).value());
    return serialise(profile);
  }

  static void print_report(std::string_view report) { show(deserialise<Profile>(report).value()); }

  // Without MPI_Finalize the ranks never merge their profiles. If no launcher collects them, one rank shows
  // its own.
  void process_ends(bool aborts) const {
    if (!tally_ || hook_services().has_interim_reports() != 0) return;
    if (aborts ? hook_services().is_first("mpi_profile") != 0 : services().job->self() == 0)
      show(tally_->profile());
  }

 private:
  void tell(auto event, const auto& argument) {
    if (tally_) ((*tally_).*event)(argument);
  }

  static void show(const Profile& profile) {
    std::string text = as_table(profile);
    if (page_file() != nullptr) {
      const std::string path = page_file();
      const bool is_written = static_cast<bool>(std::ofstream{path} << as_page(profile) << std::flush);
      text += "\n  " + (is_written ? "the same as a page: " + path : cannot_write(path));
    }
    hook_services().print(text.c_str());
  }

  std::optional<Tally> tally_;  // From the opening of a session until its report is taken.
};

constexpr tessera_hook table = hook_table<Profiler>();

}  // namespace

TESSERA_COMPONENT(.framework = "hook", .interface_version = TESSERA_HOOK_VERSION, .name = "profile",
                  .description = "Where the time in MPI goes, for --profile and --report", .priority = 10,
                  .interface = &table, .needed_when = "requested")
