#include "core/mca/collective_rules.hpp"

#include <gtest/gtest.h>

#include <tessera/algorithms/names.hpp>

#include "core/mca/open_mpi_names.hpp"
#include "core/mca/parameter_file.hpp"

namespace tessera::mca {
namespace {

ParameterFile rules_in(std::string_view text) {
  return parse_parameter_file(text, "file", Source::tune_file);
}

TEST(Rules, RangesIncludeBothEndsAndMayBeOpen) {
  const CollectiveRule rule = parse_rules("allreduce ring bytes 1k-2M hosts 4- ranks 8").at(0);
  EXPECT_EQ(rule.operation, TESSERA_ALLREDUCE);
  EXPECT_EQ(rule.algorithm, "ring");
  EXPECT_EQ(std::pair(rule.bytes.least, rule.bytes.most), std::pair(1024L, 2097152L));
  EXPECT_EQ(std::pair(rule.hosts.least, rule.hosts.most), std::pair(4L, INT64_MAX));
  EXPECT_EQ(std::pair(rule.ranks.least, rule.ranks.most), std::pair(8L, 8L));
}

TEST(Rules, ReadAlikeAsPeopleTypeThem) {
  for (const char* text :
       {"rule bcast chain ranks 8- bytes 1k-4k", "  RULE\tMPI_Bcast  Chain bytes=1KiB..4096 ranks=8-",
        "rule: bcast chain ranks 8 - bytes 1k \u2013 4k  # A comment.\r\n"}) {
    const ParameterFile file = rules_in(text);
    ASSERT_EQ(file.settings.size(), 1) << text;
    EXPECT_EQ(file.settings[0].value, "bcast chain ranks 8- bytes 1k-4k") << text;
  }
}

TEST(Rules, OfAFileAddUpToOneSetting) {
  const ParameterFile file = rules_in("rule bcast chain\nrule = 5\nrule barrier direct\n");
  ASSERT_EQ(file.settings.size(), 2);
  EXPECT_EQ(file.settings[0].name, "coll_rules");
  EXPECT_EQ(file.settings[0].value, "bcast chain, barrier direct");
  EXPECT_EQ(file.settings[1].name, "rule");
}

TEST(Rules, ABadOneIsRefusedWithItsLine) {
  for (const char* rule : {"", "bcast", "scan linear", "bcast ring", "bcast chain 8", "bcast chain ranks",
                           "bcast chain ranks 8-4", "bcast chain ranks 1-2-3", "bcast chain bytes 1,024",
                           "bcast chain bytes 1.5k", "bcast chain bytes 1 ranks 2 bytes 3",
                           "bcast chain ranks -8", "barrier direct bytes 8", "alltoallv bruck"}) {
    const ParameterFile file = rules_in(std::string("rule bcast chain\n\nrule ") + rule);
    ASSERT_EQ(file.errors.size(), 1) << rule;
    EXPECT_TRUE(file.errors[0].starts_with("file:3: ")) << file.errors[0];
  }
}

std::string translated(const std::string& operation, const std::string& value) {
  return translate({"coll_tuned_" + operation + "_algorithm", value, Source::command_line, ""})
      .value_or(Setting{})
      .value;
}

TEST(OpenMpi, ItsAlgorithmsStandForTheNearestOfOurs) {
  EXPECT_EQ(translated("bcast", "6"), "binomial");
  EXPECT_EQ(translated("bcast", "pipeline"), "chain");
  EXPECT_EQ(translated("allreduce", "Segmented_Ring"), "ring");
  EXPECT_EQ(translated("allreduce", "ignore"), "auto");
  EXPECT_EQ(translated("allreduce", "split"), "split");
  EXPECT_EQ(translated("allreduce", "rnig"), "rnig");
}

TEST(OpenMpi, EachOfItsNumbersGivesAnAlgorithmThatExists) {
  for (const tessera_coll_operation operation : plugin::operations_with_a_choice()) {
    const std::string name = plugin::operation_names[operation].name;
    EXPECT_NE(translated(name, "1"), "auto") << name;
    for (int number = 0; number <= 10; ++number)
      EXPECT_TRUE(plugin::algorithm_number(operation, translated(name, std::to_string(number))))
          << name << number;
  }
}

}  // namespace
}  // namespace tessera::mca
