// A hook that tells who sent how much to whom. docs/plugins.md explains the parts.
#include <map>
#include <tessera/hook.hpp>

namespace {

using namespace tessera::plugin;
using std::to_string;

// One is made in each process. The runtime reports only the events for which it has a member.
class Traffic {
 public:
  void message_sent(const tessera_hook_message& message) {
    if (message.is_internal == 0 && !TESSERA_IS_OF_OTHER_JOB(message.peer))
      bytes_to_[message.peer] += message.bytes;
  }

  // In MPI_Finalize the ranks' reports are merged in rank order, and one rank prints the result.
  std::string take_report() const {
    std::string lines;
    for (const auto& [peer, bytes] : bytes_to_)
      lines +=
          "\n  " + to_string(services().job->self()) + " -> " + to_string(peer) + ": " + to_string(bytes);
    return lines;
  }

  static std::string merge_reports(std::string_view lower, std::string_view higher) {
    return std::string{lower}.append(higher);
  }

  static void print_report(std::string_view lines) {
    hook_services().print(std::string{"bytes sent between ranks:"}.append(lines).c_str());
  }

 private:
  std::map<tessera_process, std::int64_t> bytes_to_;
};

constexpr tessera_hook table = hook_table<Traffic>();

}  // namespace

TESSERA_COMPONENT(.framework = "hook", .interface_version = TESSERA_HOOK_VERSION, .name = "example",
                  .description = "Bytes sent between ranks, as an example for plugin authors",
                  .interface = &table)
