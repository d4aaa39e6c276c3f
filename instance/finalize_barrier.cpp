#include "instance/finalize_barrier.hpp"

#include <charconv>

#include "engine/agreement/agreement.hpp"
#include "engine/collective/bootstrap.hpp"
#include "frameworks/hook/hook.hpp"
#include "instance/explanation.hpp"
#include "runtime/failures.hpp"

namespace tessera {
namespace {

struct Reports {
  std::string explanation;
  std::string of_hooks;

  static Reports parse(const std::string& text) {
    std::size_t length = 0;
    const char* colon = std::from_chars(text.data(), text.data() + text.size(), length).ptr;
    const auto start = static_cast<std::size_t>(colon + 1 - text.data());
    return {text.substr(start, length), text.substr(start + length)};
  }

  std::string serialise() const { return std::to_string(explanation.size()) + ':' + explanation + of_hooks; }
};

std::string merge(const std::string& lower_text, const std::string& higher_text) {
  const Reports lower = Reports::parse(lower_text);
  const Reports higher = Reports::parse(higher_text);
  return Reports{merge_explanations(lower.explanation, higher.explanation),
                 hook::merge_reports(lower.of_hooks, higher.of_hooks)}
      .serialise();
}

void report_together(Communicator& world) {
  const Reports own{own_explanation(), hook::take_reports(world.rank)};
  const std::string all = gather_texts(world, own.serialise(), merge);
  print_explanation_if_due();
  const std::string unprinted = world.rank == 0 ? hook::print_reports(Reports::parse(all).of_hooks, 0) : "";
  hook::print_reports(broadcast_text(world, unprinted), world.rank);
}

}  // namespace

void finalize_barrier(Communicator& world) {
  if (!runtime::tolerates_faults()) return report_together(world);
  try {
    report_together(world);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): reports need every rank, and one has died.
  }
  agree_to_leave(world);
}

}  // namespace tessera
