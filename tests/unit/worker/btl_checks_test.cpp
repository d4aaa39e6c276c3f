// What a btl hands the runtime is checked, and a fault names the plugin.
#include <gtest/gtest.h>

#include <tessera/btl.hpp>

#include "core/base/error.hpp"
#include "frameworks/btl/checks.hpp"

namespace tessera::btl {
namespace {

struct Idle {
  using Endpoint = tessera_btl_endpoint;

  explicit Idle(const tessera_btl_host&) {}
  static bool reaches(tessera_process) { return true; }
  Endpoint& connect(tessera_process) { return endpoint; }
  static void* reserve(Endpoint&, std::size_t) { return nullptr; }
  static void commit(Endpoint&, std::uint32_t, tessera_frame_header, std::size_t) {}
  static bool progress() { return false; }
  static void forget(tessera_process) {}
  static bool send_bulk(Endpoint&, tessera_btl_transfer&) { return false; }
  static bool receive_bulk(Endpoint*, tessera_btl_transfer&) { return false; }
  static void withdraw_bulk(tessera_btl_transfer&) {}

  Endpoint endpoint{};
};

class BtlChecks : public testing::Test {
 protected:
  std::string complaint() {
    try {
      const tessera_btl checked = checked_table("idle", table);
      limits = checked_limits({.endpoint = &endpoint,
                               .table = &checked,
                               .name = "idle",
                               .bulk_btl = checked.send_bulk ? 1U : 0U});
      return "";
    } catch (const Error& error) {
      return error.what();
    }
  }

  tessera_btl table = plugin::btl_table<Idle>(0);
  tessera_btl_endpoint endpoint{0, 64, 64, 0, 0, 4096};
  tessera_btl_endpoint limits{};
};

TEST_F(BtlChecks, AMissingCallNamesThePluginAndTheWayOut) {
  table.commit = nullptr;
  EXPECT_TRUE(complaint().starts_with("btl idle lacks one of"));
  EXPECT_TRUE(complaint().ends_with("\"--mca btl ^idle\""));
}

TEST_F(BtlChecks, PartOfASetOfCallsIsRefused) {
  table.receive_bulk = nullptr;
  EXPECT_TRUE(complaint().starts_with("btl idle has only some of send_bulk, receive_bulk and withdraw_bulk"));
}

TEST_F(BtlChecks, AFragmentThatCannotHoldAHeaderIsRefused) {
  endpoint.smallest_fragment = 0;
  EXPECT_TRUE(complaint().starts_with("btl idle gives 0 bytes as smallest_fragment"));
}

TEST_F(BtlChecks, NothingIsReadBeyondThePluginsSizes) {
  ASSERT_EQ(complaint(), "");
  EXPECT_EQ(limits.smallest_bulk, 4096U);
  table.size = offsetof(tessera_btl, send_bulk);
  table.endpoint_size = 0;
  table.receive_bulk = nullptr;
  ASSERT_EQ(complaint(), "");
  EXPECT_EQ(limits.smallest_bulk, 0U);
}

}  // namespace
}  // namespace tessera::btl
