// What a rank reads from other launchers.
#include <sys/socket.h>

#include <algorithm>
#include <cstdlib>

#include "components/pmi/shared/connection.hpp"
#include "core/base/escaped_command.hpp"
#include "core/os/descriptor.hpp"
#include "frameworks/pmi/pieces.hpp"
#include "frameworks/pmi/process_mapping.hpp"
#include "fuzz.hpp"

namespace tessera::fuzz {
namespace {

using namespace pmi;
using namespace pmi_wire;

std::uint8_t conversation = 0;  // Its bits choose the steps.

// Asks until the answers run out or are wrong, and so always throws.
void keep_asking(Connection& connection, tessera_pmi_job& job) {
  const bool by_frame = (conversation & 1) != 0;
  if ((conversation & 2) != 0) connection.introduce(job);
  connection.agree_on_version(by_frame ? 2 : 1, 1);
  for (int request = 0; request < 16; ++request) {
    const Reply reply =
        by_frame ? connection.ask_by_frame("kvs-get") : connection.ask_by_line("cmd=get", "get_result");
    require(reply.command() == (by_frame ? "kvs-get-response" : "get_result"),
            "only the awaited answer counts");
    require(!reply.succeeded() || reply.number("rc").value_or(0) == 0, "an error code is no success");
  }
  throw Failure("that was all");
}

void check_conversation(std::string_view answers) {
  int ends[2];
  require(::socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0, "a socket pair can be made");
  const Descriptor launcher{ends[0]};
  const Descriptor rank{ends[1]};
  ::send(launcher.get(), answers.data(), answers.size(), MSG_DONTWAIT);
  ::shutdown(launcher.get(), SHUT_WR);
  ::setenv("PMI_FD", std::to_string(rank.get()).c_str(), 1);
  ::setenv("PMI_RANK", "0", 1);
  ::setenv("PMI_SIZE", "2", 1);

  tessera_pmi_job job{};
  Connection connection;
  require(connection.join(&job, [&] { keep_asking(connection, job); }) == TESSERA_PMI_FAILED,
          "a conversation that breaks off fails");
  require(std::string_view(job.problem).find("PMI_FD") != std::string_view::npos,
          "a failure names the way in");
}

void check_pmi_replies(std::string_view input) {
  conversation = take_byte(input);
  check_conversation(input);

  std::string frame = "cmd=answer;value=";
  for (const char letter : input) frame.append(letter == ';' ? 2 : 1, letter);
  require(Reply::from_frame(frame + ";rc=0;").find("value") == input, "a frame carries any value");
}

void check_process_mapping(std::string_view input) {
  const int size = take_byte(input) + 1;
  for (const int rank : parse_rank_list(input, size))
    require(rank >= 0 && rank < size, "listed ranks are the job's");

  const std::optional<NodeMap> hosts = parse_process_mapping(input, size);
  if (!hosts) return;
  require(std::ssize(*hosts) == size, "every rank has a host");
  std::string plain = "(vector";
  for (int count = 0; const int host : *hosts) {
    require(host >= 0 && host <= count, "hosts are numbered in the order of their lowest ranks");
    count = std::max(count, host + 1);
    plain += ",(" + std::to_string(host) + ",1,1)";
  }
  require(parse_process_mapping(plain + ')', size) == hosts, "a mapping survives being written rank by rank");
  const NodeMap smaller(hosts->begin(), hosts->begin() + (size + 1) / 2);
  require(parse_process_mapping(input, (size + 1) / 2) == smaller, "a smaller job gets the same first hosts");
}

std::optional<std::string> joined(const std::vector<std::string>& pieces, PieceLimits limits) {
  const auto piece = [&](std::size_t number) {
    return number < pieces.size() ? std::optional(pieces[number]) : std::nullopt;
  };
  return join_pieces(piece, limits);
}

void check_pmi_values(std::string_view input) {
  const std::uint8_t choice = take_byte(input);
  const PieceLimits limits{PieceLimits::least + choice / 2, choice % 2 == 0};
  std::vector<std::string> pieces = cut_into_pieces(input, limits);
  for (const std::string& piece : pieces) require(piece.size() <= limits.longest, "each piece fits");
  require(joined(pieces, limits) == input, "pieces join into their value");
  pieces.back().pop_back();
  require(!joined(pieces, limits), "a piece that was cut short is noticed");

  const std::vector<std::string> words = lines_as_words(input);
  if (const auto value = joined(words, limits))
    require(value->size() < input.size(), "pieces hold their value");
  require(unescaped(escaped(input)) == input, "any text can be escaped");
  const Command command = from_escaped_words(words);
  require(from_escaped_words(to_escaped_words(command)) == command, "a command survives being escaped");
}

const Target all[] = {{"pmi_replies", check_pmi_replies},
                      {"process_mapping", check_process_mapping},
                      {"pmi_values", check_pmi_values}};

}  // namespace
}  // namespace tessera::fuzz
