// Two transports in one process, on a network that shuffles, delays and refuses packets.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <functional>
#include <random>
#include <tessera/packets/transport.hpp>

namespace {

using namespace std::chrono_literals;
using namespace tessera::plugin;
using namespace tessera::plugin::packets;
using Content = std::vector<std::byte>;

struct Frame {
  std::uint32_t kind;
  Content payload;
  std::array<std::uint64_t, 2> header{};
  bool operator==(const Frame&) const = default;
};

// An event is lost if its origin exits first, like a dropped packet that nobody is left to send again.
struct Event {
  tessera_process origin;
  std::function<void()> happen;
};

struct World {
  std::mt19937 random;
  tessera_process self = 0;
  std::vector<Event> in_flight[2];
  Receiver* receivers[2] = {};
  std::vector<Frame> delivered[2];
  int outcome_of_lookup = MPI_SUCCESS;
  std::vector<tessera_process> lost;
  Clock::time_point now;
  bool tolerates_faults = false;
  const char* failure_of_sends = nullptr;
  std::size_t last_packet_bytes = 0;
  int open_regions = 0;

  bool one_in(unsigned count) { return random() % count == 0; }
};

World* world = nullptr;

class Shuffler final : public Fabric {
 public:
  explicit Shuffler(Receiver& receiver) { world->receivers[world->self] = &receiver; }

  Limits limits() const override { return {256, 4, 1000, 2000, 3000}; }
  Data address() const override { return {}; }
  Link link_to(Data) override { return 1 - world->self; }

  void send(Link to, Data packet, Transfer& transfer) override {
    if (!begin(transfer)) return;
    world->last_packet_bytes = packet.size();
    post(to, [to, copy = Content{packet.begin(), packet.end()}] { world->receivers[to]->on_packet(copy); });
  }

  bool progress() override {
    auto& events = world->in_flight[world->self];
    if (events.empty()) return false;
    std::swap(events[world->random() % events.size()], events.back());
    const Event event = std::move(events.back());
    events.pop_back();
    event.happen();
    return true;
  }

  int prepare_to_sleep() override { return cannot_wake; }
  Clock::time_point now() const override { return world->now; }

  // Both processes have the same addresses, so a region needs no key.
  Region register_memory(std::span<std::byte>, Permissions, Data&) override { return &++world->open_regions; }
  void deregister_memory(Region) override { --world->open_regions; }
  RemoteRegion open_region(Link, Data) override { return &++world->open_regions; }
  void close_region(RemoteRegion) override { --world->open_regions; }
  void put(Link, RemoteRegion, std::uint64_t, Data, Transfer& transfer) override {
    transfer.finish("no puts");
  }

  void get(Link, RemoteRegion, std::uint64_t address, std::span<std::byte> place,
           Transfer& transfer) override {
    EXPECT_LE(place.size(), limits().largest_get);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the peer is in this process.
    if (begin(transfer)) std::memcpy(place.data(), reinterpret_cast<const void*>(address), place.size());
  }

 private:
  static void post(Link to, std::function<void()> event) {
    world->in_flight[to].push_back({world->self, std::move(event)});
  }

  // A send completes whether or not its packet has arrived.
  static bool begin(Transfer& transfer) {
    if (world->failure_of_sends != nullptr) {
      transfer.finish(world->failure_of_sends);
      return false;
    }
    if (world->one_in(4)) return false;
    transfer.state = Transfer::State::under_way;
    post(world->self, [&transfer] { transfer.finish(); });
    return true;
  }
};

tessera_job_services job_table() {
  static constexpr std::uint8_t secret[TESSERA_SECRET_BYTES] = {7};
  tessera_job_services table{};
  table.self = [] { return world->self; };
  table.publish = [](const char*, const void*, std::size_t) { return 0; };
  table.lookup = [](tessera_process, const char*, const void**, std::size_t*) {
    return world->outcome_of_lookup;
  };
  table.secret_of = [](tessera_process) { return +secret; };
  table.tolerates_faults = [] { return static_cast<int>(world->tolerates_faults); };
  table.name_of = [](tessera_process process) { return process + 1000; };
  table.process_named = [](std::uint64_t name, tessera_process* process) {
    *process = name - 1000;
    return 0;
  };
  return table;
}

class Packets : public testing::TestWithParam<int> {
 protected:
  Packets() {
    world = &world_;
    world_.random.seed(GetParam());
    services_.job = &job_;
    detail::enter(&services_, {.name = "shuffler"});
    for (world_.self = 0; world_.self < 2; ++world_.self) transports_[world_.self].emplace(host_);
  }

