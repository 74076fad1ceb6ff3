// MPI has nothing to wait on but a spinning call. So a rank that has sent a packet to one on its own host also writes
// to that one's datagram socket, and only ranks with a peer elsewhere must poll. Where MPI cannot read the sender's
// memory, a large message moves only while both call MPI, so a receiver that waits for one keeps waking its sender.
#include "common/wire/mpi_world.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <functional>
#include <span>
#include <stdexcept>
#include <thread>
#include <vector>

#include "common/system/datagram_socket.hpp"
#include "common/system/host.hpp"
#include "common/wire/mpi_peer.hpp"

namespace sagitta {
namespace {

/// What each rank tells all others as the job starts.
struct RankAddress {
  std::uint64_t host;
  std::uint64_t secret;  ///< of its datagrams
  std::uint64_t id;
  std::array<char, 16> socket;
  std::size_t socket_length;
};

template <class Value>
std::vector<Value> gather_from_all(const Value& own, int ranks) {
  std::vector<Value> all(ranks);
  if (MPI_Allgather(&own, sizeof own, MPI_BYTE, all.data(), sizeof own, MPI_BYTE, MPI_COMM_WORLD) != MPI_SUCCESS)
    throw std::runtime_error("a rank was lost while the job started");
  return all;
}

}  // namespace

struct MpiWorld::State {
  int rank = 0;
  std::vector<MpiPeer> peers;
  DatagramSocket socket;
  std::vector<RankAddress> addresses;

  [[nodiscard]] bool can_wake(int other) const {
    return addresses[other].host == addresses[rank].host && addresses[other].socket_length > 0 &&
           !socket.name().empty();
  }

  /// If its queue is full, it is being woken already.
  void wake(int other) const {
    const RankAddress& address = addresses[other];
    std::ignore = socket.send({address.socket.data(), address.socket_length},
                              {addresses[rank].secret, peers[other].packets_sent()});
  }

  /// Returns whether the datagrams tell of a packet that has not been received.
  bool read_datagrams() {
    constexpr int kMostAtOnce = 1000;
    bool has_news = false;
    for (int count = 0; count < kMostAtOnce; ++count) {
      const auto datagram = socket.receive();
      if (!datagram) break;
      const auto sender = std::ranges::find(addresses, datagram->message.secret, &RankAddress::secret);
      if (sender != addresses.end()) has_news |= peers[sender - addresses.begin()].expect(datagram->message.value);
    }
    return has_news;
  }
};

class MpiWorld::MpiLink : public Link {
 public:
  MpiLink(State& state, int hub, int first, int end) : state_(state), hub_(hub), first_(first), members_(end - first) {
    for (int rank = state.rank == hub ? 1 : 0; rank <= (state.rank == hub ? members_ : 0); ++rank) {
      peers_.push_back(rank);
      has_distant_peer_ = has_distant_peer_ || !can_wake(rank);
    }
  }

  [[nodiscard]] int members() const override { return members_; }
  [[nodiscard]] int job_rank(int rank) const override { return rank_in_job(rank); }
  [[nodiscard]] bool is_broken(int rank) const override { return peer(rank).is_broken(); }
  [[nodiscard]] bool needs_polling() const override { return has_distant_peer_ || is_transferring(); }
  [[nodiscard]] int descriptor() const override { return state_.socket.descriptor(); }
  [[nodiscard]] bool is_transferring() const override {
    return std::ranges::any_of(
        peers_, [&](int rank) { return can_wake(rank) ? peer(rank).is_receiving() : peer(rank).is_transferring(); });
  }

  void send(int rank, std::string header, Payload payload) override {
    peer(rank).send(std::move(header), payload);
    if (can_wake(rank)) state_.wake(job_rank(rank));
  }

  std::optional<Packet> receive() override {
    std::optional<Packet> packet = ask_each();
    if (!packet && state_.read_datagrams()) packet = ask_each();
    if (packet) return packet;
    for (const int rank : peers_) {
      if (can_wake(rank) && peer(rank).is_receiving()) state_.wake(job_rank(rank));
    }
    return std::nullopt;
  }

 private:
  [[nodiscard]] int rank_in_job(int rank) const { return rank == 0 ? hub_ : first_ + rank - 1; }
  [[nodiscard]] bool can_wake(int rank) const { return state_.can_wake(rank_in_job(rank)); }
  [[nodiscard]] MpiPeer& peer(int rank) const { return state_.peers[rank_in_job(rank)]; }

  /// By name: with fault tolerance on, one death fails every probe for any source.
  std::optional<Packet> ask_each() {
    for (std::size_t asked = 0; asked < peers_.size(); ++asked) {
      const int rank = peers_[next_++ % peers_.size()];
      if (auto packet = peer(rank).receive()) return packet->rank = rank, packet;
    }
    return std::nullopt;
  }

  State& state_;
  int hub_, first_, members_;
  std::vector<int> peers_;  ///< the link's ranks that this one speaks with
  std::size_t next_ = 0;
  bool has_distant_peer_ = false;
};

bool MpiWorld::is_under_launcher() {
  return std::ranges::any_of(std::array{"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK"},
                             [](const char* name) { return secure_getenv(name) != nullptr; });
}

std::string MpiWorld::library_name() {
  // Open MPI 4 and 5 have one ABI, so the build's own may not be the one in use.
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  const std::string version = text.data();
  return version.substr(0, version.find_first_of(",\n"));
}

int MpiWorld::library_major() {
  const std::string name = library_name();
  return std::stoi(name.substr(name.find_first_of("0123456789")));
}

MpiWorld::MpiWorld() : state_(std::make_unique<State>()) {
  int provided = 0;
  if (MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided) != MPI_SUCCESS ||
      provided < MPI_THREAD_FUNNELED) {
    throw std::runtime_error("MPI could not be started with threads");
  }
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &state_->rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  for (int rank = 0; rank < size; ++rank) state_->peers.emplace_back(rank);
  RankAddress own{std::hash<std::string>{}(host_identity()), random_id(), random_id()};
  own.socket_length = state_->socket.name().copy(own.socket.data(), own.socket.size());
  state_->addresses = gather_from_all(own, size);
}

MpiWorld::~MpiWorld() = default;

int MpiWorld::rank() const { return state_->rank; }
int MpiWorld::size() const { return static_cast<int>(state_->peers.size()); }
std::uint64_t MpiWorld::job_id() const { return state_->addresses.front().id; }
bool MpiWorld::is_on_host_of(int rank) const {
  return state_->addresses[rank].host == state_->addresses[state_->rank].host;
}

WorkerShare MpiWorld::share_of(std::string_view resource) const {
  const std::size_t own = std::hash<std::string_view>{}(resource);
  const std::vector<std::size_t> all = gather_from_all(own, size());

  return {static_cast<int>(std::count(all.begin(), all.begin() + rank(), own)),
          static_cast<int>(std::ranges::count(all, own))};
}

std::unique_ptr<Link> MpiWorld::link(int hub, int first, int end) {
  return std::make_unique<MpiLink>(*state_, hub, first, end);
}

void MpiWorld::finish(bool all_alive) {
  while (std::ranges::any_of(state_->peers, &MpiPeer::is_transferring)) {
    for (MpiPeer& peer : state_->peers) {
      if (peer.is_transferring()) peer.receive();
    }
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
  if (all_alive) MPI_Finalize();
}

}  // namespace sagitta
