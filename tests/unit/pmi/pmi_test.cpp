#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <tessera/pmi.hpp>
#include <thread>

#include "components/pmi/shared/replies.hpp"
#include "core/base/error.hpp"
#include "core/base/escaped_command.hpp"
#include "core/os/topology.hpp"
#include "frameworks/pmi/launcher.hpp"
#include "frameworks/pmi/pieces.hpp"
#include "frameworks/pmi/process_mapping.hpp"
#include "runtime/descriptor_socket.hpp"

namespace tessera::runtime {
namespace {

using namespace pmi;
using pmi_wire::frame_length;
using pmi_wire::Reply;

std::string random_text(std::mt19937& random, std::string_view letters, std::size_t longest) {
  std::string text(random() % (longest + 1), ' ');
  for (char& letter : text)
    letter = letters.empty() ? static_cast<char>(random()) : letters[random() % letters.size()];
  return text;
}

TEST(ProcessMapping, BlocksPlaceConsecutiveRanksAndRepeat) {
  EXPECT_EQ(parse_process_mapping("(vector,(0,1,1))", 2), NodeMap({0, 0}));
  EXPECT_EQ(parse_process_mapping("(vector,(0,2,2))", 6), NodeMap({0, 0, 1, 1, 0, 0}));
  EXPECT_EQ(parse_process_mapping("(vector, (0,1,3), (1,1,1))", 4), NodeMap({0, 0, 0, 1}));
  EXPECT_EQ(parse_process_mapping("(vector,[(0,1,2),1]x2,(2,1,2))", 8), NodeMap({0, 0, 1, 0, 0, 1, 2, 2}));
}

TEST(ProcessMapping, HostsAreNumberedByTheirLowestRanks) {
  EXPECT_EQ(parse_process_mapping("(vector,7,3,7,0)", 4), NodeMap({0, 1, 0, 2}));
}

TEST(ProcessMapping, AMalformedOrEmptyOneIsRefused) {
  for (const char* text :
       {"", "(vector)", "(vector,(0,2,2)", "(vector,(0,0,4))", "(vector,(0,-1,1))", "(vector,0,)",
        "(vector,[0]x0)", "(vector,0)0", "(block,0)", "(vector,99999999999)"})
    EXPECT_FALSE(parse_process_mapping(text, 4)) << text;
  EXPECT_FALSE(parse_process_mapping("(vector," + std::string(1'000'000, '['), 4));
}

TEST(ProcessMapping, HugeCountsCostNoMoreThanTheJob) {
  EXPECT_EQ(parse_process_mapping("(vector,[[(4294967295,4294967295,1)]x4294967295]x4294967295)", 2),
            NodeMap({0, 1}));
}

struct RandomList {
  std::string text;
  std::vector<unsigned> nodes;
};

RandomList random_list(std::mt19937& random, int depth) {
  RandomList list;
  for (unsigned items = 1 + random() % 3; items > 0; --items) {
    const unsigned first = random() % 5, count = 1 + random() % 3, each = 1 + random() % 3;
    if (!list.text.empty()) list.text += ',';
    if (const unsigned kind = random() % (depth > 0 ? 3 : 2); kind == 0) {
      list.text += std::to_string(first);
      list.nodes.push_back(first);
    } else if (kind == 1) {
      list.text += fmt::format("({},{},{})", first, count, each);
      for (unsigned node = first; node < first + count; ++node)
        list.nodes.insert(list.nodes.end(), each, node);
    } else {
      const RandomList inner = random_list(random, depth - 1);
      list.text += fmt::format("[{}]x{}", inner.text, count);
      for (unsigned time = 0; time < count; ++time)
        list.nodes.insert(list.nodes.end(), inner.nodes.begin(), inner.nodes.end());
    }
  }
  return list;
}

TEST(ProcessMapping, RanksShareAHostExactlyIfTheyShareANode) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 500; ++trial) {
    const auto [list, nodes] = random_list(random, 2);
    const std::string text = fmt::format("(vector,{})", list);
    const int size = 1 + static_cast<int>(random() % 40);
    const NodeMap hosts = parse_process_mapping(text, size).value();
    for (int one = 0; one < size; ++one)
      for (int other = 0; other < one; ++other)
        ASSERT_EQ(hosts[one] == hosts[other], nodes[one % nodes.size()] == nodes[other % nodes.size()])
            << text;
    ASSERT_FALSE(parse_process_mapping(text.substr(0, random() % text.size()), size)) << text;
  }
}

