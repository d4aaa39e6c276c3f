// Making and freeing windows, files and communicators while processes may die.
//
// These objects are set up by collectives ("rounds") on a new communicator, which the program does not know
// yet. Creation makes those rounds behave like the call that the program has made.
#pragma once

#include <functional>

#include "engine/objects/communicator/communicator.hpp"

namespace tessera {

struct Creation {
  // Revoking the parent ends the rounds. May be null.
  const Communicator* parent = nullptr;

  // Despite deaths and revocations, all survivors get the object or none does. This is for objects whose
  // freeing is collective. The rounds must then end on no rank before all have begun, and the context must be
  // used only once.
  bool is_all_or_none = false;

  // Errors go to the current call's error handler, and not to that of `made`.
  void run(Communicator& made, const std::function<void()>& rounds) const;
};

// A barrier before the communicator's end. With fault tolerance it waits only for the survivors.
void barrier_of_survivors(Communicator& communicator);

}  // namespace tessera
