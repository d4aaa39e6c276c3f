// The point-to-point protocols, between workers of one process.
#include <gtest/gtest.h>

#include "engine/messaging/cancel.hpp"
#include "engine/messaging/describe.hpp"
#include "engine/messaging/receive.hpp"
#include "engine/messaging/send.hpp"
#include "engine/p2p/buffered.hpp"
#include "tests/unit/worker/cluster.hpp"

namespace tessera {
namespace {

using Data = std::vector<std::uint8_t>;

constexpr Count long_message = 3 * Cluster::smallest_bulk;
constexpr Tag tag{7};

Data pattern(Count length, int first = 0) {
  Data bytes(length);
  for (Count place = 0; place < length; ++place)
    bytes[place] = static_cast<std::uint8_t>((first + place) % 251);
  return bytes;
}

Buffer buffer_of(const Data& bytes) { return Buffer::of_bytes(bytes.data(), std::ssize(bytes)); }

Ref<Request> send_to_1(Cluster& cluster, const Data& data, SendMode mode = SendMode::standard) {
  return start_send(buffer_of(data), {cluster.world(0), Rank{1}, tag}, mode);
}

Ref<Request> receive_from_0(Cluster& cluster, Data& place) {
  return start_receive(buffer_of(place), {cluster.world(1), Rank{0}, tag});
}

TEST(Messages, TakeTheProtocolOfTheirLength) {
  const std::pair<Count, FrameKind> cases[] = {{0, FrameKind::eager},
                                               {Cluster::fragment_bytes, FrameKind::eager},
                                               {Cluster::fragment_bytes + 1, FrameKind::eager_head},
                                               {Cluster::eager_limit, FrameKind::eager_head},
                                               {Cluster::eager_limit + 1, FrameKind::request_to_send}};
  for (const auto& [length, first_frame] : cases) {
    Cluster cluster{{}};
    const Data sent = pattern(length);
    Data received(length);
    ASSERT_TRUE(cluster.run_until_complete({send_to_1(cluster, sent), receive_from_0(cluster, received)}));
    EXPECT_EQ(received, sent);
    EXPECT_EQ(cluster.frames_sent(first_frame), 1) << length << " bytes";
  }
}

TEST(Messages, KeepTheirOrderWhateverTheirProtocolsAndWhoeverComesFirst) {
  for (unsigned seed = 1; seed <= 60; ++seed) {
    Cluster cluster{{.seed = seed, .has_bulk_transfers = seed % 2 == 0}};
    constexpr std::size_t count = 20;
    std::vector<Data> sent;
    sent.reserve(count);
    for (std::size_t number = 0; number < count; ++number)
      sent.push_back(pattern(cluster.below(1 << cluster.below(15)), static_cast<int>(number)));
    std::vector<Data> received(count, Data(1 << 14));
    std::vector<Ref<Request>> sends;
    std::vector<Ref<Request>> receives;
    while (sends.size() < count || receives.size() < count) {
      const SendMode mode = cluster.below(4) == 0 ? SendMode::synchronous : SendMode::standard;
      if (sends.size() < count && cluster.below(3) == 0)
        sends.push_back(send_to_1(cluster, sent[sends.size()], mode));
      if (receives.size() < count && cluster.below(3) == 0)
        receives.push_back(receive_from_0(cluster, received[receives.size()]));
      cluster.poll_one();
    }
    ASSERT_TRUE(cluster.run_until_complete(sends) && cluster.run_until_complete(receives)) << "seed " << seed;
    for (std::size_t number = 0; number < count; ++number) {
      received[number].resize(receives[number]->outcome.bytes);
      ASSERT_EQ(received[number], sent[number]) << "seed " << seed << ", message " << number;
    }
  }
}

TEST(Messages, ASynchronousSendWaitsForItsReceive) {
  Cluster cluster{{}};
  Data data = pattern(8);
  const Ref<Request> send = send_to_1(cluster, data, SendMode::synchronous);
  EXPECT_FALSE(cluster.run_until_complete({send}));
  Data received(8);
  EXPECT_TRUE(cluster.run_until_complete({send, receive_from_0(cluster, received)}));
}

TEST(Messages, ATruncatedOneStopsAtTheEndOfItsBuffer) {
  for (const Count length : {Count{100}, Cluster::eager_limit, long_message}) {
    for (const bool has_bulk_transfers : {false, true}) {
      Cluster cluster{{.has_bulk_transfers = has_bulk_transfers}};
      const Data sent = pattern(length);
      Data received(length);
      const Ref<Request> receive =
          start_receive(Buffer::of_bytes(received.data(), length / 2), {cluster.world(1), Rank{0}, tag});
      ASSERT_TRUE(cluster.run_until_complete({send_to_1(cluster, sent), receive}));
      EXPECT_EQ(receive->outcome.error, MPI_ERR_TRUNCATE);
      Data expected = pattern(length / 2);
      expected.resize(length);
      EXPECT_EQ(received, expected);
    }
  }
}

TEST(Messages, GoByRendezvousWhileTheSenderHasNoCredit) {
  Cluster cluster{{}};
  const Data data = pattern(Cluster::fragment_bytes);
  cluster.worker(0).peer_of(1).credit = 2 * credit_for(Cluster::fragment_bytes);
  cluster.worker(1).peer_of(0).refund_batch = 1;
  std::vector<Ref<Request>> requests{send_to_1(cluster, data), send_to_1(cluster, data),
                                     send_to_1(cluster, data)};
  cluster.run_until_idle();
  EXPECT_EQ(cluster.frames_sent(FrameKind::eager), 2);
  EXPECT_EQ(cluster.frames_sent(FrameKind::request_to_send), 1);

  Data received(data.size());
  for (int message = 0; message < 3; ++message) requests.push_back(receive_from_0(cluster, received));
  cluster.run_until_idle();
  requests.push_back(send_to_1(cluster, data));
  EXPECT_TRUE(cluster.run_until_complete(requests));
  EXPECT_EQ(cluster.frames_sent(FrameKind::eager), 3);
}

// A few of the ranks of a very large job.
TEST(Messages, SendersGetCreditOnDemandUntilTheReceiversLimitIsGivenAway) {
  constexpr int senders = 6;
  Cluster cluster{{.size = 1 + senders, .job_size = 100'000}};
  const Count share = cluster.worker(0).peer_of(1).granted;
  EXPECT_LE(share * 100'000 + cluster.worker(0).credit_in_reserve, 128 << 20);
  constexpr Count reserve = 20'000;
  cluster.worker(0).credit_in_reserve = reserve;

  const Data data = pattern(Cluster::eager_limit);
  std::vector<Ref<Request>> sends;
  for (int rank = 1; rank <= senders; ++rank) {
    for (int message = 0; message < 4; ++message)
      sends.push_back(start_send(Buffer::of_bytes(data.data(), std::ssize(data)),
                                 {cluster.world(rank), 0, Tag{}}, SendMode::standard));
    cluster.run_until_idle();
  }
  EXPECT_TRUE(sends[3]->is_complete()) << "a short send waited for its receive";
  EXPECT_LE(std::ranges::count_if(sends, &Request::is_complete) * credit_for(Cluster::eager_limit),
            reserve + senders * share);

  Data received(data.size());
  for (std::size_t message = sends.size(); message > 0; --message)
    sends.push_back(start_receive(Buffer::of_bytes(received.data(), std::ssize(received)),
                                  {cluster.world(0), MPI_ANY_SOURCE, Tag{}}));
  EXPECT_TRUE(cluster.run_until_complete(sends));
}

TEST(Messages, ARequestToSendIsCancelledOnlyIfNoReceiveHasMatched) {
  for (const bool is_matched : {false, true}) {
    Cluster cluster{{}};
    const Data sent = pattern(long_message);
    Data received(long_message);
    if (is_matched) receive_from_0(cluster, received);
    const Ref<Request> send = send_to_1(cluster, sent);
    cancel_transfer(*send);
    cluster.run_until_idle();
    ASSERT_TRUE(send->is_complete());
    EXPECT_EQ(send->outcome.cancelled, !is_matched);
    EXPECT_EQ(received == sent, is_matched);
    EXPECT_EQ(cluster.worker(1).unexpected.size(), 0U);
  }
}

TEST(BulkTransfers, CarrySeveralLongMessagesAtOnceWithNoDataFrame) {
  Cluster cluster{{.has_bulk_transfers = true}};
  const std::vector<Data> sent{pattern(long_message, 1), pattern(long_message, 2), pattern(long_message, 3)};
  std::vector<Data> received(3, Data(long_message));
  std::vector<Ref<Request>> requests;
  requests.reserve(2 * received.size());
  for (const Data& data : sent) requests.push_back(send_to_1(cluster, data));
  cluster.run_until_idle();
  for (Data& place : received) requests.push_back(receive_from_0(cluster, place));
  ASSERT_TRUE(cluster.run_until_complete(requests));
  EXPECT_EQ(received, sent);
  EXPECT_EQ(cluster.most_bulk_transfers_at_once(), 3U);
  EXPECT_EQ(cluster.frames_sent(FrameKind::data), 0);
}

TEST(BulkTransfers, NeedNoCallOfTheSenderAfterItsRequest) {
  Cluster cluster{{.has_bulk_transfers = true}};
  const Data sent = pattern(long_message);
  Data received(long_message);
  const Ref<Request> send = send_to_1(cluster, sent);
  const Ref<Request> receive = receive_from_0(cluster, received);
  for (int polls = 0; polls < 1000; ++polls) cluster.worker(1).poll();
  EXPECT_TRUE(receive->is_complete());
  EXPECT_EQ(received, sent);
  EXPECT_TRUE(cluster.run_until_complete({send}));
}

TEST(BulkTransfers, AnOfferEndsWithItsCancelledSend) {
  Cluster cluster{{.has_bulk_transfers = true}};
  const Data sent = pattern(long_message);
  const Ref<Request> send = send_to_1(cluster, sent);
  EXPECT_EQ(cluster.open_offers(), 1U);
  cancel_transfer(*send);
  ASSERT_TRUE(cluster.run_until_complete({send}));
  EXPECT_TRUE(send->outcome.cancelled);
  EXPECT_EQ(cluster.open_offers(), 0U);
}

TEST(BulkTransfers, AnAbandonedReceiveTouchesItsBufferNoMore) {
  for (unsigned seed = 1; seed <= 40; ++seed) {
    Cluster cluster{{.seed = seed, .has_bulk_transfers = true}};
    const Data sent = pattern(long_message);
    Data received(long_message);
    const Ref<Request> send = send_to_1(cluster, sent);
    const Ref<Request> receive = receive_from_0(cluster, received);
    while (receive->stage == Request::Stage::posted) cluster.worker(1).poll();
    abandon_transfer(*receive);
    std::ranges::fill(received, 0);
    ASSERT_TRUE(cluster.run_until_complete({send}));
    EXPECT_EQ(received, Data(long_message)) << "seed " << seed;
  }
}

TEST(Failures, ADeathEndsTheTransfersWithThatProcessAtAnyStage) {
  int failures = 0;
  for (unsigned seed = 1; seed <= 120; ++seed) {
    // The victim's transfer lasts until the cluster ends.
    const Data sent = pattern(long_message);
    Data received(long_message);
    Cluster cluster{{.seed = seed, .has_bulk_transfers = seed % 2 == 0, .tolerates_faults = true}};
    const Ref<Request> ends[] = {send_to_1(cluster, sent), receive_from_0(cluster, received)};
    for (int polls = cluster.below(1 << cluster.below(9)); polls > 0; --polls) cluster.poll_one();
    const int survivor = cluster.below(2);
    cluster.kill(1 - survivor);
    cluster.worker(survivor).failures.mark_failed(1 - survivor);
    ASSERT_TRUE(ends[survivor]->is_complete()) << "seed " << seed;
    const int error = ends[survivor]->outcome.error;
    failures += error == MPIX_ERR_PROC_FAILED ? 1 : 0;
    EXPECT_TRUE(error == MPIX_ERR_PROC_FAILED ||
                (error == MPI_SUCCESS && (survivor == 0 || received == sent)))
        << "seed " << seed;
  }
  EXPECT_GT(failures, 30);
}

TEST(Failures, ARevocationEndsReceivesOnOtherWorkersAndOnlyOnItsCommunicator) {
  Cluster cluster{{.size = 3}};
  const Ref<Communicator> other = cluster.make_communicator(1, ContextId{800});
  Data place(8);
  const Ref<Request> revoked = receive_from_0(cluster, place);
  const Ref<Request> untouched = start_receive(buffer_of(place), {*other, Rank{0}, tag});
  revoke(cluster.world(2));
  cluster.run_until_idle();
  EXPECT_EQ(revoked->outcome.error, MPIX_ERR_REVOKED);
  EXPECT_FALSE(untouched->is_complete());
  cancel_transfer(*untouched);
}

TEST(Failures, ARevocationDropsTheUnreceivedMessagesOfHiddenDuplicatesToo) {
  Cluster cluster{{}};
  const Ref<Communicator> duplicates[] = {cluster.make_communicator(0, ContextId{800}),
                                          cluster.make_communicator(1, ContextId{800})};
  duplicates[1]->revoked_with = cluster.world(1).context(Traffic::user);
  const Data data = pattern(8);
  send_to_1(cluster, data);
  start_send(buffer_of(data), {*duplicates[0], Rank{1}, tag}, SendMode::standard);
  cluster.run_until_idle();
  ASSERT_EQ(cluster.worker(1).unexpected.size(), 2U);
  revoke(cluster.world(1));
  EXPECT_EQ(cluster.worker(1).unexpected.size(), 0U);
}

TEST(Failures, ARevocationThatComesBeforeItsCommunicatorStillCounts) {
  Cluster cluster{{}};
  revoke(*cluster.make_communicator(0, ContextId{800}));
  cluster.run_until_idle();
  EXPECT_TRUE(cluster.make_communicator(1, ContextId{800})->is_revoked);
}

TEST(BufferedSends, AFlushOfNoSendsCanBeDescribedBeforeAnyPoll) {
  Cluster cluster{{}};
  const Ref<Request> flush = SendBuffer{}.start_flush({});
  EXPECT_EQ(describe(*flush), "");
  EXPECT_TRUE(cluster.run_until_complete({flush}));
}

}  // namespace
}  // namespace tessera
