#include "profile.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <vector>

namespace tessera::profile {
namespace {

double seconds(Nanoseconds time) { return static_cast<double>(time) / 1e9; }

double percent(Nanoseconds part, Nanoseconds whole) {
  return whole > 0 ? 100 * seconds(part) / seconds(whole) : 0;
}

void add_figures(Usage& sum, const Usage& more) {
  sum.calls += more.calls;
  sum.bytes += more.bytes;
  sum.time += more.time;
}

void attribute_to(int rank, Usage& usage) {
  usage.ranks = 1;
  usage.least = usage.most = {usage.time, rank};
}

std::string whose(const Usage& total, int job_size) {
  if (total.ranks == job_size) return fmt::format("{} rank{}", job_size, job_size == 1 ? "" : "s");
  if (total.ranks == 1) return fmt::format("rank {} alone, of {} ranks", total.most.rank, job_size);
  return fmt::format("{} of {} ranks", total.ranks, job_size);
}

}  // namespace

void Usage::merge(const Usage& other) {
  if (ranks == 0 || other.least.time < least.time) least = other.least;
  if (ranks == 0 || other.most.time > most.time) most = other.most;
  ranks += other.ranks;
  add_figures(*this, other);
}

void Profile::merge(const Profile& other) {
  elapsed += other.elapsed;
  total.merge(other.total);
  for (const auto& [name, usage] : other.functions) functions[name].merge(usage);
}

std::string Profile::table(int job_size) const {
  std::vector<std::pair<std::string_view, Usage>> rows(functions.begin(), functions.end());
  std::stable_sort(rows.begin(), rows.end(),
                   [](const auto& left, const auto& right) { return left.second.time > right.second.time; });
  rows.emplace_back("all", total);
  std::size_t width = std::strlen("function");
  for (const auto& [name, usage] : rows) width = std::max(width, name.size());

  std::string text =
      fmt::format("profile of {}: {:.3f} s per rank, {:.0f}% of it in MPI", whose(total, job_size),
                  seconds(elapsed / total.ranks), percent(total.time, elapsed));
  text += fmt::format("\n  {:<{}} {:>10} {:>14} {:>11} {:>6} {:>11} {:>11}", "function", width, "calls",
                      "bytes", "seconds", "share", "least/rank", "most/rank");
  for (const auto& [name, usage] : rows) {
    const Nanoseconds least = usage.ranks == total.ranks ? usage.least.time : 0;
    text += fmt::format("\n  {:<{}} {:>10} {:>14} {:>11.6f} {:>5.1f}% {:>11.6f} {:>11.6f}", name, width,
                        usage.calls, usage.bytes, seconds(usage.time), percent(usage.time, total.time),
                        seconds(least), seconds(usage.most.time));
  }
  if (total.ranks > 1) {
    text += fmt::format(
        "\n  imbalance: rank {} waited most in MPI ({:.3f} s) and rank {} least ({:.3f} s); "
        "the difference is {:.0f}% of the run",
        total.most.rank, seconds(total.most.time), total.least.rank, seconds(total.least.time),
        percent(total.most.time - total.least.time, std::max(elapsed / total.ranks, total.most.time)));
  }
  return text;
}

void Tally::add(const tessera_hook_call& call) {
  Usage& usage = by_name_[call.name];
  ++usage.calls;
  usage.bytes += call.bytes;
  usage.time += call.duration - call.nested;
}

Profile Tally::profile(int rank) const {
  Profile profile;
  profile.elapsed = plugin::now() - started_;
  for (const auto& [name, usage] : by_name_) {
    add_figures(profile.functions[name], usage);
    add_figures(profile.total, usage);
  }
  for (auto& [name, usage] : profile.functions) attribute_to(rank, usage);
  attribute_to(rank, profile.total);
  return profile;
}

}  // namespace tessera::profile
