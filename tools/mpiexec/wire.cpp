#include "tools/mpiexec/wire.hpp"

#include <concepts>

#include "core/os/installation.hpp"
#include "tools/mpiexec/wire_fields.hpp"

namespace tessera::launcher {
namespace {

using Count = std::uint32_t;
using Choice = std::uint8_t;

constexpr std::string_view greeting_mark = "\x01tessera daemon ";
constexpr std::string_view opening_mark = "\x02\xf5[~";
constexpr std::string_view closing_mark = "~]\xf5\x03";

class Writer {
 public:
  void operator()(const auto&... values) { (put(values), ...); }
  std::string bytes;

 private:
  template <typename T>
  void put(const T& value) {
    if constexpr (std::is_enum_v<T>) {
      put(static_cast<Choice>(value));
    } else if constexpr (std::integral<T>) {
      for (std::size_t byte = 0; byte < sizeof value; ++byte)
        bytes += static_cast<char>(static_cast<std::uint64_t>(value) >> 8 * byte);
    } else {
      fields(*this, const_cast<T&>(value));
    }
  }

  void put(const std::string& text) {
    put(static_cast<Count>(text.size()));
    bytes += text;
  }

  template <typename T>
  void put(const std::vector<T>& list) {
    put(static_cast<Count>(list.size()));
    for (const T& item : list) put(item);
  }

  template <typename T>
  void put(const std::optional<T>& value) {
    put(value.has_value());
    if (value) put(*value);
  }

  void put(const Message& message) {
    put(static_cast<Choice>(message.index()));
    std::visit([this](const auto& alternative) { put(alternative); }, message);
  }
};

class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}
  void operator()(auto&... values) { (get(values), ...); }
  bool at_end() const { return rest_.empty(); }

 private:
  std::string_view take(std::size_t bytes) {
    if (bytes > rest_.size()) throw Garbled("a frame ends too early");
    return std::exchange(rest_, rest_.substr(bytes)).substr(0, bytes);
  }

  template <std::integral T>
  T number() {
    std::uint64_t value = 0;
    for (int shift = 0; const unsigned char byte : take(sizeof(T)))
      value |= std::uint64_t{byte} << std::exchange(shift, shift + 8);
    return static_cast<T>(value);
  }

  template <typename T>
  T choice_up_to(T last) {
    const auto choice = number<Choice>();
    if (choice > static_cast<Choice>(last)) throw Garbled("a frame holds an unknown choice");
    return static_cast<T>(choice);
  }

  template <typename T>
  void get(T& value) {
    if constexpr (std::integral<T>)
      value = number<T>();
    else
      fields(*this, value);
  }

  void get(bool& value) { value = choice_up_to(true); }
  void get(Level& level) { level = choice_up_to(Level::host); }
  void get(Policy::Ranking& ranking) { ranking = choice_up_to(Policy::Ranking::round_robin); }
  void get(std::string& text) { text = take(number<Count>()); }

  // Item by item, so that a count alone allocates nothing.
  template <typename T>
  void get(std::vector<T>& list) {
    for (auto count = number<Count>(); count > 0; --count) get(list.emplace_back());
  }

  template <typename T>
  void get(std::optional<T>& value) {
    if (choice_up_to(true)) get(value.emplace());
  }

  void get(Message& message) {
    constexpr std::size_t kinds = std::variant_size_v<Message>;
    get_alternative(message, choice_up_to(kinds - 1), std::make_index_sequence<kinds>());
  }

  template <std::size_t... kinds>
  void get_alternative(Message& message, std::size_t kind, std::index_sequence<kinds...>) {
    ((kind == kinds ? get(message.emplace<kinds>()) : void()), ...);
  }

  std::string_view rest_;
};

std::string own_release() { return fmt::format("{}, protocol {}", tessera_version(), protocol_version); }

}  // namespace

std::string greeting() { return fmt::format("{}{}\n", greeting_mark, own_release()); }

std::string to_frame(const Letter& letter) {
  Writer body;
  body(letter);
  if (body.bytes.size() > longest_frame)
    refuse("the job's description is too long to send: {} bytes.", body.bytes.size());
  Writer frame;
  frame.bytes = opening_mark;
  frame(body.bytes);
  return std::move(frame.bytes.append(closing_mark));
}

void FrameReader::add(std::string_view bytes) {
  bytes_.erase(0, std::exchange(taken_, 0));
  bytes_ += bytes;
}

void FrameReader::seek_greeting() {
  constexpr std::size_t noise_to_keep = 1024;
  const std::size_t start = bytes_.find(greeting_mark);
  const std::size_t end = bytes_.find('\n', start);
  if (end == std::string::npos) {
    if (bytes_.size() > noise_to_keep) bytes_.erase(0, bytes_.size() - noise_to_keep);
    return;
  }
  const std::string release = bytes_.substr(start + greeting_mark.size(), end - start - greeting_mark.size());
  if (release != own_release())
    throw Garbled(fmt::format("it has Tessera {:.40}, but this is {}. Install the same release everywhere",
                              printable(release), own_release()));
  greeted_ = true;
  taken_ = end + 1;
}

std::optional<Letter> FrameReader::next() {
  if (!greeted_) seek_greeting();
  if (!greeted_) return std::nullopt;
  const std::size_t start = bytes_.find(opening_mark, taken_);
  if (start == std::string::npos) {
    if (bytes_.size() - taken_ > opening_mark.size()) taken_ = bytes_.size() - opening_mark.size();
    return std::nullopt;
  }
  taken_ = start;

  std::string_view rest = std::string_view(bytes_).substr(start + opening_mark.size());
  Count length = 0;
  if (rest.size() < sizeof length) return std::nullopt;
  Reader{rest}(length);
  rest.remove_prefix(sizeof length);
  if (length <= longest_frame && rest.size() < length + closing_mark.size()) return std::nullopt;
  if (length > longest_frame || !rest.substr(length).starts_with(closing_mark))
    throw Garbled("something else writes to the daemon's standard output");

  Letter letter;
  Reader reader(rest.substr(0, length));
  reader(letter);
  if (!reader.at_end()) throw Garbled("a frame is longer than its message");
  taken_ += opening_mark.size() + sizeof length + length + closing_mark.size();
  return letter;
}

}  // namespace tessera::launcher
