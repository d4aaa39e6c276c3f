#include "frameworks/pmi/launcher.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

#include "core/base/error.hpp"
#include "core/mca/framework.hpp"

namespace tessera::pmi {
namespace {

std::optional<std::string> copy_of(const char* text) {
  return text ? std::optional<std::string>(text) : std::nullopt;
}

// A launcher that is told to abort may drop what it has not yet read, which is often the reason.
void let_output_be_read() {
  for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO}) {
    int unread = 0;
    for (int tries = 0; tries < 200 && ::ioctl(descriptor, FIONREAD, &unread) == 0 && unread > 0; ++tries)
      ::usleep(1000);
  }
  ::usleep(20'000);  // Time for the launcher to forward it.
}

}  // namespace

void reject_component(std::string_view name, std::string_view fault) {
  fail(MPI_ERR_OTHER, "pmi component {} {}; fix the plugin, or leave it out with TESSERA_MCA_pmi=^{}", name,
       fault, name);
}

Launcher::Launcher(std::string_view component_name, const tessera_pmi& component, const tessera_pmi_job& job)
    : component_name_(component_name),
      component_(zero_extended(component, component.size)),
      job_(job),
      pid_(::getpid()) {
  check_job();
}

bool Launcher::knows_this_process() const { return ::getpid() == pid_; }

void Launcher::find_unused_round() {
  while (get(job_.rank, "used")) ++round_;
  put("used", "");
}

void Launcher::check_job() const {
  if (job_.rank < 0 || job_.rank >= job_.job_size)
    fail(MPI_ERR_OTHER, "the launcher told pmi component {} that this is rank {} of {}", component_name_,
         job_.rank, job_.job_size);
  constexpr int most_ranks = (1 << 21) - 1;  // Each needs a range of context ids.
  if (job_.job_size > most_ranks)
    fail(MPI_ERR_OTHER, "the launcher has started {} ranks, but a job can have at most {}", job_.job_size,
         most_ranks);
  if (std::ranges::count(job_.name, '\0') == 0)
    reject_component(component_name_, "gives a job's name without a final zero");
  if (watches() && ::fcntl(job_.memory, F_GET_SEALS) < 0)
    reject_component(component_name_,
                     fmt::format("gives descriptor {} as memory, which is no memfd", job_.memory));
  if (job_.job_size > 1 && !watches()) require_store();
}

void Launcher::require_store() const {
  if (!component_.put || !component_.fence || !component_.get)
    reject_component(component_name_, "lacks put, fence or get, which a job of several ranks needs");
  if (limits().longest < PieceLimits::least)
    reject_component(component_name_, fmt::format("gives {} as longest_value, which must be at least {}",
                                                  limits().longest, PieceLimits::least));
}

void Launcher::require_success(int outcome, const char* request) const {
  if (outcome < MPI_SUCCESS || outcome > MPI_ERR_LASTCODE)
    reject_component(component_name_,
                     fmt::format("returns {} from {}, which is no error class", outcome, request));
  if (outcome != MPI_SUCCESS)
    fail(outcome, "the launcher refused a {}, or is gone; pmi_base_verbose=1 may show more", request);
}

std::string Launcher::key_of_piece(std::string_view key, std::size_t piece) const {
  std::string whole = fmt::format("{}-{}-{}", round_, key, piece);
  if (whole.size() > job_.longest_key)
    fail(MPI_ERR_ARG, "the launcher takes keys of {} letters, and \"{}\" is longer", job_.longest_key, whole);
  return whole;
}

void Launcher::put(std::string_view key, std::string_view value) {
  require_store();
  if (value.size() > longest_whole_value)
    fail(MPI_ERR_ARG, "a value of {} bytes is too long for the launcher's store", value.size());
  const std::lock_guard guard(mutex_);
  std::size_t number = 0;
  for (const std::string& piece : cut_into_pieces(value, limits()))
    require_success(
        component_.put(job_.instance, key_of_piece(key, number++).c_str(), piece.data(), piece.size()),
        "put");
}

void Launcher::fence() {
  require_store();
  const std::lock_guard guard(mutex_);
  require_success(component_.fence(job_.instance), "fence");
}

void Launcher::commit() {
  if (!job_.gets_wait) fence();
}

std::optional<std::string> Launcher::get(int rank, std::string_view key) {
  require_store();
  std::unique_lock lock(mutex_, std::defer_lock);
  if (!job_.gets_overlap) lock.lock();
  bool present = false;
  const auto get_piece = [&](std::size_t number) -> std::optional<std::string> {
    std::string piece(limits().longest, '\0');
    std::size_t bytes = piece.size();
    const int outcome =
        component_.get(job_.instance, rank, key_of_piece(key, number).c_str(), piece.data(), &bytes);
    if (outcome == MPI_ERR_NAME) return std::nullopt;
    require_success(outcome, "get");
    if (bytes > piece.size())
      reject_component(component_name_,
                       fmt::format("gets {} bytes, which is more than its longest_value", bytes));
    present = true;
    return piece.substr(0, bytes);
  };
  std::optional<std::string> value = join_pieces(get_piece, limits());
  if (present && !value) fail(MPI_ERR_OTHER, "the launcher damaged rank {}'s value \"{}\"", rank, key);
  return value;
}

