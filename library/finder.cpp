#include "library/finder.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <mutex>

#include "common/files/hits_file.hpp"
#include "common/wire/convert.hpp"
#include "common/wire/load_settings.hpp"
#include "library/sorted_event.hpp"
#include "worker/local_reconstructor.hpp"

namespace sagitta {
namespace {

/// A smaller event is done on the caller's thread. Waking another and being woken would be a good part of its time.
constexpr std::size_t kHitsWorthAThread = 10'000;
constexpr int kMostThreads = 4096;

/// What is slow to make and serves one caller at a time.
template <class Thing>
class Spares {
 public:
  template <class Make>
  std::unique_ptr<Thing> take(Make make) {
    std::unique_lock lock(mutex_);
    if (spares_.empty()) {
      lock.unlock();
      return make();
    }
    std::unique_ptr<Thing> thing = std::move(spares_.back());
    spares_.pop_back();
    return thing;
  }

  void give_back(std::unique_ptr<Thing> thing) {
    const std::scoped_lock lock(mutex_);
    spares_.push_back(std::move(thing));
  }

  /// A forked child has none of its parent's threads.
  void drop_if_forked() {
    const std::scoped_lock lock(mutex_);
    if (const pid_t process = getpid(); std::exchange(process_, process) != process) spares_.clear();
  }

 private:
  std::mutex mutex_;
  pid_t process_ = 0;
  std::vector<std::unique_ptr<Thing>> spares_;
};

worker::DeviceKind worker_kind(Devices::Kind kind) {
  if (kind == Devices::Kind::kCpu) return worker::DeviceKind::kCpu;
  return kind == Devices::Kind::kCuda ? worker::DeviceKind::kCuda : worker::DeviceKind::kAuto;
}

}  // namespace

struct Finder::State {
  Result find_on_this_thread(Hits hits) {
    try {
      const SortedEvent event(std::move(hits));
      auto core = cores.take([] { return std::make_unique<cpu::CpuDevice>(); });
      const HitColumns columns = event.hits()->columns();
      std::vector<Outcome> outcomes = core->reconstruct(plan, std::span(&columns, 1));
      cores.give_back(std::move(core));
      return event.result(std::move(outcomes.front()));
    } catch (const EventError& error) {
      return {std::make_shared<const Hits>(), error};
    }
  }

  Stream open_stream() const {
    return Stream(std::make_unique<worker::LocalReconstructor>(plan, worker_kind(devices.kind), devices.threads));
  }

  std::shared_ptr<const tracking::Plan> plan;
  Devices devices;
  Spares<cpu::CpuDevice> cores;
  Spares<Stream> streams;
};

Finder::Finder(const Settings& settings, Devices devices) : state_(std::make_shared<State>()) {
  if (devices.threads < 0 || devices.threads > kMostThreads) {
    throw SettingsError(
        fmt::format("threads is {}; it must be 1 to {}, or 0 for one on each core", devices.threads, kMostThreads));
  }
  const StreamSettings resolved = resolve(load_settings(settings), settings.detector, settings.menu);
  state_->plan = std::make_shared<const tracking::Plan>(resolved.detector, resolved.search);
  state_->devices = devices;
  if (devices.kind == Devices::Kind::kCuda) std::ignore = try_find({});  // no GPU is an error of the settings
}

Result Finder::try_find(Hits hits, const std::function<void()>& keep_going) const {
  if (hits.size() < kHitsWorthAThread && state_->devices.kind != Devices::Kind::kCuda)
    return state_->find_on_this_thread(std::move(hits));
  state_->streams.drop_if_forked();
  auto stream = state_->streams.take([&] { return std::make_unique<Stream>(state_->open_stream()); });
  stream->submit(std::move(hits));
  std::vector<Result> results;
  while ((results = stream->collect()).empty()) keep_going();
  state_->streams.give_back(std::move(stream));
  return std::move(results.front());
}

Reconstruction Finder::find(Hits hits, const std::function<void()>& keep_going) const {
  Outcome outcome = try_find(std::move(hits), keep_going).outcome;
  if (const auto* error = std::get_if<EventError>(&outcome)) throw EventError(*error);
  return std::get<Reconstruction>(std::move(outcome));
}

Stream Finder::stream() const { return state_->open_stream(); }

const Menu& Finder::menu() const { return state_->plan->search().menu; }

Hits read_event(const std::filesystem::path& path) { return read_hits(path); }

}  // namespace sagitta
