#include "worker/cpu_quota.hpp"

#include "tests/support/files.hpp"

namespace sagitta::testing {
namespace {

class CpuQuota : public ::testing::Test {
 protected:
  /// With one hierarchy, whose group `root` is mounted at "my groups".
  std::optional<double> of(const std::string& groups, const std::string& root, const std::string& type) {
    folder_.write("process/cgroup", groups);
    folder_.write("process/mountinfo", "21 1 8:1 / / rw shared:1 - ext4 /dev/sda1 rw\n33 21 0:29 " + root + " " +
                                           folder_ / "my\\040groups" + " rw,nosuid shared:9 - " + type + "\n");
    return worker::cpu_quota(folder_ / "process");
  }
  void limit(const std::string& group, const std::string& quota) {
    folder_.write("my groups/" + group + "/cpu.max", quota + " 50000\n");
  }
  void limit_version_1(const std::string& group, const std::string& quota) {
    folder_.write("my groups/" + group + "/cpu.cfs_quota_us", quota + "\n");
    folder_.write("my groups/" + group + "/cpu.cfs_period_us", "50000\n");
  }

  ScratchFolder folder_;
};

TEST_F(CpuQuota, IsTheLeastOfAGroupAndThoseAboveIt) {
  const auto quota = [&] { return of("0::/pods/pod:1/box\n", "/", "cgroup2 cgroup2 rw"); };
  limit("pods/pod:1/box", "max");
  limit("pods/other", "1000");
  EXPECT_EQ(quota(), std::nullopt);
  limit("pods/pod:1/box", "200000");
  EXPECT_EQ(quota(), 4);
  limit("pods", "75000");
  EXPECT_EQ(quota(), 1.5);
}

TEST_F(CpuQuota, IsFoundAtTheRootOfAContainersNamespace) {
  limit(".", "100000");
  EXPECT_EQ(of("0::/\n", "/", "cgroup2 cgroup2 rw"), 2);
}

TEST_F(CpuQuota, IsFoundInVersion1WhereOnlyTheContainersGroupIsMounted) {
  const std::string groups = "5:cpuset:/elsewhere\n3:cpu,cpuacct:/boxes/7/job\n0::/\n";
  limit_version_1("job", "-1");
  limit_version_1(".", "150000");
  EXPECT_EQ(of(groups, "/boxes/7", "cgroup cgroup rw,cpu,cpuacct"), 3);
  EXPECT_EQ(of(groups, "/boxes/8", "cgroup cgroup rw,cpu,cpuacct"), std::nullopt);
  EXPECT_EQ(of(groups, "/boxes/7", "cgroup cgroup rw,cpuset"), std::nullopt);
}

}  // namespace
}  // namespace sagitta::testing