  Transport<Shuffler>& as(tessera_process process) { return *transports_[world_.self = process]; }

  bool try_to_send(tessera_process from, const Frame& frame) {
    Transport<Shuffler>& transport = as(from);
    Connection& to = transport.connect(1 - from);
    auto* room = static_cast<std::byte*>(transport.reserve(to, frame.payload.size()));
    if (room == nullptr) return false;
    // A copy that is freed after the commit, so that a transport that reads it later is caught.
    const Content payload = frame.payload;
    if (world_.one_in(2)) {
      std::ranges::copy(payload, room);
    } else {
      Transport<Shuffler>::fill(to, room, payload.data(), payload.size());
    }
    const auto header = std::bit_cast<tessera_frame_header>(frame.header);
    if (world_.one_in(2)) {
      transport.commit(to, frame.kind, header, payload.size());
    } else {
      transport.commit_lazily(to, frame.kind, header, payload.size(), world_.one_in(2));
    }
    return true;
  }

  Content random_content(std::size_t bytes) {
    Content content(bytes);
    for (std::byte& byte : content) byte = static_cast<std::byte>(world_.random());
    return content;
  }

  std::vector<Frame> random_frames(int count) {
    std::vector<Frame> frames;
    frames.reserve(count);
    for (int frame = 0; frame < count; ++frame) {
      frames.push_back({static_cast<std::uint32_t>(frame % 200),
                        random_content(world_.random() % 129),
                        {world_.random() % 2, world_.random() % 3 << 40}});
    }
    return frames;
  }

  // Each process stops as soon as it may exit. Unless another session follows, its packets go with it.
  void exchange(const std::vector<Frame> (&frames)[2], bool is_last_session = true) {
    std::size_t sent[2] = {};
    bool exited[2] = {};
    for (std::vector<Frame>& delivered : world_.delivered) delivered.clear();
    for (int step = 0; !exited[0] || !exited[1]; ++step) {
      ASSERT_LT(step, 1'000'000);
      world_.now += 1ms;
      const tessera_process self = world_.random() % 2;
      if (exited[self]) continue;
      if (sent[self] < frames[self].size() && try_to_send(self, frames[self][sent[self]])) ++sent[self];
      if (world_.one_in(3)) as(self).progress();
      if (sent[self] == frames[self].size() && world_.delivered[self].size() == frames[1 - self].size())
        exited[self] = as(self).settle();
      if (exited[self] && is_last_session)
        std::erase_if(world_.in_flight[1 - self],
                      [self](const Event& event) { return event.origin == self; });
    }
    EXPECT_TRUE(world_.lost.empty());
  }

  // Only this process runs, for so long. Returns whether it may then exit.
  bool settles_alone(tessera_process self, Clock::duration time) {
    for (const Clock::time_point end = world_.now + time; world_.now < end; world_.now += 10ms) {
      as(self).progress();
      if (as(self).settle()) return true;
    }
    return false;
  }

  void send(tessera_process from, const Frame& frame) {
    while (!try_to_send(from, frame)) {
      as(1 - from).progress();
      as(from).progress();
    }
    as(from).flush();
  }

  World world_;

 private:
  static int deliver(const tessera_btl_host*, tessera_process, std::uint32_t kind,
                     tessera_frame_header header, const void* payload, std::size_t bytes) {
    const auto* start = static_cast<const std::byte*>(payload);
    world->delivered[world->self].push_back({kind, {start, start + bytes}, std::to_array(header.words)});
    return 1;
  }

  static void* place(const tessera_btl_host*, tessera_process, std::uint32_t, tessera_frame_header,
                     std::size_t) {
    return nullptr;
  }
  static void lost(const tessera_btl_host*, tessera_process peer, const char*) {
    world->lost.push_back(peer);
  }

  tessera_btl_host host_{sizeof host_, 0, nullptr, deliver, place, lost};
  tessera_job_services job_ = job_table();
  tessera_services services_{};
  std::optional<Transport<Shuffler>> transports_[2];
};

// One end of a bulk transfer, which counts how often it is done.
struct BulkEnd : tessera_btl_transfer {
  explicit BulkEnd(Content given) : tessera_btl_transfer{}, content{std::move(given)} {
    start = content.data();
    bytes = content.size();
    done = [](tessera_btl_transfer* end, int error_class) {
      static_cast<BulkEnd*>(end)->outcomes.push_back(error_class);
    };
  }

