#include "master/local_users.hpp"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/event/errors.hpp"
#include "master/peer_user.hpp"
#include "tests/support/files.hpp"

namespace sagitta::testing {
namespace {

using master::LocalUsers;

TEST(LocalUsers, TcpPeerIsKnownUntilItCloses) {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* const name = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  const int client = socket(AF_INET, SOCK_STREAM, 0);
  ASSERT_TRUE(bind(listener, name, size) == 0 && listen(listener, 1) == 0 && getsockname(listener, name, &size) == 0 &&
              connect(client, name, size) == 0);
  const int server = accept(listener, nullptr, nullptr);
  EXPECT_EQ(master::user_connected_to(server), geteuid());
  close(client);
  EXPECT_EQ(master::user_connected_to(server), std::nullopt);
  close(server);
  close(listener);
}

TEST(LocalUsers, AreNamedOrNumberedAndNobodyUnknownIsAdmitted) {
  const LocalUsers users{LocalUsers::parse("root, 61002")};
  EXPECT_EQ(users.named, (std::vector<uid_t>{0, 61'002}));
  EXPECT_TRUE(users.admits(geteuid()));
  EXPECT_TRUE(users.admits(61'002));
  EXPECT_FALSE(users.admits(61'003));
  EXPECT_FALSE(users.admits(std::nullopt));
  EXPECT_TRUE(has(message_of<SettingsError>([] { LocalUsers::parse("root,no-such-user"); }), "'no-such-user'"));
}

}  // namespace
}  // namespace sagitta::testing
