#include "tools/wrappers/command.hpp"

#include <algorithm>
#include <initializer_list>
#include <optional>

#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "tools/wrappers/other_mpis.hpp"

namespace tessera::wrapper {
namespace {

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> options) {
  return std::ranges::find(options, word) != options.end();
}

Words concatenate(std::initializer_list<Words> parts) {
  Words words;
  for (const Words& part : parts) words.insert(words.end(), part.begin(), part.end());
  return words;
}

Words run_path_flags(const std::string& folder) {
  // -Wl would split the path at its commas.
  if (folder.find(',') != folder.npos) return {"-Xlinker", "-rpath", "-Xlinker", folder};
  return {"-Wl,-rpath," + folder};
}

enum class Query {
  command_line,
  compiling,
  linking,
  compile_flags,
  link_flags,
  compiler,
  header_folder,
  library_folder,
  libraries,
  version,
  help
};

struct QueryFlag {
  std::string_view names;  // With commas between.
  Query query;
  std::string_view help;
};

constexpr QueryFlag query_flags[] = {
    {"-show, -showme", Query::command_line, "print the command, and run nothing"},
    {"-compile-info, -compile_info", Query::compiling, "print the command that compiles"},
    {"-link-info, -link_info", Query::linking, "print the command that links"},
    {"-showme:compile", Query::compile_flags, "print the flags for compiling"},
    {"-showme:link", Query::link_flags, "print the flags for linking"},
    {"-showme:command", Query::compiler, "print the compiler"},
    {"-showme:incdirs", Query::header_folder, "print the folder of the headers and modules"},
    {"-showme:libdirs", Query::library_folder, "print the folder of the libraries"},
    {"-showme:libs", Query::libraries, "print the names of the libraries"},
    {"-showme:version", Query::version, "print Tessera's version"},
    {"-showme:help", Query::help, "print these options"},
};

// Takes the option with one dash.
std::optional<Query> find_query(std::string_view option) {
  for (const QueryFlag& flag : query_flags)
    for (const std::string_view name : mca::items(flag.names, ", "))
      if (name == option) return flag.query;
  if (option.starts_with("-showme:")) fail(MPI_ERR_ARG, "unknown query {}; -showme:help lists them", option);
  return std::nullopt;
}

// The arguments, parted into those for the wrapper and those for the compiler.
struct Request {
  std::optional<Query> query;
  std::optional<std::string> compiler;
  Words passed_on;
  bool has_input = false;
  bool stops_before_linking = false;
  bool widens_integers = false;
};

Request read_request(std::span<const std::string> arguments) {
  Request request;
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const std::string& argument = arguments[index];
    std::string_view option = std::string_view(argument).substr(argument.starts_with("--") ? 1 : 0);
    if (const std::optional<Query> query = find_query(option)) {
      request.query = query;
      continue;
    }
    if (is_one_of(option.substr(0, option.find('=') + 1), {"-cc=", "-cxx=", "-fc=", "-f90=", "-f77="})) {
      request.compiler = option.substr(option.find('=') + 1);
      continue;
    }
    request.passed_on.push_back(argument);
    request.stops_before_linking |= is_one_of(argument, {"-c", "-E", "-S", "-M", "-MM", "-fsyntax-only"});
    if (argument.ends_with("default-integer-8")) request.widens_integers = argument == "-fdefault-integer-8";
    request.has_input |= !argument.starts_with('-') || argument == "-" || argument.starts_with("-l") ||
                         argument.starts_with("-Wl,") || argument == "-Xlinker";
    const bool takes_value =
        is_one_of(argument, {"-o", "-x", "-I", "-J", "-L", "-D", "-U", "-MF", "-MT", "-MQ", "-include",
                             "-isystem", "-Xlinker", "-Xassembler", "-Xpreprocessor"});
    if (takes_value && index + 1 < arguments.size()) request.passed_on.push_back(arguments[++index]);
  }
  return request;
}

std::string quote_word(std::string_view word) {
  if (!word.empty() && word.find_first_of(" \t\n\"'\\$`&|;<>()*?[]{}#~!") == word.npos)
    return std::string(word);
  // Build systems recognise a flag only if it stands outside the quotes.
  std::string quoted;
  for (const std::string_view flag : {"-I", "-L", "-Wl,"})
    if (quoted.empty() && mca::remove_prefix(word, flag)) quoted = flag;
  quoted += '"';
  for (const char letter : word) {
    if (std::string_view("\"\\$`").find(letter) != word.npos) quoted += '\\';
    quoted += letter;
  }
  return quoted + '"';
}

}  // namespace

Action plan(Words compiler, const std::string& prefix, std::span<const std::string> arguments,
            const Words& libraries) {
  using enum Action::Kind;
  const Request request = read_request(arguments);
  if (request.compiler) compiler = {*request.compiler};

  // The folders come before the user's, so that another MPI's mpi.h or library cannot win.
  Words headers{"-I" + prefix + "/include"};
  // This mpif.h has interfaces, so the compiler refuses an integer that is too wide for the library.
  if (request.widens_integers) headers.insert(headers.begin(), "-I" + prefix + "/include/tessera/integer8");
  const Words folders = concatenate({{"-L" + prefix + "/lib"}, run_path_flags(prefix + "/lib")});
  const OwnArguments own = without_other_mpis(request.passed_on);
  Words library_flags;
  if (own.named_fortran && libraries.front() != "mpi_fortran") library_flags.emplace_back("-lmpi_fortran");
  for (const std::string& library : libraries) library_flags.push_back("-l" + library);
  const Words compiling = concatenate({compiler, headers, own.words});
  const Words linking = concatenate({compiler, headers, folders, own.words, library_flags});

  // With no input, as in "mpicc -v", a library would make the compiler try to link.
  if (!request.query) return {run, request.has_input && !request.stops_before_linking ? linking : compiling};

  switch (*request.query) {
    case Query::command_line:
      return {show, request.stops_before_linking ? compiling : linking};
    case Query::compiling:
      return {show, compiling};
    case Query::linking:
      return {show, linking};
    case Query::compile_flags:
      return {show, headers};
    case Query::link_flags:
      return {show, concatenate({folders, library_flags})};
    case Query::compiler:
      return {show, compiler};
    case Query::header_folder:
      return {show, {prefix + "/include"}};
    case Query::library_folder:
      return {show, {prefix + "/lib"}};
    case Query::libraries:
      return {show, libraries};
    case Query::version:
      return {show_version, {}};
    case Query::help:
      break;
  }
  return {show_help, {}};
}

std::string help_text(std::string_view program) {
  std::string text = fmt::format(
      "Usage: {} [OPTION | FILE]...\n"
      "These options take one dash or two. All others go to the compiler.\n\n",
      program);
  const auto describe = [&](std::string_view names, std::string_view help) {
    text += fmt::format("  {:<31}  {}\n", names, help);
  };
  for (const QueryFlag& flag : query_flags) describe(flag.names, flag.help);
  describe("-cc=, -cxx=, -fc=, -f90=, -f77=", "run the compiler that follows the sign");
  return text;
}

std::string quote(std::span<const std::string> words) {
  Words quoted;
  for (const std::string& word : words) quoted.push_back(quote_word(word));
  return mca::join(quoted, " ");
}

}  // namespace tessera::wrapper
