#include "master/endpoints.hpp"

#include <gtest/gtest.h>

#include "common/system/host.hpp"
#include "common/wire/rank_layout.hpp"

namespace sagitta::testing {
namespace {

const master::MasterPlace kBesideFirst{.rank = 2, .index_on_host = 2};
master::MasterPlace on_another_host() { return {.rank = 1, .is_beside_first = false, .host = "node7"}; }

TEST(Endpoints, OtherMastersListenNoMoreWidelyThanTheFirst) {
  EXPECT_EQ(master::endpoint_at({}, "tcp://*:5555"), "tcp://*:5555");
  EXPECT_EQ(master::endpoint_at(kBesideFirst, "tcp://*:5555"), "tcp://*:5557");
  EXPECT_EQ(master::endpoint_at(kBesideFirst, "tcp://[::1]:5555"), "tcp://[::1]:*");
  EXPECT_EQ(master::endpoint_at(kBesideFirst, "ipc:///run/a"), "ipc:///run/a.2");
  EXPECT_EQ(master::endpoint_at(on_another_host(), "tcp://ib0:5555"), "tcp://ib0:5555");
  EXPECT_EQ(master::endpoint_at(on_another_host(), "tcp://127.0.0.1:5555"), "tcp://127.0.0.1:5555");
  EXPECT_EQ(master::endpoint_at(on_another_host(), "ipc:///run/a"), "ipc:///run/a.node7");
}

TEST(Endpoints, OnlyThoseThatTheFirstMastersFeedersCanReachAreAnnounced) {
  EXPECT_EQ(master::announcement_of(kBesideFirst, "tcp://0.0.0.0:5557"), "tcp://*:5557");
  EXPECT_EQ(master::announcement_of(kBesideFirst, "ipc:///run/a.2"), "ipc:///run/a.2");
  EXPECT_EQ(master::announcement_of(on_another_host(), "tcp://0.0.0.0:5555"), "tcp://node7:5555");
  EXPECT_EQ(master::announcement_of(on_another_host(), "tcp://10.0.0.7:5555"), "tcp://10.0.0.7:5555");
  EXPECT_EQ(master::announcement_of(on_another_host(), "tcp://127.0.0.1:5555"), "");
  EXPECT_EQ(master::announcement_of(on_another_host(), "ipc:///run/a.node7"), "");
}

TEST(Endpoints, ThisHostIsKnownByItsNameAndItsAddresses) {
  for (const std::string& name : {host_name(), std::string("127.0.1.1")}) EXPECT_TRUE(master::is_this_host(name));
  EXPECT_FALSE(master::is_this_host("198.51.100.77"));
}

TEST(RankLayout, DividesAllWorkersEvenly) {
  for (int workers = 0; workers <= 40; ++workers) {
    for (int masters = 1; masters <= workers + 3; ++masters) {
      const RankLayout layout{masters, workers};
      ASSERT_EQ(layout.first_worker_of(masters), workers);
      for (int master = 0; master < masters; ++master) {
        const int first = layout.first_worker_of(master);
        const int end = layout.first_worker_of(master + 1);
        ASSERT_TRUE(end - first == workers / masters || end - first == workers / masters + 1);
        for (int worker = first; worker < end; ++worker) ASSERT_EQ(layout.master_of(worker), master);
      }
    }
  }
}

}  // namespace
}  // namespace sagitta::testing
