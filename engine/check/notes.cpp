#include "engine/check/notes.hpp"

#include <tessera/serialise.hpp>

namespace tessera::check {

// What one end remembers of the notes to and from a peer.
struct Notebook {
  static constexpr std::size_t pages = 31;

  // Each page caches one description. Its number shows whether the receiver has the current one, since a
  // revocation may drop the note that replaced it.
  struct Told {
    const Caller* caller = nullptr;
    Ref<const Datatype> type;  // Keeps another datatype from reusing its address.
    std::uint32_t number = 0;
  };
  struct Heard {
    std::shared_ptr<const SendDescription> send;
    std::uint32_t number = 0;
  };

  Told told[pages];
  std::uint32_t descriptions_told = 0;
  std::uint32_t last_told = 0;
  Envelope told_of;

  Heard heard[pages];
  Note last_heard;
  Envelope heard_of;
};

namespace {

struct NoteOnWire {
  std::uint8_t page;
  std::uint32_t number;
  std::uint64_t receipt;
  std::optional<SendDescription> send;  // Unless the receiver has it.
};

Notebook& notebook_of(Peer& peer) {
  if (!peer.notebook) peer.notebook = std::make_shared<Notebook>();
  return *peer.notebook;
}

SendDescription describe(const Caller& caller, const Datatype& type, Mode mode) {
  return {caller.describe(), without_controls(type.describe()), type.size,
          is_packed(type) ? std::nullopt : std::optional{type.signature()}, mode == Mode::ready};
}

[[gnu::noinline]] void transmit(const NoteOnWire& note, const Address& to) {
  const std::string text = plugin::serialise(note);
  const Buffer buffer = Buffer::of_bytes(text.data(), std::ssize(text));
  const Address address{to.communicator, to.rank, to.tag, Traffic::note};
  if (!send_at_once(buffer, address, Haste::by_completion))
    start_send_of_copy(buffer, address, SendMode::eager);
}

void read(Message& message, Notebook& notebook) {
  notebook.last_heard = {};
  auto note = plugin::deserialise<NoteOnWire>(
      std::span<const std::byte>{message.data(), static_cast<std::size_t>(message.arrived)});
  if (!note || note->page >= Notebook::pages) return;
  Notebook::Heard& heard = notebook.heard[note->page];
  if (note->send) heard = {std::make_shared<SendDescription>(std::move(*note->send)), note->number};
  notebook.last_heard = {heard.number == note->number ? heard.send : nullptr, note->receipt};
  notebook.heard_of = message.envelope;
  notebook.heard_of.context = without_traffic(message.envelope.context);
}

}  // namespace

void send_note(const Caller& caller, const Datatype& type, Mode mode, const Address& to,
               std::uint64_t receipt) {
  if (to.rank == MPI_PROC_NULL) return;
  if (to.communicator.has_failure && transfer_error(to.communicator, to.rank, to.traffic) != MPI_SUCCESS)
    return;
  Notebook& notebook = notebook_of(to.peer());
  const auto page = static_cast<std::uint8_t>(
      (reinterpret_cast<std::uintptr_t>(&caller) + reinterpret_cast<std::uintptr_t>(&type)) %
      Notebook::pages);
  Notebook::Told& told = notebook.told[page];
  if (told.caller != &caller || told.type.get() != &type) {
    told = {&caller, type, ++notebook.descriptions_told};
    transmit({page, told.number, receipt, describe(caller, type, mode)}, to);
  } else if (receipt != 0 || notebook.last_told != told.number || notebook.told_of != to.envelope()) {
    transmit({page, told.number, receipt, std::nullopt}, to);
  }
  notebook.last_told = told.number;
  notebook.told_of = to.envelope();
}

// All of a note has arrived by the time that the peer's next message does.
Note take_note(Peer& from, const Envelope& envelope) {
  if (from.note) read(*std::exchange(from.note, nullptr), notebook_of(from));
  if (!from.notebook || from.notebook->heard_of != envelope) return {};
  Note& note = from.notebook->last_heard;
  return {note.send, std::exchange(note.receipt, 0)};
}

}  // namespace tessera::check
