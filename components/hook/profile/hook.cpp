// --profile: adds up each rank's calls, and prints one table for the job.
#include <optional>
#include <tessera/serialise.hpp>

#include "profile.hpp"

namespace {

using namespace tessera::plugin;
using tessera::profile::Profile;
using tessera::profile::Tally;

class Profiler {
 public:
  void first_session_begins() {
    if (!tally_) tally_.emplace();
  }

  void call_ends(const tessera_hook_call& call) {
    if (tally_) tally_->add(call);
  }

  std::string take_report() {
    const std::optional<Tally> tally = std::exchange(tally_, std::nullopt);
    return tally ? serialise(tally->profile(rank())) : "";
  }

  static std::string merge_reports(std::string_view lower, std::string_view higher) {
    Profile profile = deserialise<Profile>(lower).value();
    profile.merge(deserialise<Profile>(higher).value());
    return serialise(profile);
  }

  static void print_report(std::string_view report) { print(deserialise<Profile>(report).value()); }

  // Without MPI_Finalize the ranks never meet, so one prints its own profile.
  void process_ends(bool aborts) const {
    if (tally_ && (aborts ? hook_services().is_first("mpi_profile") != 0 : rank() == 0))
      print(tally_->profile(rank()));
  }

 private:
  static int rank() { return static_cast<int>(services().job->self()); }
  static void print(const Profile& profile) {
    hook_services().print(profile.table(services().job->job_size()).c_str());
  }

  std::optional<Tally> tally_;  // From the opening of a session until its report is taken.
};

constexpr tessera_hook table = hook_table<Profiler>();

}  // namespace

TESSERA_COMPONENT(.framework = "hook", .interface_version = TESSERA_HOOK_VERSION, .name = "profile",
                  .description = "Calls, bytes and time of each MPI function, for --profile", .priority = 10,
                  .interface = &table, .needed_when = "requested")