  Content content;
  std::vector<int> outcomes;
};

TEST_P(Packets, FramesArriveWholeAndInOrderBeforeTheirSenderMayExit) {
  const std::vector<Frame> frames[2] = {random_frames(300), random_frames(GetParam() % 2 * 200)};
  exchange(frames);
  EXPECT_TRUE(world_.delivered[1] == frames[0]);
  EXPECT_TRUE(world_.delivered[0] == frames[1]);
}

TEST_P(Packets, ARepeatedHeaderTakesNoRoom) {
  const Frame frame{0, Content(8), {5, 6}};
  for (int repeat = 0; repeat < 2; ++repeat) {
    send(0, frame);
    while (std::ssize(world_.delivered[1]) <= repeat) as(world_.random() % 2).progress();
    EXPECT_EQ(world_.last_packet_bytes, repeat == 0 ? 40U : 24U);
  }
}

TEST_P(Packets, ManyLongMessagesAreReadAtOnceAndLeaveNothingRegistered) {
  exchange({random_frames(1), {}}, false);
  std::list<BulkEnd> sends;
  std::list<BulkEnd> receives;
  for (int message = 0; message < 5; ++message) {
    BulkEnd& send = sends.emplace_back(random_content(1 + world_.random() % 10'000));
    BulkEnd& receive = receives.emplace_back(Content(send.bytes));
    ASSERT_TRUE(as(0).send_bulk(as(0).connect(1), send));
    std::ranges::copy(send.key, receive.key);
    ASSERT_TRUE(as(1).receive_bulk(&as(1).connect(0), receive));
  }
  for (int poll = 0; poll < 1000; ++poll) as(1).progress();
  for (BulkEnd& send : sends) as(0).withdraw_bulk(send);
  as(0).progress();
  for (; !sends.empty(); sends.pop_front(), receives.pop_front()) {
    EXPECT_TRUE(receives.front().content == sends.front().content);
    EXPECT_EQ(receives.front().outcomes, std::vector<int>{MPI_SUCCESS});
    EXPECT_EQ(sends.front().outcomes, std::vector<int>{MPI_SUCCESS});
  }
  EXPECT_EQ(world_.open_regions, 0);
}

TEST_P(Packets, AnOfferThatNobodyTakesDoesNotHideADeadlock) {
  exchange({random_frames(1), {}}, false);
  for (int poll = 0; poll < 100; ++poll) as(poll % 2).progress();
  BulkEnd send{Content(5000)};
  ASSERT_TRUE(as(0).send_bulk(as(0).connect(1), send));
  Traffic traffic;
  EXPECT_TRUE(as(0).count_traffic(traffic.sent, traffic.received));
  as(0).forget(1);
  EXPECT_EQ(send.outcomes.size(), 1U);
}

TEST_P(Packets, AProcessDoesNotWaitForAPeerThatHasDied) {
  world_.tolerates_faults = true;
  send(0, {0, Content(8)});
  for (const Frame& frame : random_frames(10)) try_to_send(0, frame);
  send(1, {0, Content(8)});
  world_.delivered[0].clear();
  as(0).forget(1);
  EXPECT_TRUE(settles_alone(0, CloseHandshake::linger / 2));
  for (int poll = 0; poll < 100; ++poll) as(0).progress();
  EXPECT_TRUE(world_.delivered[0].empty());
}

TEST_P(Packets, ALostLastPacketDelaysAnExitByTheLingerAtMost) {
  const std::vector<Frame> frames[2] = {random_frames(1), random_frames(GetParam() % 2)};
  exchange(frames);
  EXPECT_LT(world_.now.time_since_epoch(), 2 * CloseHandshake::linger);
}

TEST_P(Packets, WithoutLossNobodyLingers) {
  const std::vector<Frame> frames[2] = {random_frames(1), random_frames(GetParam() % 2)};
  exchange(frames, false);
  EXPECT_LT(world_.now.time_since_epoch(), CloseHandshake::linger);
}

TEST_P(Packets, ACloseFrameFromAnEarlierSessionProvesNothingAboutLaterFrames) {
  exchange({random_frames(5), random_frames(5)}, false);
  send(0, {0, Content(8)});
  EXPECT_FALSE(settles_alone(0, 2 * CloseHandshake::patience));
}

TEST_P(Packets, ANoticeAfterTheCloseFramesDelaysNeitherExit) {
  constexpr std::uint32_t credit = 6;
  exchange({random_frames(5), {}}, false);
  send(1, {credit, {}});
  EXPECT_TRUE(settles_alone(1, CloseHandshake::linger / 2));
  while (world_.delivered[0].empty()) as(0).progress();
  EXPECT_EQ(world_.delivered[0][0].kind, credit);
  EXPECT_TRUE(settles_alone(0, CloseHandshake::linger / 2));
}

TEST_P(Packets, WithFaultToleranceOnlyFramesOfTheSameSessionMayFindTheirPeerGone) {
  world_.tolerates_faults = true;
  send(0, {0, Content(8)});
  while (!as(0).settle()) {
    as(0).progress();
    as(1).progress();
  }
  send(1, {0, Content(8)});
  EXPECT_TRUE(settles_alone(1, CloseHandshake::linger / 2));
  send(1, {0, Content(8)});
  EXPECT_FALSE(settles_alone(1, 2 * CloseHandshake::patience));
}

TEST_P(Packets, AGreetingThatIsNeverAnsweredDoesNotKeepAProcess) {
  as(0).connect(1);
  EXPECT_TRUE(settles_alone(0, 2 * CloseHandshake::linger));
}

TEST_P(Packets, AFrameThatNobodyWaitsForKeepsNeitherProcess) {
  send(0, {0, Content(8)});
  bool exited[2] = {};
  for (int step = 0; step < 1000; ++step) {
    const tessera_process self = 1 - step % 2;
    exited[self] = exited[self] || as(self).settle();
    if (!exited[self]) as(self).progress();
  }
  EXPECT_TRUE(exited[0] && exited[1]);
}

TEST_P(Packets, AProcessStaysToResendItsAnswerButNotForEver) {
  send(0, {0, Content(8)});
  EXPECT_FALSE(settles_alone(0, 1s));
  while (world_.delivered[1].empty()) as(1).progress();
  EXPECT_FALSE(settles_alone(1, CloseHandshake::patience - 1s));
  EXPECT_TRUE(settles_alone(1, 2s));
}

TEST_P(Packets, AFailedSendIsReportedBeforeItLooksComplete) {
  exchange({random_frames(5), {}}, false);
  world_.failure_of_sends = "Bad address";
  send(0, {0, Content(8)});
  EXPECT_EQ(world_.lost, std::vector<tessera_process>{1});
}

TEST_P(Packets, APacketWithoutTheTicketIsDropped) {
  for (const std::uint32_t slot : {0U, 1U, Label::greeting}) {
    for (const std::size_t bytes : {0, 7, 12, 28, 100}) {
      Content stray(bytes);
      const Label label{world_.random(), slot};
      std::copy_n(reinterpret_cast<const std::byte*>(&label), std::min(bytes, sizeof label), stray.begin());
      as(1).connect(0);
      world_.in_flight[1].push_back({1, [stray] { world->receivers[1]->on_packet(stray); }});
    }
  }
  const std::vector<Frame> frames[2] = {random_frames(20), {}};
  exchange(frames);
  EXPECT_TRUE(world_.delivered[1] == frames[0]);
}

TEST_P(Packets, ASequenceNumberIsExpectedOnlyJustAfterItsTicket) {
  const Inbox inbox{UINT64_MAX - 2};
  EXPECT_TRUE(inbox.expects(UINT64_MAX - 2));
  EXPECT_TRUE(inbox.expects(GetParam()));
  EXPECT_FALSE(inbox.expects(UINT64_MAX - 3));
  EXPECT_FALSE(inbox.expects(std::uint64_t{1} << (24 + GetParam())));
}

TEST_P(Packets, APeerThatDiedWithoutAnAddressIsLostAndNotDeclined) {
  world_.outcome_of_lookup = MPI_ERR_NAME;
  EXPECT_THROW(as(0).connect(1), Declined);
  world_.outcome_of_lookup = MPI_ERR_PROC_ABORTED;
  EXPECT_FALSE(try_to_send(0, {}));
  EXPECT_EQ(world_.lost, std::vector<tessera_process>{1});
  EXPECT_TRUE(as(0).settle());
  EXPECT_TRUE(world_.in_flight[1].empty());
}

INSTANTIATE_TEST_SUITE_P(Seeds, Packets, testing::Range(0, 20));

}  // namespace
