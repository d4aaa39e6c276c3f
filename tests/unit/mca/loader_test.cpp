#include <gtest/gtest.h>

#include "core/base/cleanup.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "core/mca/explain.hpp"
#include "core/mca/manifest.hpp"
#include "core/mca/selection.hpp"
#include "core/report/explanation.hpp"

namespace tessera::mca {
namespace {

// The components that a btl list allows, or the error.
std::string allowed_by(const std::string& list) {
  const std::vector<std::string> known{"self", "sm", "tcp"};
  try {
    const Selection selection({"btl", list, Source::command_line, {}}, known);
    std::vector<std::string> names = known;
    std::erase_if(names, [&](const std::string& name) { return !selection.allows(name); });
    return join(names, " ");
  } catch (const Error& error) {
    return error.what();
  }
}

TEST(Selection, AListIncludesOrExcludes) {
  EXPECT_EQ(allowed_by(""), "self sm tcp");
  EXPECT_EQ(allowed_by("tcp, self,"), "self tcp");
  EXPECT_EQ(allowed_by("^tcp,sm"), "self");
}

TEST(Selection, ExcludingAnUnknownComponentIsNotAnError) { EXPECT_EQ(allowed_by("^nosuch"), "self sm tcp"); }

TEST(Selection, IncludingAnUnknownComponentListsTheKnownOnes) {
  EXPECT_TRUE(allowed_by("self,tpc").ends_with("(did you mean \"tcp\"?). Installed: self, sm, tcp"));
}

TEST(Selection, ACaretBelongsOnlyAtTheStart) {
  for (const char* list : {"self,^tcp", "^self,^tcp", "^^sm"})
    EXPECT_NE(allowed_by(list).find("misplaced ^"), std::string::npos) << list;
}

TEST(Selection, OpenMpisComponentsStandForOurs) {
  EXPECT_EQ(allowed_by("self,vader"), "self sm");
  EXPECT_EQ(allowed_by("^vader"), "self tcp");
  EXPECT_EQ(allowed_by("self,openib"), "self tcp");
  EXPECT_EQ(allowed_by("^openib,smcuda"), "self sm tcp");
}

TEST(Selection, TheAcceleratorNullAllowsNothingAndAForeignOneChangesNothing) {
  const std::vector<std::string> known{"cuda"};
  const auto allows_cuda = [&](const char* list) {
    return Selection({"accelerator", list, Source::command_line, {}}, known).allows("cuda");
  };
  EXPECT_FALSE(allows_cuda("null"));
  EXPECT_TRUE(allows_cuda("null,cuda"));
  EXPECT_TRUE(allows_cuda("^null"));
  EXPECT_TRUE(allows_cuda("rocm"));
}

TEST(Condition, AndBindsTighterThanOr) {
  const auto holds = [](std::string_view, std::string_view argument) { return argument == "1"; };
  EXPECT_TRUE(is_needed("", holds));
  EXPECT_TRUE(is_needed("x:1 or x:0 and x:0", holds));
  EXPECT_TRUE(is_needed("x:0 and x:1 or not x:0", holds));
  EXPECT_FALSE(is_needed("x:1 and x:0 or not x:1", holds));
}

std::string sample_manifest() {
  tessera_parameter parameter{};
  parameter.name = "limit";
  parameter.help = "Two\nlines\twith \\n";
  parameter.minimum = INT64_MIN;
  tessera_component component{};
  component.framework = "btl";
  component.name = "sm";
  component.default_priority = -3;
  component.parameters = &parameter;
  return write_manifest(component, "abc");
}

TEST(Manifest, GivesBackTheDescriptor) {
  const auto manifest = Manifest::parse(sample_manifest(), "abc");
  ASSERT_TRUE(manifest);
  EXPECT_EQ(manifest->component().default_priority, -3);
  EXPECT_STREQ(manifest->component().parameters->help, "Two\nlines\twith \\n");
  EXPECT_EQ(write_manifest(manifest->component(), "abc"), sample_manifest());
}

TEST(Manifest, IsIgnoredIfCutShortOrAboutAnotherBuild) {
  const std::string text = sample_manifest();
  EXPECT_FALSE(Manifest::parse(text, "abd"));
  for (std::size_t length = 0; length < text.size(); ++length)
    EXPECT_FALSE(Manifest::parse(text.substr(0, length), "abc")) << length;
}

TEST(Explain, AComponentThatAnyRankUsedIsListedByPriority) {
  explain::clear();
  explain::opened("btl", "tcp", 10);
  explain::used("btl", "tcp");
  explain::lost("btl", "ofi", "declined");
  const std::string other_rank = explain::serialise();

  explain::clear();
  explain::opened("btl", "sm", 50);
  explain::opened("btl", "self", 100);
  explain::used("btl", "sm");
  explain::used("btl", "self");
  explain::lost("btl", "tcp", "not needed");
  explain::note("btl", "a note");
  explain::used("pmi", "native");
  explain::merge(other_rank);
  explain::merge(other_rank);
  EXPECT_EQ(explain::report(), "pmi: native\nbtl: self sm tcp\n  ofi: declined\n  a note\n");
}

TEST(CleanupChain, RunsEveryStepInReverseEvenIfOneThrowsAndCanBeUsedAgain) {
  CleanupChain chain;
  std::string order;
  chain.add([&] { order += 'a'; });
  chain.add([] { fail(MPI_ERR_OTHER, "no"); });
  chain.add([&] { order += 'c'; });
  EXPECT_THROW(chain.run(), Error);
  chain.add([&] { order += 'd'; });
  chain.run();
  EXPECT_EQ(order, "cad");
}

}  // namespace
}  // namespace tessera::mca
