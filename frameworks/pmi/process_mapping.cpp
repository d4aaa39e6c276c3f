// mapping = "(vector," list ")"          which repeats until all ranks are placed
// list    = item { "," item }
// item    = node | "(" first node "," node count "," ranks per node ")" | "[" list "]x" repeats
#include "frameworks/pmi/process_mapping.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <unordered_map>

#include "core/base/text.hpp"

namespace tessera::pmi {
namespace {

// Expands no further than the job's size, whatever the numbers say.
class Parser {
 public:
  Parser(std::string_view text, std::size_t job_size) : rest_(text), job_size_(job_size) {}

  bool mapping() {
    if (!(take("(") && take("vector") && take(",") && list(0) && take(")") && take("") && rest_.empty()))
      return false;
    repeat(0, job_size_);
    return nodes_.size() == job_size_;
  }

  const std::vector<std::uint64_t>& nodes() const { return nodes_; }

 private:
  static constexpr int deepest = 16;

  bool take(std::string_view word) {
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
    return mca::remove_prefix(rest_, word);
  }

  bool number(std::uint32_t& value) {
    take("");
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    rest_.remove_prefix(end - rest_.data());
    return error == std::errc{};
  }

  bool list(int depth) {
    do {
      if (!(take("(") ? block() : take("[") ? repetition(depth + 1) : single_node())) return false;
    } while (take(","));
    return true;
  }

  bool single_node() {
    std::uint32_t node = 0;
    if (!number(node)) return false;
    if (has_room()) nodes_.push_back(node);
    return true;
  }

  bool block() {
    std::uint32_t first = 0;
    std::uint32_t count = 0;
    std::uint32_t each = 0;
    if (!(number(first) && take(",") && number(count) && take(",") && number(each) && take(")")))
      return false;
    for (std::uint64_t index = 0; index < std::uint64_t{count} * each && has_room(); ++index)
      nodes_.push_back(first + index / each);
    return true;
  }

  bool repetition(int depth) {
    const std::size_t start = nodes_.size();
    std::uint32_t times = 0;
    if (depth > deepest || !(list(depth) && take("]") && take("x") && number(times)) || times == 0)
      return false;
    repeat(start, times);
    return true;
  }

  void repeat(std::size_t start, std::uint64_t times) {
    const std::uint64_t length = nodes_.size() - start;
    for (std::uint64_t index = length; index < length * times && has_room(); ++index)
      nodes_.push_back(nodes_[start + index - length]);
  }

  bool has_room() const { return nodes_.size() < job_size_; }

  std::string_view rest_;
  std::size_t job_size_;
  std::vector<std::uint64_t> nodes_;
};

}  // namespace

std::optional<NodeMap> parse_process_mapping(std::string_view text, int job_size) {
  Parser parser(text, job_size);
  if (!parser.mapping()) return std::nullopt;
  std::unordered_map<std::uint64_t, int> numbers;
  NodeMap hosts;
  for (const std::uint64_t node : parser.nodes())
    hosts.push_back(numbers.try_emplace(node, numbers.size()).first->second);
  return hosts;
}

std::vector<int> parse_rank_list(std::string_view list, int job_size) {
  std::vector<int> ranks;
  for (const std::string_view item : plugin::split(list, ',')) {
    const std::vector<std::string_view> ends = plugin::split(item, '-');
    const std::optional<int> first = plugin::to_integer<int>(plugin::trim(ends.front()));
    const std::optional<int> last = plugin::to_integer<int>(plugin::trim(ends.back()));
    if (ends.size() > 2 || !first || !last) continue;
    for (int rank = *first; rank <= std::min(*last, job_size - 1); ++rank) ranks.push_back(rank);
  }
  return ranks;
}

}  // namespace tessera::pmi
