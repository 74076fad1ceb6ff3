#include "common/wire/mpi_link.hpp"

#include <mpi.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <functional>
#include <list>
#include <stdexcept>
#include <thread>
#include <vector>

namespace sagitta {
namespace {

constexpr int kTag = 1;

struct Transfer {
  MPI_Request request = MPI_REQUEST_NULL;
  std::string bytes;
  Clock::time_point began = Clock::now();
};

/// A transfer with a dead rank can be neither completed nor cancelled, so its buffer stays for good.
/// Credits bound how many there can be.
struct Peer {
  std::list<Transfer> sending;
  std::optional<Transfer> receiving;
  bool is_broken = false;

  bool succeeded(int status) {
    is_broken = is_broken || status != MPI_SUCCESS;
    return !is_broken;
  }

  bool is_complete(Transfer& transfer) {
    int done = 0;
    return succeeded(MPI_Test(&transfer.request, &done, MPI_STATUS_IGNORE)) && done != 0;
  }

  void retire_sends() {
    while (!is_broken && !sending.empty() && is_complete(sending.front())) sending.pop_front();
  }

  /// Never blocks: a rank that is stopped half way through a message must not hold this one.
  std::optional<std::string> receive(int rank) {
    if (is_broken) return std::nullopt;
    if (!receiving) {
      int found = 0;
      MPI_Message message = MPI_MESSAGE_NULL;
      MPI_Status status;
      // A probe that finds nothing makes progress afterwards, so only the second sees what has just come.
      for (int attempt = 0; attempt < 2 && found == 0; ++attempt) {
        if (!succeeded(MPI_Improbe(rank, kTag, MPI_COMM_WORLD, &found, &message, &status))) return std::nullopt;
      }
      if (found == 0) return std::nullopt;
      int size = 0;
      MPI_Get_count(&status, MPI_BYTE, &size);
      receiving.emplace().bytes.resize(size);
      if (!succeeded(MPI_Imrecv(receiving->bytes.data(), size, MPI_BYTE, &message, &receiving->request)))
        return std::nullopt;
    }
    if (!is_complete(*receiving)) return std::nullopt;
    std::string bytes = std::move(receiving->bytes);
    receiving.reset();
    return bytes;
  }
};

}  // namespace

struct MpiLink::State {
  int rank = 0;
  std::vector<Peer> peers;
  int next_worker = 0;
};

bool MpiLink::is_under_launcher() {
  return std::ranges::any_of(std::array{"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK"},
                             [](const char* name) { return secure_getenv(name) != nullptr; });
}

std::string MpiLink::library_name() {
  // Open MPI 4 and 5 have one ABI, so the build's own may not be the one in use.
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  const std::string version = text.data();
  return version.substr(0, version.find_first_of(",\n"));
}

int MpiLink::library_major() {
  const std::string name = library_name();
  return std::stoi(name.substr(name.find_first_of("0123456789")));
}

MpiLink::MpiLink() : state_(std::make_unique<State>()) {
  int provided = 0;
  if (MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided) != MPI_SUCCESS ||
      provided < MPI_THREAD_FUNNELED) {
    throw std::runtime_error("MPI could not be started with threads");
  }
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &state_->rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  state_->peers.resize(size);
}

MpiLink::~MpiLink() = default;

int MpiLink::rank() const { return state_->rank; }
int MpiLink::workers() const { return static_cast<int>(state_->peers.size()) - 1; }
bool MpiLink::is_broken(int rank) const { return state_->peers[rank].is_broken; }

WorkerShare MpiLink::share_of(std::string_view resource) const {
  const std::uint64_t own = std::hash<std::string_view>{}(resource);
  std::vector<std::uint64_t> all(state_->peers.size());
  if (MPI_Allgather(&own, 1, MPI_UINT64_T, all.data(), 1, MPI_UINT64_T, MPI_COMM_WORLD) != MPI_SUCCESS) {
    throw std::runtime_error("a rank was lost while the job started");
  }
  if (rank() == 0) return {};
  return {static_cast<int>(std::count(all.begin() + 1, all.begin() + rank(), own)),
          static_cast<int>(std::count(all.begin() + 1, all.end(), own))};
}

void MpiLink::send(int rank, std::string bytes) {
  Peer& peer = state_->peers[rank];
  if (peer.is_broken) return;
  Transfer& transfer = peer.sending.emplace_back();
  transfer.bytes = std::move(bytes);
  peer.succeeded(MPI_Isend(transfer.bytes.data(), static_cast<int>(transfer.bytes.size()), MPI_BYTE, rank, kTag,
                           MPI_COMM_WORLD, &transfer.request));
  peer.retire_sends();
}

std::optional<Link::Packet> MpiLink::receive() {
  // Each peer is asked by name: with fault tolerance on, one death fails every probe for any source.
  for (int asked = 0; asked < (rank() == 0 ? workers() : 1); ++asked) {
    const int from = rank() == 0 ? (state_->next_worker = state_->next_worker % workers() + 1) : 0;
    state_->peers[from].retire_sends();
    if (auto bytes = state_->peers[from].receive(from)) return Packet{from, *std::move(bytes)};
  }
  return std::nullopt;
}

bool MpiLink::is_transferring() const {
  // An older one is with a rank that is dead or far away, and not worth a core's time.
  const auto recent = Clock::now() - std::chrono::milliseconds(200);
  return std::ranges::any_of(state_->peers, [&](const Peer& peer) {
    return (peer.receiving && peer.receiving->began > recent) ||
           (!peer.sending.empty() && peer.sending.front().began > recent);
  });
}

void MpiLink::finish(bool all_alive) {
  while (is_transferring()) {
    receive();
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
  if (all_alive) MPI_Finalize();
}

}  // namespace sagitta