TEST(ProcessMapping, ADamagedOneIsRefusedOrPlacesEveryRank) {
  std::mt19937 random(2);
  for (int trial = 0; trial < 5000; ++trial) {
    std::string text = fmt::format("(vector,{})", random_list(random, 2).text);
    text.insert(random() % text.size(), random_text(random, "()[]x,09- ", 2));
    const NodeMap hosts = parse_process_mapping(text, 9).value_or(NodeMap(9));
    ASSERT_EQ(hosts.size(), 9U) << text;
    int next = 0;
    for (const int host : hosts) {
      ASSERT_TRUE(host >= 0 && host <= next) << text;
      next = std::max(next, host + 1);
    }
  }
}

TEST(Reply, EachLaunchersWayOfSayingNoIsAFailure) {
  EXPECT_FALSE(Reply::from_line("cmd=get_result rc=-1 msg=key_not_found value=unknown").succeeded());
  EXPECT_FALSE(Reply::from_line("cmd=get_result rc=1").succeeded());
  EXPECT_FALSE(Reply::from_frame("cmd=kvs-get-response;rc=0;found=FALSE;").succeeded());
  EXPECT_TRUE(Reply::from_line("cmd=barrier_out").succeeded());
}

TEST(Reply, ValuesKeepTheirSpacesSemicolonsAndEqualsSigns) {
  EXPECT_EQ(Reply::from_line("cmd=get_result value=1, 3-5 rc=0").find("value"), "1, 3-5");
  EXPECT_EQ(Reply::from_frame("value=a;;b=c;;;rc=0;").find("value"), "a;b=c;");
  EXPECT_EQ(Reply::from_line("size=12x").number("size"), std::nullopt);
}

TEST(Reply, FieldsAreFoundInAnyOrder) {
  std::mt19937 random(3);
  for (int trial = 0; trial < 500; ++trial) {
    std::vector<std::pair<std::string, std::string>> fields;
    for (const char* key : {"cmd", "rc", "value", "value2"})
      fields.emplace_back(key, random_text(random, "ab=(,-", 9));
    std::shuffle(fields.begin(), fields.end(), random);
    std::string line, frame;
    for (const auto& [key, value] : fields) {
      line += fmt::format("{}={} ", key, value);
      frame += fmt::format("{}={};", key, value);
    }
    for (const auto& [key, value] : fields) {
      ASSERT_EQ(Reply::from_line(line).find(key), value) << line;
      ASSERT_EQ(Reply::from_frame(frame).find(key), value) << frame;
    }
  }
}

TEST(Reply, GarbageYieldsNoFieldThatItDoesNotName) {
  std::mt19937 random(4);
  for (int trial = 0; trial < 5000; ++trial) {
    const std::string text = random_text(random, std::string_view("k=; \0\xff", 6), 12);
    for (const Reply& reply : {Reply::from_line(text), Reply::from_frame(text)})
      ASSERT_TRUE(!reply.find("k") || text.find("k=") != text.npos) << text;
  }
}

TEST(Reply, AFrameHeaderIsSixCharactersWithOneNumber) {
  EXPECT_EQ(frame_length("    42"), 42U);
  EXPECT_EQ(frame_length("42    "), 42U);
  for (const char* header : {"      ", "-1    ", "4 2   ", "cmd=in", "1234567"})
    EXPECT_FALSE(frame_length(header)) << header;
}

std::optional<std::string> join(const std::vector<std::string>& pieces, PieceLimits limits) {
  const auto piece = [&](std::size_t number) -> std::optional<std::string> {
    if (number >= pieces.size()) ADD_FAILURE() << "a launcher whose gets wait would never answer";
    return pieces.at(number);
  };
  return join_pieces(piece, limits);
}

