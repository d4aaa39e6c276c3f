#include "tools/wrappers/command.hpp"

#include <algorithm>
#include <initializer_list>
#include <optional>

#include "core/error.hpp"
#include "core/mca/text.hpp"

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

// The arguments, parted into those for the wrapper and those for the compiler.
struct Request {
  std::optional<std::string> query;  // With one dash.
  std::optional<std::string> compiler;
  Words passed_on;
  bool has_input = false;
  bool stops_before_linking = false;
};

Request read_request(std::span<const std::string> arguments) {
  Request request;
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const std::string& argument = arguments[index];
    std::string_view option = std::string_view(argument).substr(argument.starts_with("--") ? 1 : 0);
    if (option.starts_with("-showme:") || is_one_of(option, {"-show", "-showme", "-compile-info",
                                                             "-compile_info", "-link-info", "-link_info"})) {
      request.query = option;
      continue;
    }
    if (mca::remove_prefix(option, "-cc=") || mca::remove_prefix(option, "-cxx=")) {
      request.compiler = option;
      continue;
    }
    request.passed_on.push_back(argument);
    request.stops_before_linking |= is_one_of(argument, {"-c", "-E", "-S", "-M", "-MM", "-fsyntax-only"});
    request.has_input |= !argument.starts_with('-') || argument == "-" || argument.starts_with("-l") ||
                         argument.starts_with("-Wl,") || argument == "-Xlinker";
    const bool takes_value =
        is_one_of(argument, {"-o", "-x", "-I", "-L", "-D", "-U", "-MF", "-MT", "-MQ", "-include", "-isystem",
                             "-Xlinker", "-Xassembler", "-Xpreprocessor"});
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
  const Words headers{"-I" + prefix + "/include"};
  const Words folders = concatenate({{"-L" + prefix + "/lib"}, run_path_flags(prefix + "/lib")});
  const Words compiling = concatenate({compiler, headers, request.passed_on});
  const Words linking = concatenate({compiler, headers, folders, request.passed_on, libraries});

  // With no input, as in "mpicc -v", a library would make the compiler try to link.
  if (!request.query) return {run, request.has_input && !request.stops_before_linking ? linking : compiling};

  const std::string& query = *request.query;
  if (is_one_of(query, {"-show", "-showme"}))
    return {show, request.stops_before_linking ? compiling : linking};
  if (query.starts_with("-compile")) return {show, compiling};
  if (query.starts_with("-link")) return {show, linking};
  if (query == "-showme:compile") return {show, headers};
  if (query == "-showme:link") return {show, concatenate({folders, libraries})};
  if (query == "-showme:command") return {show, compiler};
  if (query == "-showme:incdirs") return {show, {prefix + "/include"}};
  if (query == "-showme:libdirs") return {show, {prefix + "/lib"}};
  if (query == "-showme:libs") return {show, {"mpi_abi"}};
  if (query == "-showme:version") return {show_version, {}};
  fail(MPI_ERR_ARG,
       "unknown query {}; -showme: takes compile, link, command, incdirs, libdirs, libs or version", query);
}

std::string quote(std::span<const std::string> words) {
  Words quoted;
  for (const std::string& word : words) quoted.push_back(quote_word(word));
  return mca::join(quoted, " ");
}

}  // namespace tessera::wrapper
