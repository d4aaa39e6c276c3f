#include "tools/mpiexec/cli/hosts.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <map>
#include <set>
#include <tessera/plm.hpp>
#include <tessera/sockets/interfaces.hpp>

#include "core/shm/job_memory.hpp"
#include "tools/mpiexec/base/text.hpp"

namespace tessera::launcher {
namespace {

using plugin::is_plain_name;

void add_to(Host& total, const Host& mention) {
  const bool limited = mention.max_slots > 0 && total.max_slots > 0;
  total.max_slots = limited ? std::min(total.max_slots + mention.max_slots, most_ranks) : 0;
  total.slots += mention.slots;
  total.is_bare = false;
  if (total.user.empty()) total.user = mention.user;
  if (total.port.empty()) total.port = mention.port;
  if (total.slots > most_ranks) refuse("{}: that makes more than {} slots.", mention.origin, most_ranks);
}

void set_slots(Host& host, std::string_view count) {
  if (!std::exchange(host.is_bare, false)) refuse("{}: the count of slots is given twice.", host.origin);
  host.slots = to_count(count, host.origin + ": the count of slots", 0);
}

void add_mention(Hosts& hosts, Host mention) {
  if (mention.is_bare && mention.max_slots > 0) set_slots(mention, std::to_string(mention.max_slots));
  if (mention.max_slots > 0 && mention.max_slots < mention.slots)
    refuse("{}: max_slots={} is less than slots={}.", mention.origin, mention.max_slots, mention.slots);
  if (mention.slots > 0) hosts.push_back(std::move(mention));
}

bool is_user_name(std::string_view name) { return is_plain_name(name) && name.find(':') == name.npos; }

void apply_setting(Host& host, std::string_view word) {
  const std::size_t equals = word.find('=');
  const std::string key = lower_case(word.substr(0, equals));
  if (equals == std::string_view::npos)
    refuse("{}: unexpected \"{}\". A line names one host, as NAME, NAME:COUNT or NAME slots=COUNT.",
           host.origin, word);
  const std::string_view value = word.substr(equals + 1);

  if (key == "slots" || key == "cpu" || key == "count") {
    set_slots(host, value);
  } else if (key == "max_slots" || key == "max-slots") {
    host.max_slots = to_count(value, host.origin + ": " + key);
  } else if (key == "user" || key == "username") {
    if (!is_user_name(value)) refuse("{}: \"{}\" is not a user name.", host.origin, value);
    host.user = value;
  } else if (key == "port") {
    const int port = to_integer<int>(value).value_or(0);
    if (port < 1 || port > UINT16_MAX)
      refuse("{}: the port must be a whole number from 1 to {}, not \"{}\".", host.origin, UINT16_MAX, value);
    host.port = std::to_string(port);
  } else if (key != "ifhn") {  // Hydra's key for an interface is ignored, since the btls choose their own.
    refuse("{}: unknown key \"{}\".{} The keys are slots and max_slots.", host.origin, word.substr(0, equals),
           suggestion(key, {"slots", "max_slots"}));
  }
}

// Blanks around '=' and ':' are ignored.
Words hostfile_words(std::string_view line) {
  Words words;
  for (std::string& word : words_of(with_plain_blanks(line), " ")) {
    const bool continues = !words.empty() && (word.starts_with('=') || word.starts_with(':') ||
                                              words.back().ends_with('=') || words.back().ends_with(':'));
    if (continues)
      words.back() += word;
    else
      words.push_back(std::move(word));
  }
  return words;
}

bool is_own_address(const std::string& text) {
  const auto address = plugin::sockets::Address::parse(text);
  if (!address) return false;
  if (address->is_loopback()) return true;
  static const auto interfaces =
      plugin::sockets::list_interfaces();  // Once, since a hostfile may list thousands.
  return std::ranges::any_of(interfaces,
                             [&](const auto& own) { return own.address.bytes == address->bytes; });
}

}  // namespace

Host parse_host(std::string_view whole, const std::string& origin) {
  const std::size_t at = whole.find('@');
  const bool has_user = at != std::string_view::npos;
  const std::string_view user = whole.substr(0, has_user ? at : 0);
  const std::string_view word = whole.substr(has_user ? at + 1 : 0);
  std::size_t name_end = word.find(':');
  if (word.starts_with('['))
    name_end = word.find(':', word.find(']'));
  else if (in6_addr address{}; ::inet_pton(AF_INET6, std::string(word).c_str(), &address) == 1)
    name_end = std::string_view::npos;

  std::string_view name = word.substr(0, name_end);
  if (name.starts_with('[') && name.ends_with(']')) name = name.substr(1, name.size() - 2);
  if (!is_plain_name(name) || (has_user && !is_user_name(user)))
    refuse("{}: \"{}\" is not a host name. Write NAME, NAME:COUNT or NAME slots=COUNT.", origin, whole);

  Host host{
      .name = lower_case(name), .slots = 1, .origin = origin, .user = std::string(user), .is_bare = true};
  if (name_end != std::string_view::npos) set_slots(host, word.substr(name_end + 1));
  return host;
}

Hosts read_hostfile(const std::string& path) {
  return parse_hostfile(read_text_file(path, "hostfile"), path);
}

Hosts parse_hostfile(std::string_view text, std::string_view path) {
  Hosts mentions;
  int number = 0;
  for (const std::string& line : lines_of(text)) {
    ++number;
    const Words words = hostfile_words(line.substr(0, line.find('#')));
    if (words.empty()) continue;
    Host host = parse_host(words.front(), fmt::format("{}:{}", path, number));
    for (std::size_t index = 1; index < words.size(); ++index) apply_setting(host, words[index]);
    add_mention(mentions, std::move(host));
  }
  if (mentions.empty()) refuse("the hostfile \"{}\" names no host that has a slot.", path);
  return mentions;
}

Hosts parse_host_list(std::string_view list, std::string_view option) {
  Hosts mentions;
  for (const std::string& word : words_of(list, ", \t\r\n"))
    add_mention(mentions, parse_host(word, std::string(option)));
  if (mentions.empty()) refuse("{} names no host that has a slot.", option);
  return mentions;
}

bool is_this_host(std::string_view name) {
  const std::string given = lower_case(name);
  const std::string own = lower_case(this_host_name());
  // A name matches itself with a domain, but two different domains are different hosts.
  return given == "localhost" || given == "localhost.localdomain" || given == "ip6-localhost" ||
         given == own || given.starts_with(own + '.') || own.starts_with(given + '.') ||
         is_own_address(given);
}

Hosts merged(const Hosts& hosts) {
  Hosts totals;
  std::map<std::string, std::size_t> places;
  for (Host host : hosts) {
    if (is_this_host(host.name)) host.name = this_host_name();
    const auto [place, is_new] = places.try_emplace(host.name, totals.size());
    if (is_new)
      totals.push_back(std::move(host));
    else
      add_to(totals[place->second], host);
  }
  return totals;
}

void give_cores_to_bare_hosts(Hosts& mentions) {
  std::set<std::string> bare;
  for (const Host& host : merged(mentions))
    if (host.is_bare) bare.insert(host.name);
  for (Host& mention : mentions)
    if (bare.contains(is_this_host(mention.name) ? this_host_name() : mention.name)) mention.slots = 0;
}

void add_new_hosts(Hosts& hosts, const Hosts& more) {
  std::set<std::string> known;
  for (const Host& host : hosts) known.insert(lower_case(host.name));
  for (const Host& host : merged(more))
    if (known.insert(lower_case(host.name)).second) hosts.push_back(host);
}

}  // namespace tessera::launcher
