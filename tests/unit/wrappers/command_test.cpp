#include "tools/wrappers/command.hpp"

#include <gtest/gtest.h>

#include "core/base/error.hpp"

namespace tessera::wrapper {
namespace {

std::string command(const Words& arguments, const std::string& prefix = "/p") {
  return quote(plan({"cc"}, prefix, arguments).words);
}

TEST(Wrapper, TheLibraryFollowsTheUsersFiles) {
  EXPECT_EQ(command({"a.c", "-lm"}), "cc -I/p/include -L/p/lib -Wl,-rpath,/p/lib a.c -lm -lmpi_abi");
}

TEST(Wrapper, AddsNoLinkFlagsWhenNothingIsLinked) {
  for (const std::string flag : {"-c", "-E", "-S", "-M", "-MM"})
    EXPECT_EQ(command({flag, "a.c"}), "cc -I/p/include " + flag + " a.c");
  EXPECT_EQ(command({"-v"}), "cc -I/p/include -v");
}

TEST(Wrapper, FlagsThatOnlyResembleThoseStillLink) {
  EXPECT_TRUE(command({"-MD", "a.c"}).ends_with("-lmpi_abi"));
  EXPECT_TRUE(command({"a.c", "-Xlinker", "-E"}).ends_with("-lmpi_abi"));
  EXPECT_TRUE(command({"-xc", "-"}).ends_with("-lmpi_abi"));
}

TEST(Wrapper, QueriesTakeOneDashOrTwo) {
  for (const std::string dashes : {"-", "--"}) {
    EXPECT_EQ(command({dashes + "showme:compile"}), "-I/p/include");
    EXPECT_EQ(command({dashes + "showme:link"}), "-L/p/lib -Wl,-rpath,/p/lib -lmpi_abi");
    EXPECT_EQ(command({dashes + "compile-info"}), "cc -I/p/include");
    EXPECT_EQ(command({dashes + "link-info"}), command({dashes + "show"}));
    EXPECT_EQ(plan({"cc"}, "/p", Words{dashes + "showme:version"}).kind, Action::Kind::show_version);
  }
  EXPECT_THROW(command({"-showme:nosuch"}), Error);
}

TEST(Wrapper, AFlagNamesAnotherCompiler) {
  for (const std::string flag : {"-cc=", "--cxx=", "-fc=", "-f90=", "-f77="})
    EXPECT_EQ(command({flag + "other", "-c", "-std=c11"}), "other -I/p/include -c -std=c11");
}

TEST(Wrapper, AnotherMpisLibraryMeansTesseraInEveryForm) {
  const std::vector<Words> forms{{"-lmpi"},
                                 {"-l", "mpich"},
                                 {"-l:libmpi.so.40"},
                                 {"/usr/lib/libmpich.a", "lib/libmpi_cxx.so.40.30.1"},
                                 {"-Wl,-lmpi,-l,mpich,--library=mpi,/usr/lib/libmpi.so"},
                                 {"-Xlinker", "-lmpi", "-Xlinker", "-l", "-Xlinker", "mpicxx"}};
  for (Words form : forms) {
    form.insert(form.begin(), "a.c");
    EXPECT_EQ(command(form), command({"a.c"}));
  }
  EXPECT_EQ(command({"a.c", "-Wl,-Bstatic,-lmpich,-Bdynamic"}), command({"a.c", "-Wl,-Bstatic,-Bdynamic"}));
  EXPECT_TRUE(command({"a.o", "-lmpi_mpifh"}).ends_with(" a.o -lmpi_fortran -lmpi_abi"));
}

TEST(Wrapper, WhatOnlyResemblesAnotherMpiStays) {
  const Words words{"-lmpiP",   "libmpi.c", "-o", "libmpi.so", "-Wl,-soname,libmpi.so.1",
                    "-Xlinker", "-E",       "-l", "m"};
  EXPECT_TRUE(command(words).ends_with(quote(words) + " -lmpi_abi"));
}

TEST(Wrapper, AnOddPathStaysOneWord) {
  EXPECT_EQ(command({"-showme:link"}, "/a b"), R"(-L"/a b/lib" -Wl,"-rpath,/a b/lib" -lmpi_abi)");
  EXPECT_EQ(command({"-showme:link"}, "/a,b"), "-L/a,b/lib -Xlinker -rpath -Xlinker /a,b/lib -lmpi_abi");
  EXPECT_EQ(command({"-showme:compile"}, "/$a"), R"(-I"/\$a/include")");
}

}  // namespace
}  // namespace tessera::wrapper
