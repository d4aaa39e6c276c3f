#include "engine/io/file/hints.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>

#include "core/base/text.hpp"
#include "engine/io/system/system_file.hpp"

namespace tessera::io {
namespace {

constexpr std::array<std::string_view, 3> choice_names{"automatic", "enable", "disable"};

// Negative if there is none.
Count number_in(const KeyValues& given, const char* key, int base = 10) {
  return mca::to_integer<Count>(given.get(key).value_or(""), base).value_or(-1);
}

std::optional<bool> flag_in(const KeyValues& given, const char* key) {
  const auto text = given.get(key);
  if (text != "true" && text != "false") return std::nullopt;
  return text == "true";
}

void take_size(const KeyValues& given, const char* key, Count most, Count& size) {
  if (const Count number = number_in(given, key); number > 0) size = std::min(number, most);
}

void take_choice(const KeyValues& given, const char* key, Choice& choice) {
  const auto* found = std::ranges::find(choice_names, given.get(key).value_or(""));
  if (found != choice_names.end()) choice = static_cast<Choice>(found - choice_names.begin());
}

std::string_view name_of(Choice choice) { return choice_names[static_cast<std::size_t>(choice)]; }

}  // namespace

void Hints::follow_stripes(Count size, Count count) {
  stripe_size = size;
  stripe_count = size > 0 ? std::max<Count>(count, -1) : 0;
  if (!has_several_servers()) return;
  window_size = stripe_size;
  // The aggregators should be a multiple or a divisor of the servers, but not at the price of most of them.
  for (Count fewer = aggregators; 2 * fewer >= aggregators; --fewer) {
    if (fewer % stripe_count != 0 && stripe_count % fewer != 0) continue;
    aggregators = fewer;
    break;
  }
}

void Hints::take(const KeyValues& given, int ranks) {
  take_size(given, "cb_nodes", ranks, aggregators);
  take_size(given, "cb_buffer_size", largest_buffer, window_size);
  if (stripe_size > 0) window_size = std::max<Count>(window_size / stripe_size, 1) * stripe_size;
  take_size(given, "ind_rd_buffer_size", largest_buffer, sieve_size);
  if (const std::optional<bool> wanted = flag_in(given, "collective_buffering"))
    aggregate_reads = aggregate_writes = *wanted ? Choice::automatic : Choice::disable;
  take_choice(given, "romio_cb_read", aggregate_reads);
  take_choice(given, "romio_cb_write", aggregate_writes);
  take_choice(given, "romio_ds_read", sieve_reads);
  syncs_on_close = flag_in(given, "sync_on_close").value_or(syncs_on_close);
}

KeyValues Hints::in_effect() const {
  const bool aggregates = aggregate_reads != Choice::disable || aggregate_writes != Choice::disable;
  KeyValues hints;
  hints.set("collective_buffering", aggregates ? "true" : "false");
  hints.set("cb_nodes", std::to_string(aggregators));
  hints.set("cb_buffer_size", std::to_string(window_size));
  hints.set("romio_cb_read", name_of(aggregate_reads));
  hints.set("romio_cb_write", name_of(aggregate_writes));
  hints.set("romio_ds_read", name_of(sieve_reads));
  hints.set("romio_ds_write", name_of(Choice::disable));
  hints.set("ind_rd_buffer_size", std::to_string(sieve_size));
  hints.set("sync_on_close", syncs_on_close ? "true" : "false");
  if (stripe_size > 0) hints.set("striping_unit", std::to_string(stripe_size));
  if (stripe_count != 0) hints.set("striping_factor", std::to_string(stripe_count));
  if (permissions >= 0) hints.set("file_perm", fmt::format("{:04o}", permissions));
  return hints;
}

int permissions_in(const KeyValues& given) {
  const Count permissions = number_in(given, "file_perm", 8);
  return permissions >= 0 && permissions <= 07777 ? static_cast<int>(permissions) : -1;
}

}  // namespace tessera::io
