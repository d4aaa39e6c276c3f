#include "core/mca/parameters.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <random>

#include "core/base/error.hpp"
#include "core/base/nearest.hpp"
#include "core/mca/launch_settings.hpp"
#include "core/mca/open_mpi_names.hpp"
#include "core/mca/parameter_file.hpp"
#include "core/mca/settings.hpp"
#include "core/mca/value.hpp"

namespace tessera::mca {
namespace {

using namespace std::string_view_literals;
using Texts = std::vector<std::string>;

enum class Shape { ring, tree };
const Param<int> count{"test_count", 1, ""};
const Param<Bytes> size{"test_size", 1_KiB, ""};
const Param<bool> flag{"test_flag", false, ""};
const Param<Shape> shape{"test_shape", Shape::ring, "", {.choices = "ring,tree"}};

TEST(Value, IntegersTakeUnits) {
  EXPECT_EQ(parse_value(count.record(), "-3k"), -3072);
  EXPECT_EQ(parse_value(count.record(), " 010 "), 10);
  EXPECT_EQ(parse_value(count.record(), "0x10"), 16);
  EXPECT_EQ(parse_value(size.record(), "2 MiB"), 2 << 20);
  EXPECT_EQ(parse_value(size.record(), "8G"), std::int64_t{8} << 30);
}

TEST(Value, WhatDoesNotFitItsTypeIsRefused) {
  for (const char* text : {"high", "4x", "1.5", "1,000", "k", "--1", "2g", "99999999999999999999"})
    EXPECT_EQ(parse_value(count.record(), text), std::nullopt) << text;
  for (const char* text : {"-1", "17179869184g"})
    EXPECT_EQ(parse_value(size.record(), text), std::nullopt) << text;
}

TEST(Value, BooleansAndChoicesAreWordsInAnyCase) {
  for (const char* text : {"1", "true", "Yes", "ON"}) EXPECT_EQ(parse_value(flag.record(), text), 1);
  for (const char* text : {"0", "False", "no", "off"}) EXPECT_EQ(parse_value(flag.record(), text), 0);
  EXPECT_EQ(parse_value(flag.record(), "maybe"), std::nullopt);
  EXPECT_EQ(parse_value(shape.record(), "Tree"), 1);
  EXPECT_EQ(parse_value(shape.record(), "star"), std::nullopt);
}

ParameterFile parse(std::string_view bytes) { return parse_parameter_file(bytes, "f", Source::user_file); }

TEST(ParameterFile, MeansTheSameHoweverItWasTyped) {
  for (const std::string_view bytes :
       {"a=41"sv, "\uFEFFa = 41\r\n"sv, "# r\xE9glages\r\r\ta\t=\t41  \r"sv, "a = \"41\""sv,
        "a = '41' # why"sv, "a = 41  # why"sv, "--mca a 41"sv, "-mca a \"41\""sv, "export TESSERA_MCA_a=41"sv,
        "a\u00A0=\u00A0\u201C41\u201D"sv, "\xFF\xFE\x61\0=\0\x34\0\x31\0"sv}) {
    const ParameterFile file = parse(bytes);
    ASSERT_EQ(file.settings.size(), 1U) << bytes;
    EXPECT_EQ(file.settings[0].name + ' ' + file.settings[0].value, "a 41") << bytes;
    EXPECT_EQ(file.errors, Texts{});
  }
}

TEST(ParameterFile, AHashInsideAValueIsNoComment) {
  EXPECT_EQ(parse("a = /x#y").settings.at(0).value, "/x#y");
  EXPECT_EQ(parse("a = \"x # y\"").settings.at(0).value, "x # y");
}

TEST(ParameterFile, APrefixWithNoNameIsKeptAsWritten) {
  for (const std::string prefix : {"TESSERA_MCA_", "OMPI_MCA_"})
    EXPECT_EQ(parse(prefix + " = 1").settings.at(0).name, prefix);
}

TEST(ParameterFile, ALineThatMakesNoSenseIsAnErrorWithItsNumber) {
  for (const std::string line :
       {"a", "a 41", "= 4", "a = \"4", "a = \"4\" 1", "--mca a", "--mca a 1 2", "[btl]", "-x A"}) {
    const ParameterFile file = parse("\r\n# two\r\n" + line);
    ASSERT_EQ(file.errors.size(), 1U) << line;
    EXPECT_TRUE(file.errors[0].starts_with("f:3: ")) << file.errors[0];
  }
}

TEST(ParameterFile, EveryLineIsACommentASettingOrAnError) {
  constexpr std::string_view pieces[] = {"a",      " ", "=",  "\"",   "'",      "#",
                                         "--mca ", "-", "\t", "\xC2", "export "};
  std::mt19937 random(1);
  for (int round = 0; round < 3000; ++round) {
    std::string line = round % 2 ? "a" : "-";
    for (auto length = random() % 8; length > 0; --length) line += pieces[random() % std::size(pieces)];
    const ParameterFile file = parse(line);
    EXPECT_GE(file.settings.size() + file.errors.size(), 1U) << line;
  }
}

// Later entries replace earlier ones of the same name, as when a launcher exports them.
Settings read_from(std::initializer_list<Texts> generations) {
  std::map<std::string, const char*> by_name;
  for (const Texts& entries : generations)
    for (const std::string& entry : entries) by_name[entry.substr(0, entry.find('='))] = entry.c_str();
  std::vector<const char*> environment;
  environment.reserve(by_name.size() + 1);
  for (const auto& [name, entry] : by_name) environment.push_back(entry);
  environment.push_back(nullptr);
  return Settings::read(environment.data(), "/nonexistent");
}

std::string shown(const Settings& settings, std::string_view name) {
  const Setting* setting = settings.find(name);
  return setting ? setting->value + ' ' + setting->where() : "unset";
}

TEST(Environment, APrefixWithNoNameIsKeptAsWritten) {
  for (const std::string prefix : {"TESSERA_MCA_", "OMPI_MCA_"})
    EXPECT_EQ(shown(read_from({{prefix + "=1"}}), prefix), "1 in the environment");
}

TEST(LaunchSettings, EachKeepsItsRankAndItsSourceInTheRanks) {
  const std::string path = testing::TempDir() + "tessera_tune_" + std::to_string(getpid());
  std::ofstream(path) << "a = tuned\n--mca b tuned -x COLOUR=red\nc = tuned";
  const Texts entries =
      environment_entries({{{"a", "first"}, {"a", "typed"}}, {path}, {{"b", "1"}, {"d", "2"}}});
  std::remove(path.c_str());

  const Settings settings = read_from({{"TESSERA_MCA_a=inherited", "OMPI_MCA_c=theirs"}, entries});
  EXPECT_EQ(shown(settings, "a"), "typed on the command line");
  EXPECT_EQ(shown(settings, "b"), "tuned in " + path + ":2");
  EXPECT_EQ(shown(settings, "c"), "theirs in the environment");
  EXPECT_EQ(shown(settings, "d"), "2 from mpiexec");
  EXPECT_EQ(std::ranges::count(entries, "COLOUR=red"), 1);
}

TEST(LaunchSettings, ANestedJobInheritsChoicesButNotComputedDefaults) {
  const Texts outer = environment_entries({{{"a", "1"}, {"b", "1"}, {"c", "1"}}, {}, {{"d", "1"}}});
  const Settings settings =
      read_from({outer, {"TESSERA_MCA_c=3"}, environment_entries({{{"b", "2"}}, {}, {}})});
  EXPECT_EQ(shown(settings, "a"), "1 on the command line");
  EXPECT_EQ(shown(settings, "b"), "2 on the command line");
  EXPECT_EQ(shown(settings, "c"), "3 in the environment");
  EXPECT_EQ(shown(settings, "d"), "unset");
}

TEST(LaunchSettings, AMissingFileOrAMalformedNameIsRefused) {
  EXPECT_THROW(environment_entries({{}, {"/nonexistent"}, {}}), Error);
  EXPECT_THROW(environment_entries({{{"btl=self", "x"}}, {}, {}}), Error);
}

TEST(OpenMpi, AnAliasSetsOurParameter) {
  EXPECT_EQ(read_from({{"OMPI_MCA_btl_vader_eager_limit=8k"}}).find("btl_sm_eager_limit")->value, "8k");
}

TEST(OpenMpi, PmlUcxChoosesThatBtlUnlessAStrongerListSaysOtherwise) {
  EXPECT_EQ(read_from({{"OMPI_MCA_pml=ucx", "TESSERA_MCA_btl=^openib"}}).find("btl")->value, "self,ucx");
  EXPECT_EQ(read_from({{"OMPI_MCA_pml=ucx", "TESSERA_MCA_btl=self,sm"}}).find("btl")->value, "self,sm");
  EXPECT_EQ(read_from({{"OMPI_MCA_pml=^ucx"}}).find("btl"), nullptr);
}

TEST(OpenMpi, ItsPluginsAreNotTakenForOurs) {
  EXPECT_TRUE(read_from({{"OMPI_MCA_mca_base_component_path=/x"}}).all().empty());
}

TEST(OpenMpi, AMisspellingIsNotMistakenForOneOfItsNames) {
  EXPECT_TRUE(is_open_mpi_parameter("btl_openib_allow_ib"));
  EXPECT_FALSE(is_open_mpi_parameter("coll_tuned_priorty"));
  EXPECT_FALSE(is_open_mpi_parameter("btl_sm_eagre_limit"));
}

TEST(NearestName, SuggestsOnlyWhatIsClose) {
  const Texts names{"btl", "btl_sm_eager_limit", "btl_sm_priority"};
  EXPECT_EQ(nearest_name("btl_sm_eagre_limit", names), "btl_sm_eager_limit");
  EXPECT_EQ(nearest_name("BTL", names), "btl");
  EXPECT_EQ(nearest_name("frobnicate", names), "");
}

}  // namespace
}  // namespace tessera::mca
