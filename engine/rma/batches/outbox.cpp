#include "engine/rma/batches/outbox.hpp"

#include <tessera/shm/copying.hpp>

#include "runtime/job.hpp"

namespace tessera::rma {

Outbox* Outbox::of(Process neighbour) {
  const tessera_job_services& job = runtime::job_services();
  static auto* const all =
      static_cast<Outbox*>(job.named_region("outboxes", job.local_size() * sizeof(Outbox)));
  return all != nullptr ? all + job.locality(neighbour)->local_rank : nullptr;
}

void Outbox::post(Process target, ContextId window, Bytes batch) {
  plugin::copy_bytes(batch_, batch.data(), batch.size());
  batch_bytes_ = static_cast<std::uint32_t>(batch.size());
  target_.store(static_cast<std::uint32_t>(target), std::memory_order_relaxed);
  window_.store(window, std::memory_order_relaxed);
  awaited_ticket_ += 2;
  ticket_.store(awaited_ticket_ - 1, std::memory_order_release);  // Pairs with claim.
}

bool Outbox::take_back() {
  std::uint64_t ticket = awaited_ticket_ - 1;
  return ticket_.compare_exchange_strong(ticket, awaited_ticket_);
}

std::optional<Outbox::Bytes> Outbox::answer() const {
  // Pairs with reply.
  if (answered_ticket_.load(std::memory_order_acquire) != awaited_ticket_) return {};
  return Bytes{answer_, answer_bytes_};
}

std::optional<Outbox::Bytes> Outbox::claim(Process target, ContextId window) {
  __builtin_prefetch(batch_ + plugin::cache_line);
  // A late target may find a later batch. The exchange proves that `target_` and `window_` belonged to this
  // ticket.
  std::uint64_t ticket = ticket_.load(std::memory_order_acquire);
  const bool is_for_caller =
      target_.load(std::memory_order_relaxed) == target && window_.load(std::memory_order_relaxed) == window;
  if (ticket % 2 == 0 || !is_for_caller || !ticket_.compare_exchange_strong(ticket, ticket + 1)) return {};
  return Bytes{batch_, batch_bytes_};
}

void Outbox::reply(Bytes answer) {
  plugin::copy_bytes(answer_, answer.data(), answer.size());
  answer_bytes_ = answer.size();
  answered_ticket_.store(ticket_.load(std::memory_order_relaxed), std::memory_order_release);
}

}  // namespace tessera::rma
