#include <gtest/gtest.h>

#include "core/shm/job_memory.hpp"
#include "tests/unit/launcher/refusal.hpp"
#include "tools/mpiexec/cli/options.hpp"

namespace tessera::launcher {
namespace {

Options parse(std::string_view line) { return parse_command_line(words_of(line, " ")); }
int slots_in(std::string_view hostfile) { return merged(parse_hostfile(hostfile, "hosts")).front().slots; }

TEST(CommandLine, WordsAfterTheProgramAreItsOwn) {
  const Options options = parse_command_line({"-n", "2", "app", "-n", "5", "", "--help", "a:b"});
  ASSERT_EQ(options.programs.size(), 1U);
  EXPECT_EQ(options.programs[0].ranks, 2);
  EXPECT_EQ(options.programs[0].command, (Words{"app", "-n", "5", "", "--help", "a:b"}));
  EXPECT_EQ(options.action, Options::Action::run);
}

TEST(CommandLine, AFlagTakesOneDashOrTwoAndItsValueWithOrWithoutEquals) {
  for (const char* line : {"-np 3 app", "--np 3 app", "--np=3 app", "-n3 app", "-n 3 -- app"})
    EXPECT_EQ(parse(line).programs.at(0).ranks, 3) << line;
}

TEST(CommandLine, WdirAndEnvBelongToOneProgram) {
  const Options options = parse("-genv G 1 -x X=2 -wdir here -env A 1 first : -env B=2 -x Y=3 second");
  EXPECT_EQ(options.environment.assignments, (Words{"G=1", "X=2"}));
  EXPECT_EQ(options.programs.at(0).working_directory, "here");
  EXPECT_EQ(options.programs.at(0).environment.assignments, Words{"A=1"});
  EXPECT_EQ(options.programs.at(1).working_directory, "");
  EXPECT_EQ(options.programs.at(1).environment.assignments, (Words{"B=2", "Y=3"}));
}

TEST(CommandLine, DiagnosticFlagsOnlySetParameters) {
  const LaunchSettings::Assignments wanted{{"mpi_explain", "1"},
                                           {"mpi_check", "1"},
                                           {"mpi_profile", "1"},
                                           {"mpi_trace", "/t.json"},
                                           {"btl", "^tcp"}};
  EXPECT_EQ(parse("--explain --check --profile --trace /t.json --mca btl ^tcp app").parameters.command_line,
            wanted);
  EXPECT_EQ(parse("--trace t.json app").parameters.command_line.at(0).second.front(), '/');
}

TEST(CommandLine, AMistakeIsRefusedWithItsCause) {
  const std::pair<const char*, const char*> mistakes[] = {{"--hostfiel h app", "Did you mean \"--hostfile\""},
                                                          {"-genval app", "Did you mean \"-genvall\""},
                                                          {"-n 0 app", "\"0\""},
                                                          {"-n 2x app", "\"2x\""},
                                                          {"-n 99999999999 app", "\"99999999999\""},
                                                          {"-n", "needs a value"},
                                                          {"--mca btl", "a name and a value"},
                                                          {"-n 2", "no program"},
                                                          {"app :", "between two programs"},
                                                          {": app", "between two programs"},
                                                          {"app : -n 2", "between two programs"},
                                                          {"--explain=0 app", "takes no value"},
                                                          {"--map-by sockte app", "Did you mean \"socket\""},
                                                          {"--map-by ppr:2 app", "incomplete"},
                                                          {"--map-by core:PE=0 app", "PE"},
                                                          {"--cpu-set 3-1 app", "\"3-1\""},
                                                          {"--timeout soon app", "\"soon\""},
                                                          {"--hostfile /no/such/file app", "/no/such/file"}};
  for (const auto& mistake : mistakes)
    EXPECT_TRUE(is_refused_with(mistake.second, [&] { parse(mistake.first); })) << mistake.first;
}

TEST(CommandLine, AFilesWordsAreUnquotedAsByAShell) {
  EXPECT_EQ(shell_words(R"(a\ b "\$c\`\"\\\d" '\$e' # f)"), (Words{"a b", R"($c`"\\d)", R"(\$e)"}));
}

TEST(CommandLine, HelpFitsAScreen) {
  const Words lines = lines_of(help_text());
  EXPECT_LE(lines.size(), 24U);
  for (const std::string& line : lines) EXPECT_LT(line.size(), 80U) << line;
}

TEST(Hostfile, EachMentionAddsItsCountOrOne) {
  for (const char* text :
       {"localhost slots=4", "localhost:4\n", "localhost\nlocalhost:2\n127.0.0.1\n",
        "LocalHost Slots = 4 max_slots=8", "\xef\xbb\xbflocalhost:3\r\n\r\n# none\r\n\tlocalhost # one\r\n",
        "localhost:2\rlocalhost: 2\r", "::1\n[::1]:3", "localhost max_slots=4", "localhost:4 ifhn=localhost"})
    EXPECT_EQ(slots_in(text), 4) << text;
  EXPECT_EQ(slots_in(this_host_name() + ":3\nlocalhost"), 4);
}

TEST(Hostfile, AnyMentionMayGiveTheUserOrThePort) {
  const Host host = merged(parse_hostfile("b\nme@b\nb port=2222\nb", "hosts")).at(0);
  EXPECT_EQ(host.user, "me");
  EXPECT_EQ(host.port, "2222");
}

TEST(Hostfile, AMistakeIsRefusedWithFileAndLine) {
  for (const char* line : {"localhost slot=2", "localhost slots=two", "localhost:-1", "localhost:",
                           "localhost 4", "localhost:2 slots=2", "localhost slots=4 max_slots=2", "slots=4",
                           "localhost,localhost", "-oProxyCommand", "me@-oProxyCommand", "-l@b", "b user=-F",
                           "b user=me:", "b port=x", "b port=65536", "b;reboot", "$(b)"})
    EXPECT_TRUE(is_refused_with("hosts:3: ", [&] { slots_in(std::string("# mine\r\nlocalhost\n") + line); }))
        << line;
  for (const char* text : {"# empty\n", "localhost slots=0"})
    EXPECT_TRUE(is_refused_with("names no host", [&] { slots_in(text); })) << text;
}

}  // namespace
}  // namespace tessera::launcher
