// Checks messages: compares each receive with the note on its send, and holds sends back.
#pragma once

#include "engine/check/notes.hpp"

namespace tessera::check {

void watch_messages();

// For the message that the current call sends, or that each start of its persistent request does.
void announce(const Buffer& buffer, const Address& to);
void announce_each_start(const Buffer& buffer, const Address& to, Mode mode);

// Takes the place of a standard or ready send. The message leaves as always, but a request that would end at
// once is held until a receive matches. A program that relies on buffering then stops for a while, and the
// launcher sees that.
Ref<Request> send(const Buffer& buffer, const Address& to, Mode mode);
bool is_held(const Request& request);
void stop_holding(const Request& request);

// For the list of leftovers: ", from MPI_Send in MARK,", or nothing.
std::string origin_of(const Message& message);

}  // namespace tessera::check
