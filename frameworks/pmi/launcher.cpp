#include "frameworks/pmi/launcher.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "core/base/error.hpp"

namespace tessera::runtime {
namespace {

void require_success(int outcome, const char* request) {
  if (outcome != MPI_SUCCESS)
    fail(outcome, "the launcher refused a {}, or is gone; pmi_base_verbose=1 may show more", request);
}

// A launcher that is told to abort may drop what it has not yet read, which is often the reason.
void let_output_be_read() {
  for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO}) {
    int unread = 0;
    for (int tries = 0; tries < 200 && ::ioctl(descriptor, FIONREAD, &unread) == 0 && unread > 0; ++tries)
      ::usleep(1000);
  }
  ::usleep(20'000);  // To pass it on.
}

}  // namespace

Launcher::Launcher(std::string_view component_name, const tessera_pmi& component, const tessera_pmi_job& job)
    : component_name_(component_name), job_(job), pid_(::getpid()) {
  // A plugin built against an earlier header has a shorter table.
  std::memcpy(&component_, &component, std::min<std::size_t>(component.size, sizeof component_));
}

bool Launcher::knows_this_process() const { return ::getpid() == pid_; }

void Launcher::find_unused_round() {
  while (get(job_.rank, "used")) ++round_;
  put("used", "");
}

void Launcher::require_store() const {
  if (!component_.put || !component_.fence || !component_.get || limits().longest < PieceLimits::least)
    fail(MPI_ERR_OTHER, "the pmi component has no store for values of {} bytes, which this job needs",
         PieceLimits::least);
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
    require_success(component_.put(key_of_piece(key, number++).c_str(), piece.data(), piece.size()), "put");
}

void Launcher::fence() {
  require_store();
  const std::lock_guard guard(mutex_);
  require_success(component_.fence(), "fence");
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
    const int outcome = component_.get(rank, key_of_piece(key, number).c_str(), piece.data(), &bytes);
    if (outcome == MPI_ERR_NAME) return std::nullopt;
    require_success(outcome, "get");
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
  const std::unique_lock lock(mutex_, std::try_to_lock);  // Better twice than to wait for a fence.
  return !lock || component_.is_first(subject) != 0;
}

std::optional<std::string> Launcher::attribute(const char* name) {
  const std::lock_guard guard(mutex_);
  const char* value = component_.attribute ? component_.attribute(name) : nullptr;
  if (!value) return std::nullopt;
  return value;
}

std::vector<ProcessSet> Launcher::process_sets() {
  std::vector<ProcessSet> sets;
  const auto visit = [](void* context, const char* name, const std::int32_t* ranks, int count) noexcept {
    static_cast<std::vector<ProcessSet>*>(context)->push_back({name, {ranks, ranks + count}});
  };
  const std::lock_guard guard(mutex_);
  if (component_.process_sets) component_.process_sets(visit, &sets);
  for (auto& [name, ranks] : sets) {
    std::erase_if(ranks, [&](int rank) { return rank < 0 || rank >= job_.job_size; });
    std::ranges::sort(ranks);
    ranks.erase(std::unique(ranks.begin(), ranks.end()), ranks.end());
  }
  return sets;
}

void Launcher::abort(int code) const {
  if (!component_.abort) return;
  if (!watches()) let_output_be_read();
  component_.abort(code);
}

void Launcher::leave() {
  if (!component_.leave) return;
  const std::lock_guard guard(mutex_);
  component_.leave();
}

}  // namespace tessera::runtime
