#include "engine/ulfm/note.hpp"

#include <algorithm>
#include <vector>

namespace tessera::fault {

Note Note::parse(std::string_view text) {
  Note note{};
  std::vector<Rank> ranks((text.size() - sizeof note.head) / sizeof(Rank));
  text.copy(reinterpret_cast<char*>(&note.head), sizeof note.head);
  text.copy(reinterpret_cast<char*>(ranks.data()), ranks.size() * sizeof(Rank), sizeof note.head);
  const auto middle = ranks.begin() + std::min<std::ptrdiff_t>(note.head.dead, std::ssize(ranks));
  note.dead.insert(ranks.begin(), middle);
  note.acknowledged.insert(middle, ranks.end());
  return note;
}

std::string Note::text() const {
  Head whole = head;
  whole.dead = static_cast<std::uint32_t>(dead.size());
  std::string text{reinterpret_cast<const char*>(&whole), sizeof whole};
  for (const std::set<Rank>* ranks : {&dead, &acknowledged})
    for (const Rank rank : *ranks) text.append(reinterpret_cast<const char*>(&rank), sizeof rank);
  return text;
}

void Note::merge(const Note& ballot) {
  head.flags[0] &= ballot.head.flags[0];
  head.flags[1] &= ballot.head.flags[1];
  head.oldest_open = std::min(head.oldest_open, ballot.head.oldest_open);
  dead.insert(ballot.dead.begin(), ballot.dead.end());
  std::erase_if(acknowledged, [&](Rank rank) { return !ballot.acknowledged.contains(rank); });
}

}  // namespace tessera::fault
