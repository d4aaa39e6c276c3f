// A target gives arbitrary bytes to a parser, and checks what must hold whatever they are.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace tessera::fuzz {

using Check = void(std::string_view input);

std::map<std::string, Check*>& targets();

// At namespace scope. Its seeds are the files in seeds/NAME/.
struct Target {
  Target(const char* name, Check* check) { targets()[name] = check; }
};

// Names the rule and aborts unless it holds.
void require(bool holds, std::string_view rule);

// These take from the front of an input, and give zeros and empty texts once it is used up.
std::uint8_t take_byte(std::string_view& input);
std::string_view take_until(std::string_view& input, char separator);

// What a command line or a variable could hold: no zero bytes.
std::vector<std::string> lines_as_words(std::string_view input);

// Makes a scratch folder the current one, with the content in its only file, which is called "file".
void provide_file(std::string_view content);

}  // namespace tessera::fuzz