std::string Launcher::get_existing(int rank, std::string_view key) {
  std::optional<std::string> value = get(rank, key);
  if (!value) fail(MPI_ERR_OTHER, "the launcher has lost rank {}'s value \"{}\"", rank, key);
  return std::move(*value);
}

bool Launcher::is_first(std::uint64_t subject) {
  if (!component_.is_first || !knows_this_process()) return true;
  // A message printed twice is better than waiting for another thread's fence.
  const std::unique_lock lock(mutex_, std::try_to_lock);
  return !lock || component_.is_first(job_.instance, subject) != 0;
}

std::optional<std::string> Launcher::attribute(const char* name) {
  const std::lock_guard guard(mutex_);
  return copy_of(component_.attribute ? component_.attribute(job_.instance, name) : nullptr);
}

std::vector<ProcessSet> Launcher::process_sets() {
  std::vector<ProcessSet> sets;
  const auto visit = [](void* context, const char* name, const std::int32_t* ranks, int count) noexcept {
    ProcessSet& set = static_cast<std::vector<ProcessSet>*>(context)->emplace_back();
    if (name && count >= 0 && (ranks || count == 0)) set = {name, {ranks, ranks + count}};
  };
  const std::lock_guard guard(mutex_);
  if (component_.process_sets) component_.process_sets(job_.instance, visit, &sets);
  for (auto& [name, ranks] : sets) {
    if (name.empty())
      reject_component(component_name_, "gives a process set without a name or a list of ranks");
    std::erase_if(ranks, [&](int rank) { return rank < 0 || rank >= job_.job_size; });
    std::ranges::sort(ranks);
    ranks.erase(std::unique(ranks.begin(), ranks.end()), ranks.end());
  }
  return sets;
}

std::optional<std::uint64_t> Launcher::spawn(std::span<const tessera_pmi_program* const> programs,
                                             const std::string& message) {
  if (!component_.spawn) fail(MPI_ERR_SPAWN, "the pmi component {} cannot start processes", component_name_);
  tessera_pmi_spawn order{
      sizeof order, static_cast<int>(programs.size()), programs.data(), message.c_str(), 0, {}};
  const std::lock_guard guard(mutex_);
  if (component_.spawn(job_.instance, &order) == MPI_SUCCESS)
    return component_.spawn_failure ? std::optional(order.job) : std::nullopt;
  order.problem[sizeof order.problem - 1] = '\0';
  if (order.problem[0] == '\0')
    fail(MPI_ERR_SPAWN, "the pmi component {} did not spawn, and gives no cause", component_name_);
  fail(MPI_ERR_SPAWN, "{}", order.problem);
}

std::optional<std::string> Launcher::spawn_failure(std::uint64_t job) {
  const std::lock_guard guard(mutex_);
  return copy_of(component_.spawn_failure(job_.instance, job));
}

std::optional<std::string> Launcher::parent_message() {
  const std::lock_guard guard(mutex_);
  return copy_of(component_.parent_message ? component_.parent_message(job_.instance) : nullptr);
}

int Launcher::publish_name(const std::string& service, const std::string& port) {
  if (!component_.publish_name) return MPI_ERR_OTHER;
  const std::lock_guard guard(mutex_);
  return component_.publish_name(job_.instance, service.c_str(), port.c_str());
}

int Launcher::unpublish_name(const std::string& service, const std::string& port) {
  if (!component_.unpublish_name) return MPI_ERR_OTHER;
  const std::lock_guard guard(mutex_);
  return component_.unpublish_name(job_.instance, service.c_str(), port.c_str());
}

int Launcher::look_up_name(const std::string& service, std::string& port) {
  if (!component_.look_up_name) return MPI_ERR_OTHER;
  const std::lock_guard guard(mutex_);
  const char* found = nullptr;
  const int outcome = component_.look_up_name(job_.instance, service.c_str(), &found);
  if (outcome != MPI_SUCCESS) return outcome;
  if (!found) reject_component(component_name_, "finds a name, but gives no port");
  port = found;
  return MPI_SUCCESS;
}

void Launcher::watch_deaths(void (*report)(std::int32_t rank)) {
  const std::lock_guard guard(mutex_);
  if (component_.watch_deaths) component_.watch_deaths(job_.instance, report);
}

void Launcher::abort(int code) const {
  if (!component_.abort) return;
  if (!watches()) let_output_be_read();
  component_.abort(job_.instance, code);
}

void Launcher::leave() {
  if (!component_.leave) return;
  const std::lock_guard guard(mutex_);
  component_.leave(job_.instance);
}

}  // namespace tessera::pmi