TEST(Pieces, AnyValueFitsAnyLimitsAndComesBackOrIsKnownToBeCut) {
  std::mt19937 random(5);
  for (int trial = 0; trial < 2000; ++trial) {
    const PieceLimits limits{PieceLimits::least + random() % 40, trial % 2 == 0};
    const std::string value = random_text(random, "", 150);
    std::vector<std::string> pieces = cut_into_pieces(value, limits);
    const auto is_text = [](unsigned char letter) {
      return std::isalnum(letter) || letter == '+' || letter == '-';
    };
    for (const std::string& piece : pieces) {
      ASSERT_LE(piece.size(), limits.longest);
      ASSERT_TRUE(!limits.text_only || std::ranges::all_of(piece, is_text)) << piece;
    }
    ASSERT_EQ(join(pieces, limits), value);
    pieces[random() % pieces.size()].pop_back();
    ASSERT_FALSE(join(pieces, limits));
  }
}

TEST(Pieces, AnAbsurdLengthIsRefusedAtOnce) { EXPECT_FALSE(join({std::string(8, '\xff')}, {8, false})); }

std::string object(std::string_view type, int index, int cpus, std::string_view inside = "") {
  return fmt::format(
      R"(<object type="{0}" os_index="{1}" cpuset="{2:#x}" complete_cpuset="{2:#x}" nodeset="0x1" )"
      R"(complete_nodeset="0x1">{3}</object>)",
      type, index, cpus, inside);
}

std::array<int, 3> package_node_and_core(const Topology& topology, const Cpus& binding) {
  const tessera_locality where = topology.locality(binding);
  return {where.package, where.numa_node, where.core};
}

TEST(Topology, TheLaunchersXmlPlacesAProcessInTheDomainsThatHoldAllItsCpus) {
  const auto core = [](int cpu) { return object("Core", cpu, 1 << cpu, object("PU", cpu, 1 << cpu)); };
  const std::string machine = object("Machine", 0, 7,
                                     object("NUMANode", 0, 7) + object("Package", 0, 3, core(0) + core(1)) +
                                         object("Package", 1, 4, core(2)));
  const Topology topology =
      Topology::discover({0}, fmt::format("<topology version=\"2.0\">\n{}</topology>", machine));
  EXPECT_EQ(package_node_and_core(topology, {2}), (std::array{1, 0, 2}));
  EXPECT_EQ(package_node_and_core(topology, {0, 1}), (std::array{0, 0, -1}));
  EXPECT_EQ(package_node_and_core(topology, {1, 2}), (std::array{-1, 0, -1}));
  EXPECT_EQ(package_node_and_core(topology, {}), (std::array{-1, -1, -1}));
}

TEST(Topology, DamagedXmlGivesWayToTheHostItself) {
  const Topology topology = Topology::discover(allowed_cpus(), "<object type=\"Core");
  EXPECT_TRUE(topology.real);
  EXPECT_EQ(topology.numbers(), allowed_cpus());
}

// What the runtime says about a component with this table, which has joined a job of two ranks.
std::string complaint_about(
    const tessera_pmi& table, const std::function<void(tessera_pmi_job&)>& spoil,
    const std::function<void(Launcher&)>& use = [](Launcher&) {}) try {
  tessera_pmi_job job{};
  job.job_size = 2;
  job.memory = -1;
  job.longest_key = job.longest_value = 32;
  spoil(job);
  Launcher launcher("odd", table, job);
  use(launcher);
  return "";
} catch (const Error& error) {
  return error.what();
}

tessera_pmi table_with_store() {
  tessera_pmi table = plugin::pmi_table(nullptr);
  table.put = [](void*, const char*, const void*, std::size_t) { return -7; };
  table.fence = [](void* instance) {
    return ++*static_cast<int*>(instance) > 0 ? +MPI_SUCCESS : +MPI_ERR_OTHER;
  };
  table.get = [](void*, std::int32_t, const char*, void*, std::size_t* bytes) {
    *bytes = 33;
    return +MPI_SUCCESS;
  };
  table.look_up_name = [](void*, const char*, const char**) { return +MPI_SUCCESS; };
  return table;
}

TEST(Component, GetsItsInstanceBack) {
  int fences = 0;
  EXPECT_EQ(complaint_about(
                table_with_store(), [&](tessera_pmi_job& job) { job.instance = &fences; },
                [](Launcher& launcher) { launcher.fence(); }),
            "");
  EXPECT_EQ(fences, 1);
}

TEST(Component, OneThatBreaksARuleIsNamed) {
  const tessera_pmi table = table_with_store();
  const auto nothing = [](tessera_pmi_job&) {};
  std::string port;
  const std::pair<std::string, const char*> complaints[] = {
      {complaint_about(plugin::pmi_table(nullptr), nothing), "lacks put, fence or get"},
      {complaint_about(table, [](tessera_pmi_job& job) { job.longest_value = 4; }),
       "gives 4 as longest_value"},
      {complaint_about(table, [](tessera_pmi_job& job) { job.memory = 9999; }), "gives descriptor 9999"},
      {complaint_about(table, [](tessera_pmi_job& job) { std::ranges::fill(job.name, 'x'); }),
       "gives a job's name"},
      {complaint_about(table, nothing, [](Launcher& launcher) { launcher.put("a", "b"); }),
       "returns -7 from put"},
      {complaint_about(table, nothing, [](Launcher& launcher) { launcher.get(1, "a"); }), "gets 33 bytes"},
      {complaint_about(table, nothing, [&](Launcher& launcher) { launcher.look_up_name("a", port); }),
       "finds a name"}};
  for (const auto& [complaint, fault] : complaints)
    EXPECT_TRUE(complaint.starts_with(fmt::format("pmi component odd {}", fault)))
        << fault << ": " << complaint;
}

TEST(DescriptorSocket, OnlyThePasswordGetsTheDescriptor) {
  const DescriptorServer server;
  const auto is_granted = [&](std::uint64_t password, std::chrono::milliseconds patience) {
    std::atomic<bool> answered = false;
    std::thread serving([&] {
      while (!answered) server.serve_one(STDERR_FILENO, 7);
    });
    const bool granted = static_cast<bool>(ask_for_descriptor(server.name(), password, patience));
    answered = true;
    serving.join();
    return granted;
  };
  EXPECT_FALSE(is_granted(8, std::chrono::milliseconds{100}));
  EXPECT_TRUE(is_granted(7, std::chrono::minutes{1}));
  EXPECT_FALSE(ask_for_descriptor(server.name() + 1, 7));
}

TEST(RankList, RangesAreReadInOrderWithOrWithoutSpaces) {
  EXPECT_EQ(parse_rank_list("1, 3-5, 11", 12), (std::vector{1, 3, 4, 5, 11}));
  EXPECT_EQ(parse_rank_list("11,3 - 5,1", 12), (std::vector{11, 3, 4, 5, 1}));
}

TEST(RankList, WhatIsNoRankOfTheJobIsLeftOut) {
  EXPECT_EQ(parse_rank_list("", 4), std::vector<int>{});
  EXPECT_EQ(parse_rank_list("x,-1,,1-,3-1,9,99999999999,2-2147483647", 4), (std::vector{2, 3}));
}

TEST(EscapedCommand, AnyBytesComeBackFromWordsThatTheWireCanCarry) {
  std::mt19937 random(7);
  const auto text = [&] {
    std::string bytes(random() % 2 * (random() % 700), '\0');
    for (char& byte : bytes) byte = static_cast<char>(1 + random() % 255);
    return bytes;
  };
  for (int trial = 0; trial < 100; ++trial) {
    const Command command{{text(), text(), text()}, text(), {text()}};
    const std::vector<std::string> words = to_escaped_words(command);
    for (const std::string& word : words)
      ASSERT_TRUE(word.size() < 1000 && word.find_first_of(" =;\n") == word.npos);
    ASSERT_EQ(from_escaped_words(words), command);
  }
}

}  // namespace
}  // namespace tessera::runtime
