#include "tools/mpiexec/tree/daemon_group.hpp"

#include "core/shm/job_memory.hpp"
#include "tools/mpiexec/base/pipe.hpp"

namespace tessera::launcher {
namespace {

Words whole_command(const plm::GroupCommand& command, const Words& hosts, const std::string& mpiexec,
                    const plm::TreeSettings& settings, const ReportFile* file) {
  ListenCommand listen{.mpiexec = mpiexec,
                       .order = {command.members.front().label, {settings.port_min, settings.port_range}},
                       .label_variable = command.label_variable};
  for (const auto& [host, label] : command.members)
    if (hosts.at(host) == this_host_name()) listen.own_label = label;
  if (file) {
    listen.output_file = file->path();
    listen.order.seconds = settings.timeout_seconds;
  }
  Words words = command.words;
  for (std::string& word : to_words(listen)) words.push_back(std::move(word));
  return words;
}

}  // namespace

DaemonGroup::DaemonGroup(const plm::GroupCommand& command, const Words& hosts, const std::string& mpiexec,
                         const plm::TreeSettings& settings, const Inheritance& inheritance)
    : file_(command.lacks_streams ? std::make_unique<ReportFile>(settings.shared_folder) : nullptr),
      command_(whole_command(command, hosts, mpiexec, settings, file_.get()), inheritance),
      input_(command_.take_input()),
      output_(command_.take_output()) {
  for (const auto& [host, label] : command.members) {
    labels_[hosts.at(host)] = label;
    members_[label] = {};
  }
}

bool DaemonGroup::has_spare(const std::string& host) const {
  const auto label = labels_.find(host);
  if (label == labels_.end()) return false;
  const Member& member = members_.at(label->second);
  return !member.is_assigned && failure_of(member).empty();
}

void DaemonGroup::assign(const std::string& host, Node node) {
  members_.at(assigned_[node] = labels_.at(host)).is_assigned = true;
  uncalled_.insert(node);
}

// Empty while the daemon may still be running.
std::string DaemonGroup::failure_of(const Member& member) const {
  if (member.exit_status) return fmt::format("its daemon exited with status {}", *member.exit_status);
  return command_.has_ended() ? command_.describe_end() : "";
}

std::vector<CallDaemon> DaemonGroup::take_calls() {
  std::vector<CallDaemon> calls;
  for (const Node node : uncalled_) {
    const Member& member = members_.at(assigned_.at(node));
    if (std::string failure = failure_of(member); !failure.empty())
      calls.push_back({node, {}, std::move(failure)});
    else if (member.contact)
      calls.push_back({node, *member.contact, ""});
  }
  for (const CallDaemon& call : calls) uncalled_.erase(call.node);
  return calls;
}

std::string DaemonGroup::release(Node node) {
  const auto entry = assigned_.extract(node);
  uncalled_.erase(node);
  if (!entry) return "";
  const Member& member = members_.at(entry.mapped());
  std::string text = command_.errors();
  if (member.contact && std::exchange(is_shown_, true)) text.clear();
  if (member.exit_status == status::not_found) text += fmt::format("\n{}", advice_for_missing_daemon);
  if (file_ && !member.contact && !member.exit_status)
    text += fmt::format(
        "\nThe daemon has not written to {}. Name a folder that all hosts share in plm_shared_folder, or "
        "start daemons with --mca plm ssh.",
        file_->path());
  return as_details(text);
}

void DaemonGroup::watch(EventLoop& loop) const {
  command_.watch(loop);
  if (output_) loop.wake_on(output_.get());
}

// Once the command has ended, all that it printed is read before its daemons count as failed.
void DaemonGroup::receive() {
  command_.read_errors();
  while (read_output() && command_.has_ended()) continue;
  if (!command_.has_ended() || std::exchange(is_drained_, true)) return;
  output_.close();
  if (file_) take_text(file_->read_more());
}

// Returns whether there may be more.
bool DaemonGroup::read_output() {
  const std::string_view text = read_available(output_);
  take_text(text);
  return !text.empty();
}

void DaemonGroup::take_text(std::string_view text) {
  constexpr std::size_t longest_line = 4096;
  for (const char letter : text) {
    if (letter == '\n')
      take_line(std::exchange(partial_line_, {}));
    else if (partial_line_.size() < longest_line)
      partial_line_ += letter;
  }
}

void DaemonGroup::take_line(std::string_view line) {
  if (!has_report_mark(line)) return command_.add_to_errors(fmt::format("{}\n", line));
  const std::optional<Report> report = read_report(line);
  const auto entry = report ? members_.find(report->label) : members_.end();
  if (!report || entry == members_.end()) return;
  Member& member = entry->second;
  if (const int* status = std::get_if<int>(&report->news)) {
    member.exit_status = *status;
  } else if (!member.contact) {
    member.contact = std::get<Contact>(report->news);
    ++listening_;
  }
}

void DaemonGroup::tick() {
  if (file_ && !is_over()) take_text(file_->read_more());
  if (listening_ == members_.size()) file_.reset();
  if (is_dismissed_ && --ticks_to_exit_ == 0) command_.terminate();
}

// A command that has not started any daemon may be waiting for the scheduler, and not read its input.
void DaemonGroup::dismiss() {
  if (std::exchange(is_dismissed_, true)) return;
  input_.close();
  if (listening_ == 0) terminate();
}

void DaemonGroup::terminate() {
  if (!is_over()) command_.terminate();
  ticks_to_exit_ = 0;
}

}  // namespace tessera::launcher
