#include "core/mca/parameter_file.hpp"

#include <fmt/core.h>
#include <iconv.h>

#include <algorithm>
#include <utility>

#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "core/mca/collective_rules.hpp"
#include "core/mca/settings.hpp"
#include "core/mca/warnings.hpp"

namespace tessera::mca {
namespace {

// Returns the bytes unchanged if they are not UTF-16 after all.
std::string from_utf16(std::string bytes) {
  iconv_t converter = ::iconv_open("UTF-8", "UTF-16");
  if (converter == reinterpret_cast<iconv_t>(-1)) return bytes;
  std::string text(bytes.size() * 2, '\0');
  char* input = bytes.data();
  char* output = text.data();
  std::size_t input_left = bytes.size();
  std::size_t output_left = text.size();
  ::iconv(converter, &input, &input_left, &output, &output_left);
  ::iconv_close(converter);
  text.resize(text.size() - output_left);
  return input_left == 0 ? text : bytes;
}

// Undoes what editors and web pages do to plain text.
std::string plain_text(std::string_view bytes) {
  static constexpr std::pair<std::string_view, std::string_view> replacements[] = {
      {"\r\n", "\n"},  {"\r", "\n"},     {"\uFEFF", ""},   {"\u200B", ""},  {"\x1A", ""},
      {"\u00A0", " "}, {"\u201C", "\""}, {"\u201D", "\""}, {"\u2018", "'"}, {"\u2019", "'"},
  };
  std::string text(bytes);
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) text = from_utf16(std::move(text));
  for (const auto& [from, to] : replacements) text = replace_all(text, from, to);
  return text;
}

// Takes one line apart from the left.
class Line {
 public:
  explicit Line(std::string_view text) : rest_(trim(text)) {}

  bool at_end() const { return rest_.empty() || rest_.starts_with('#'); }
  bool next_is(std::string_view text) const { return rest_.starts_with(text); }

  bool skip(std::string_view text) {
    if (!next_is(text)) return false;
    take(text.size());
    return true;
  }

  // Unless it is the name in an assignment.
  bool skip_keyword(std::string_view keyword) {
    Line rest = *this;
    if (lower_case(rest.name()) != keyword || rest.next_is("=")) return false;
    rest.skip(":");
    *this = rest;
    return true;
  }

  std::string_view name() {
    constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.";
    return take(rest_.find_first_not_of(letters));
  }

  std::string_view word() { return at_quote() ? quoted() : take(rest_.find_first_of(" \t")); }

  // Up to a comment or the end of the line.
  std::string_view value() {
    if (at_end()) return {};
    return at_quote() ? quoted() : trim(take(std::min(rest_.find(" #"), rest_.find("\t#"))));
  }

  void expect_end() const {
    if (!at_end()) fail(MPI_ERR_ARG, "\"{}\" follows the value; start a comment with #", rest_);
  }

 private:
  bool at_quote() const { return next_is("\"") || next_is("'"); }

  std::string_view quoted() {
    const std::size_t close = rest_.find(rest_.front(), 1);
    if (close == rest_.npos) fail(MPI_ERR_ARG, "the closing quote of {} is missing", rest_);
    return take(close + 1).substr(1, close - 1);
  }

  std::string_view take(std::size_t length) {
    const std::string_view taken = rest_.substr(0, length);
    rest_ = trim(rest_.substr(taken.size()));
    return taken;
  }

  std::string_view rest_;
};

// --mca NAME VALUE -x NAME=VALUE ...
void parse_options(Line& line, Setting setting, ParameterFile& file) {
  while (!line.at_end()) {
    const std::string_view option = line.word();
    if (option == "--mca" || option == "-mca") {
      setting.name = line.name();
      if (setting.name.empty() || line.at_end() || line.next_is("="))
        fail(MPI_ERR_ARG, "expected {} NAME VALUE", option);
      setting.value = line.word();
      file.settings.push_back(setting);
    } else if (option == "-x" && setting.source == Source::tune_file) {
      std::string entry(line.name());
      if (entry.empty()) fail(MPI_ERR_ARG, "expected -x NAME or -x NAME=VALUE");
      if (line.skip("=")) entry += fmt::format("={}", line.word());
      file.exports.push_back(std::move(entry));
    } else {
      fail(MPI_ERR_ARG, "expected --mca NAME VALUE, but found \"{}\"", option);
    }
  }
}

// NAME = VALUE, also as pasted from a shell script.
void parse_assignment(Line& line, Setting setting, ParameterFile& file) {
  line.skip("export ");
  std::string_view name = line.name();
  if (name.empty()) fail(MPI_ERR_ARG, "expected NAME = VALUE, but found \"{}\"", line.value());
  if (!line.skip("=")) fail(MPI_ERR_ARG, "expected \"=\" and a value after \"{}\"", name);
  if (!variable::to_parameter(name, variable::ours))
    setting.open_mpis = variable::to_parameter(name, variable::open_mpis);
  setting.name = name;
  setting.value = line.value();
  line.expect_end();
  file.settings.push_back(std::move(setting));
}

// rule OPERATION ALGORITHM ... It adds to the file's setting of coll_rules.
void parse_rule(Line& line, Setting setting, ParameterFile& file) {
  const std::string rules = format_rules(parse_rules(line.value()));
  line.expect_end();
  if (rules.empty()) fail(MPI_ERR_ARG, "expected an operation and an algorithm after \"rule\"");
  setting.name = rules_parameter;
  const auto earlier =
      std::ranges::find(file.settings.rbegin(), file.settings.rend(), setting.name, &Setting::name);
  if (earlier != file.settings.rend()) {
    earlier->value += ", " + rules;
  } else {
    setting.value = rules;
    file.settings.push_back(std::move(setting));
  }
}

void parse_line(Line& line, const Setting& setting, ParameterFile& file) {
  if (line.skip_keyword("rule")) return parse_rule(line, setting, file);
  (line.next_is("-") ? parse_options : parse_assignment)(line, setting, file);
}

}  // namespace

ParameterFile parse_parameter_file(std::string_view bytes, std::string_view path, Source source) {
  ParameterFile file;
  const std::string text = plain_text(bytes);
  if (text.find('\0') != text.npos) {
    file.errors.push_back(fmt::format("{} is not a text file; save it as UTF-8", path));
    return file;
  }
  int number = 0;
  for (const std::string_view content : split(text, '\n')) {
    ++number;
    Line line(content);
    if (line.at_end() || line.next_is("//") || line.next_is(";")) continue;
    if (file.errors.size() == most_complaints) {
      file.errors.push_back(
          fmt::format("{} is not read beyond line {}; is it the right file?", path, number - 1));
      break;
    }
    const Setting setting{{}, {}, source, fmt::format("{}:{}", path, number)};
    try {
      parse_line(line, setting, file);
    } catch (const Error& error) {
      file.errors.push_back(fmt::format("{}: {:.300}", setting.place, error.what()));
    }
  }
  return file;
}

}  // namespace tessera::mca
