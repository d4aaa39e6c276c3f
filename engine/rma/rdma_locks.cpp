#include "engine/rma/rdma_locks.hpp"

#include <algorithm>

#include "engine/messaging/progress.hpp"

namespace tessera::rma {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t holders_field = offsetof(Control, rdma_holders);
constexpr std::size_t waiters_field = offsetof(Control, rdma_waiters);
constexpr std::size_t users_field = offsetof(Control, rdma_users);

// Each poll of a taken lock keeps the target's card busy, so the pauses between polls grow.
constexpr std::chrono::microseconds shortest_pause{2};
constexpr std::chrono::microseconds longest_pause{256};

bool is_used_by_cpus(const Control& control) {
  return control.in_bulk_update ||
         std::ranges::any_of(control.atomic_users, [](const auto& users) { return users.count != 0; });
}

}  // namespace

class RdmaLocks::Attempt {
 public:
  Attempt(RdmaLocks& locks, LockMode mode) : locks_{locks}, mode_{mode} {}
  Attempt(const Attempt&) = delete;
  Attempt& operator=(const Attempt&) = delete;
  ~Attempt() { announce(0); }

  // Most locks are free, so this does not read the lock before trying it.
  bool take_at_once() {
    return take([](const Control& control) { return !has_waiters(control); });
  }

  bool advance() {
    const Clock::time_point now = Clock::now();
    if (now < next_poll_) return false;
    pause_ = std::min<Clock::duration>(2 * pause_, longest_pause);
    next_poll_ = now + pause_;
    const Control& control = locks_.read_control();
    if (announced_ == 0 && backs_off(control, now)) return false;
    if (!conflicts(mode_, control.rdma_holders) && !is_held_by_cpus(control) &&
        take([](const Control&) { return true; }))
      return true;
    const bool keeps_readers_out = mode_ == LockMode::exclusive && is_writers_period(now - began_);
    announce(one_sharer + (keeps_readers_out ? one_writer : 0));
    return false;
  }

 private:
  bool is_held_by_cpus(const Control& control) const {
    return mode_ == LockMode::exclusive ? control.lock_holders != 0
                                        : control.lock_holders == held_exclusively;
  }

  bool backs_off(const Control& control, Clock::time_point now) {
    if (!has_waiters(control)) return false;
    if (now < began_ + back_off_time) return true;
    return mode_ == LockMode::shared &&
           (control.rdma_waiters >= one_writer || locks_.is_period_of_local_writers(control));
  }

  template <class IsOwnTurn>
  bool take(IsOwnTurn is_own_turn) {
    if (!conflicts(mode_, locks_.add(holders_field, unit_of(mode_)))) {
      const Control& control = locks_.read_control();
      if (!is_held_by_cpus(control) && is_own_turn(control)) return true;
    }
    locks_.add(holders_field, -unit_of(mode_));
    return false;
  }

  // Sets this attempt's part of the count of waiters.
  void announce(std::uint64_t part) {
    if (part != announced_) locks_.add(waiters_field, part - announced_);
    announced_ = part;
  }

  RdmaLocks& locks_;
  LockMode mode_;
  Clock::time_point began_ = Clock::now();
  Clock::time_point next_poll_;
  Clock::duration pause_ = shortest_pause;
  std::uint64_t announced_ = 0;
};

std::uint64_t RdmaLocks::add(std::size_t field, std::uint64_t operand) {
  return link_.update(control_, control_.address() + field, sizeof operand, TESSERA_BTL_ATOMIC_ADD, operand);
}

const Control& RdmaLocks::read_control() {
  link_.read(control_, control_.address(), std::as_writable_bytes(std::span{&seen_, 1}));
  return seen_;
}

bool RdmaLocks::is_period_of_local_writers(const Control& control) {
  if (control.waiting_writers == 0) return false;
  if (std::exchange(writers_wait_since_there_, control.writers_wait_since) !=
      control.writers_wait_since.load())
    writers_wait_since_ = Clock::now();
  return is_writers_period(Clock::now() - writers_wait_since_);
}

void RdmaLocks::lock(LockMode mode, const std::function<std::string()>& describe) {
  Attempt attempt{*this, mode};
  if (attempt.take_at_once()) return;
  const TimedWait polling;  // Nothing tells of the release.
  wait_until([&] { return attempt.advance(); }, describe);
}

void RdmaLocks::unlock(LockMode mode) { link_.release(control_.address() + holders_field, -unit_of(mode)); }

// The CPUs give way to an origin that has announced itself. In return it lets them in before its next turn.
RdmaLocks::Guard::Guard(RdmaLocks& locks, LockMode mode) : locks_{locks}, mode_{mode} {
  const auto is_wanted = [](const Control& control) {
    return control.rdma_users >= one_writer || control.rdma_guard_waiters != 0;
  };
  for (;;) {
    while (locks.guard_is_contended_) locks.guard_is_contended_ = is_wanted(locks.read_control());
    if (locks.add(users_field, unit_of(mode)) < one_writer) break;
    locks.add(users_field, -unit_of(mode));
    locks.guard_is_contended_ = true;
  }
  const auto is_in_use = [&](const Control& control) {
    return is_used_by_cpus(control) || (mode == LockMode::exclusive && control.rdma_users % one_writer != 0);
  };
  while (is_in_use(locks.read_control())) yield_keeping_locks();
  locks.guard_is_contended_ = locks.seen_.rdma_guard_waiters != 0;
}

RdmaLocks::Guard::~Guard() { locks_.add(users_field, -unit_of(mode_)); }

}  // namespace tessera::rma
