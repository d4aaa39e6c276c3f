#include "core/mca/collective_rules.hpp"

#include <fmt/ranges.h>

#include <set>
#include <tessera/algorithms/names.hpp>

#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "core/mca/value.hpp"

namespace tessera::mca {
namespace {

using plugin::operation_names;

constexpr tessera_coll_range anything = CollectiveRule::anything;

struct Condition {
  std::string_view name;
  tessera_coll_range CollectiveRule::*range;
};
constexpr Condition conditions[] = {
    {"ranks", &CollectiveRule::ranks}, {"hosts", &CollectiveRule::hosts}, {"bytes", &CollectiveRule::bytes}};

// N, N-M or N-
tessera_coll_range parse_range(std::string_view condition, std::string_view word) {
  const std::vector<std::string_view> ends = split(word, '-');
  const std::optional<std::int64_t> least = parse_integer(ends.front());
  const std::optional<std::int64_t> most = ends.back().empty() ? anything.most : parse_integer(ends.back());
  if (ends.size() > 2 || !least || !most)
    fail(MPI_ERR_ARG, "{} takes a number or a range, such as 8, 8-64k or 8-, and not \"{}\"", condition,
         word);
  if (*least > *most) fail(MPI_ERR_ARG, "the range {} is empty; put the lower end first", word);
  return {*least, *most};
}

// Undoes the liberties that people take with "bytes 1k-4k".
std::string normalised(std::string_view rule) {
  std::string text = fmt::format("{}", fmt::join(items(lower_case(rule), " \t=:"), " "));
  for (const char* dash : {"\u2013", "\u2014", "..", " -", "- "}) text = replace_all(text, dash, "-");
  for (const Condition& condition : conditions)
    text = replace_all(text, fmt::format("-{}", condition.name), fmt::format("- {}", condition.name));
  return text;
}

CollectiveRule parse_rule(std::string_view given) {
  const std::string text = normalised(given);
  const std::vector<std::string_view> words = items(text, " ");
  if (words.size() < 2) fail(MPI_ERR_ARG, "expected an operation and an algorithm, as in \"allreduce ring\"");
  CollectiveRule rule{parse_operation(words[0]), std::string(words[1])};
  if (!plugin::algorithm_number(rule.operation, rule.algorithm))
    fail(MPI_ERR_ARG, "{} has no algorithm \"{}\"; it has {}", words[0], words[1],
         fmt::join(plugin::algorithms_of(rule.operation), ", "));

  std::set<std::string_view> seen;
  for (std::size_t place = 2; place < words.size(); place += 2) {
    const std::string_view name = words[place];
    const Condition* condition = std::ranges::find(conditions, name, &Condition::name);
    if (condition == std::end(conditions))
      fail(MPI_ERR_ARG, "expected ranks, hosts or bytes, but found \"{}\"", name);
    if (!seen.insert(name).second) fail(MPI_ERR_ARG, "{} stands twice; write two rules", name);
    rule.*condition->range = parse_range(name, place + 1 < words.size() ? words[place + 1] : "");
  }
  if (seen.contains("bytes") && !plugin::has_common_size(rule.operation))
    fail(MPI_ERR_ARG, "{} has no size that all ranks know; leave out bytes", words[0]);
  return rule;
}

std::string format_size(std::int64_t bytes) {
  for (const auto& [shift, unit] : {std::pair{30, 'G'}, {20, 'M'}, {10, 'k'}})
    if (bytes > 0 && bytes % (std::int64_t{1} << shift) == 0)
      return fmt::format("{}{}", bytes >> shift, unit);
  return std::to_string(bytes);
}

}  // namespace

tessera_coll_operation parse_operation(std::string_view word) {
  remove_prefix(word, "mpi_");
  std::vector<std::string> names;
  for (const tessera_coll_operation operation : plugin::operations_with_a_choice())
    if (names.emplace_back(operation_names[operation].name) == word) return operation;
  fail(MPI_ERR_ARG, "\"{}\" is no operation with a choice of algorithms; those are {}", word,
       join(names, ", "));
}

std::vector<CollectiveRule> parse_rules(std::string_view text) {
  std::vector<CollectiveRule> rules;
  for (const std::string_view rule : items(text, ",")) {
    try {
      rules.push_back(parse_rule(rule));
    } catch (const Error& error) {
      fail(MPI_ERR_ARG, "bad rule \"{:.80}\": {}", rule, error.what());
    }
  }
  return rules;
}

std::string format_rule(const CollectiveRule& rule) {
  std::string text = fmt::format("{} {}", operation_names[rule.operation].name, rule.algorithm);
  for (const Condition& condition : conditions) {
    const auto [least, most] = rule.*condition.range;
    if (least == anything.least && most == anything.most) continue;
    const auto format_end = [&](std::int64_t end) {
      return condition.name == "bytes" ? format_size(end) : std::to_string(end);
    };
    text += fmt::format(" {} {}", condition.name, format_end(least));
    if (most != least) text += '-' + (most == anything.most ? "" : format_end(most));
  }
  return text;
}

std::string format_rules(std::span<const CollectiveRule> rules) {
  std::vector<std::string> texts;
  for (const CollectiveRule& rule : rules) texts.push_back(format_rule(rule));
  return join(texts, ", ");
}

}  // namespace tessera::mca
