#include "frameworks/pmi/store.hpp"

#include "core/error.hpp"

namespace tessera::pmi {
namespace {

void require_success(int outcome, const char* request) {
  if (outcome != MPI_SUCCESS)
    fail(outcome, "the launcher refused a {}, or is gone; pmi_base_verbose=2 may show more", request);
}

}  // namespace

Store::Store(const tessera_pmi& component, const tessera_pmi_job& job, std::uint32_t round)
    : component_(component),
      longest_key_(job.longest_key),
      limits_{job.longest_value, job.text_only != 0},
      gets_wait_(job.gets_wait != 0),
      round_(round) {}

void Store::require_store() const {
  if (!component_.put || !component_.fence || !component_.get || limits_.longest < PieceLimits::least)
    fail(MPI_ERR_OTHER, "the pmi component has no store for values of {} bytes, which this job needs",
         PieceLimits::least);
}

std::string Store::key_of_piece(std::string_view key, std::size_t piece) const {
  std::string whole = fmt::format("{}-{}-{}", round_, key, piece);
  if (whole.size() > longest_key_)
    fail(MPI_ERR_ARG, "the launcher takes keys of {} letters, and \"{}\" is longer", longest_key_, whole);
  return whole;
}

void Store::put(std::string_view key, std::string_view value) {
  require_store();
  if (value.size() > longest_whole_value)
    fail(MPI_ERR_ARG, "a value of {} bytes is too long for the launcher's store", value.size());
  const std::lock_guard guard(mutex_);
  std::size_t number = 0;
  for (const std::string& piece : cut_into_pieces(value, limits_))
    require_success(component_.put(key_of_piece(key, number++).c_str(), piece.data(), piece.size()), "put");
}

void Store::fence() {
  require_store();
  const std::lock_guard guard(mutex_);
  require_success(component_.fence(), "fence");
}

void Store::commit() {
  if (!gets_wait_) fence();
}

std::optional<std::string> Store::get(int rank, std::string_view key) {
  require_store();
  const std::lock_guard guard(mutex_);
  bool present = false;
  const auto get_piece = [&](std::size_t number) -> std::optional<std::string> {
    std::string piece(limits_.longest, '\0');
    std::size_t bytes = piece.size();
    const int outcome = component_.get(rank, key_of_piece(key, number).c_str(), piece.data(), &bytes);
    if (outcome == MPI_ERR_NAME) return std::nullopt;
    require_success(outcome, "get");
    present = true;
    return piece.substr(0, bytes);
  };
  std::optional<std::string> value = join_pieces(get_piece, limits_);
  if (present && !value) fail(MPI_ERR_OTHER, "the launcher damaged rank {}'s value \"{}\"", rank, key);
  return value;
}

bool Store::is_first(std::uint64_t subject) {
  // Better twice than to wait for another thread's fence.
  const std::unique_lock lock(mutex_, std::try_to_lock);
  return !component_.is_first || !lock || component_.is_first(subject) != 0;
}

}  // namespace tessera::pmi
