#include "engine/check/uses.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/immortal.hpp"
#include "runtime/job.hpp"

namespace tessera::check {
namespace {

// These keep the cost of a call bounded, however much is pending.
constexpr int most_neighbours = 32;
constexpr std::size_t most_runs_per_use = 1 << 16;
constexpr std::size_t most_watched = 32;
constexpr int guards_per_use = 8;
constexpr Count watched_bytes = 512;
constexpr Count always_summed_bytes = 16 * 1024;

struct Pending {
  std::multimap<std::uintptr_t, Use*> by_address;
  std::uintptr_t longest = 0;  // The longest span since `by_address` was last empty.
  std::vector<Use*> watched;   // Those that are written to.
  std::map<std::pair<const Caller*, const Caller*>, std::uint64_t> comparisons;
};

Pending& pending() {
  static Immortal<Pending> instance;
  return *instance;
}

bool has_memory_checker() { return has_address_sanitizer() || has_valgrind(); }

// Whether the two buffers overlap. If `second` is null: whether the first overlaps itself.
bool runs_overlap(const Buffer& first, const Buffer* second) {
  struct Run {
    const std::byte* begin;
    const std::byte* end;
    int owner;
  };
  std::vector<Run> runs;
  for (int owner = 0; const Buffer* buffer : {&first, second}) {
    const auto add = [&](const std::byte* run, Count length) {
      if (runs.size() < most_runs_per_use) runs.push_back({run, run + length, owner});
    };
    if (buffer != nullptr) for_each_run(*buffer, 0, buffer->bytes(), add);
    ++owner;
  }
  std::ranges::sort(runs, {}, &Run::begin);
  const std::byte* reached[2] = {};
  for (const Run& run : runs) {
    if (run.begin < reached[second != nullptr ? 1 - run.owner : 0]) return true;
    reached[run.owner] = std::max(reached[run.owner], run.end);
  }
  return false;
}

std::uint64_t hash_of(const Buffer& buffer, Count bytes) {
  constexpr Count piece_bytes = 16 * 1024;
  char packed[piece_bytes];
  std::uint64_t hash = 0;
  for (Count done = 0; done < bytes; done += piece_bytes) {
    const auto length = static_cast<std::size_t>(std::min(piece_bytes, bytes - done));
    const char* piece = buffer.is_contiguous() ? reinterpret_cast<const char*>(buffer.data() + done) : packed;
    if (piece == packed) pack(buffer, done, std::as_writable_bytes(std::span{packed, length}));
    hash = hash * 31 + std::hash<std::string_view>{}({piece, length});
  }
  mark_as_defined(hash);
  return hash;
}

const char* verb_of(Access access) { return access == Access::read ? "reads" : "writes"; }

}  // namespace

Span Span::of(const Buffer& buffer) {
  const Count reach = (buffer.count - 1) * buffer.type->extent;
  const auto first = reinterpret_cast<std::uintptr_t>(buffer.data());
  return {first + std::min<Count>(reach, 0), first + std::max<Count>(reach, 0) + buffer.type->true_extent};
}

Use::Use(NamedBuffer named) : named_{std::move(named)}, span_{Span::of(named_.buffer)} {
  report_overlaps();
  place_ = pending().by_address.emplace(span_.begin, this);
  pending().longest = std::max(pending().longest, span_.end - span_.begin);
}

Use::~Use() {
  pending().by_address.erase(place_);
  if (pending().by_address.empty()) pending().longest = 0;
  if (is_quiet_) std::erase(pending().watched, this);
}

void Use::report_overlaps() const {
  const auto& [caller, buffer, type, access] = named_;
  if (access == Access::write && !buffer.is_contiguous() &&
      is_due(pending().comparisons[{caller, nullptr}]) && runs_overlap(buffer, nullptr))
    report("overlaps itself " + caller->describe(),
           fmt::format("rank {} receives into {}, which overlaps itself\n  {}", runtime::rank(),
                       contents_of(buffer), caller->describe()));

  auto place = pending().by_address.lower_bound(span_.end);
  for (int seen = 0; seen < most_neighbours && place != pending().by_address.begin(); ++seen) {
    const Use& use = *(--place)->second;
    if (use.span_.begin + pending().longest <= span_.begin) return;
    const NamedBuffer& other = use.named_;
    if (use.span_.end <= span_.begin || (access == Access::read && other.access == Access::read)) continue;
    if (is_due(pending().comparisons[{caller, other.caller}]) && runs_overlap(buffer, &other.buffer))
      report("overlap " + caller->describe() + other.caller->describe(),
             fmt::format("rank {} uses memory that a pending operation uses too\n  {} {} {}\n  {} {} {}",
                         runtime::rank(), caller->describe(), verb_of(access), contents_of(buffer),
                         other.caller->describe(), verb_of(other.access), contents_of(other.buffer)));
  }
}

const Use* Use::of_receive(const Buffer& buffer) {
  const auto [first, end] = pending().by_address.equal_range(Span::of(buffer).begin);
  const auto found = std::find_if(first, end, [&](const ByAddress::value_type& entry) {
    const NamedBuffer& named = entry.second->named_;
    return named.access == Access::write && named.buffer.type == buffer.type &&
           named.buffer.count == buffer.count;
  });
  return found != end ? found->second : nullptr;
}

std::uint64_t Use::checksum() const {
  return hash_of(named_.buffer, std::min(named_.buffer.bytes(), summed_bytes_));
}

// A buffer that is written to gets a checksum at each call, so that covers only its first bytes.
void Use::watch(std::function<bool()> is_quiet) {
  if (named_.access == Access::read) {
    summed_bytes_ = is_due(named_.caller->checksums) ? INT64_MAX : always_summed_bytes;
    checksum_ = checksum();
  } else if (pending().watched.size() < most_watched) {
    is_quiet_ = std::move(is_quiet);
    summed_bytes_ = watched_bytes;
    guards_left_ = guards_per_use;
    pending().watched.push_back(this);
  }
}

void Use::report_change(const Caller& later) const {
  report(
      "change " + named_.caller->describe(),
      fmt::format("rank {} has changed a buffer while it was pending\n  after {}, which {} {}\n  before {}",
                  runtime::rank(), named_.caller->describe(), verb_of(named_.access),
                  contents_of(named_.buffer), later.describe()));
}

void Use::finish(const Caller& ender) const {
  if (named_.access == Access::read && checksum() != checksum_) report_change(ender);
}

void Use::guard() {
  is_guarded_ = true;
  if (!has_memory_checker()) {
    checksum_ = checksum();
  } else if (named_.buffer.is_contiguous()) {
    forbid({named_.buffer.data(), span_.end - span_.begin});
  }
}

void Use::unguard(const Caller& next) {
  if (!std::exchange(is_guarded_, false)) return;
  if (!has_memory_checker()) {
    if (checksum() != checksum_) report_change(next);
  } else if (named_.buffer.is_contiguous()) {
    allow({named_.buffer.data(), span_.end - span_.begin});
  }
}

void Use::guard_all() {
  std::erase_if(pending().watched, [](Use* use) { return use->guards_left_-- == 0; });
  for (Use* use : pending().watched)
    if (use->is_quiet_()) use->guard();
}

void Use::unguard_all(const Caller& next) {
  for (Use* use : pending().watched) use->unguard(next);
}

}  // namespace tessera::check
