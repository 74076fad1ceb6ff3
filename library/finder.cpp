#include "library/finder.hpp"

#include <fmt/core.h>

#include "io/csv/hits_file.hpp"
#include "io/load_settings.hpp"
#include "library/inline_cpu.hpp"
#include "library/object_pool.hpp"
#include "library/result_review.hpp"
#include "library/sorted_event.hpp"
#include "worker/local_reconstructor.hpp"

namespace sagitta {
namespace {

constexpr std::size_t kHitsWorthSplitting = 25'000;
/// Beside the time of such an event, that of waking a thread is nothing.
constexpr std::size_t kHitsWorthAThread = 100'000;
constexpr int kMostThreads = 4096;

worker::DeviceKind worker_kind(Devices::Kind kind) {
  if (kind == Devices::Kind::kCpu) return worker::DeviceKind::kCpu;
  return kind == Devices::Kind::kCuda ? worker::DeviceKind::kCuda : worker::DeviceKind::kAuto;
}

}  // namespace

struct Finder::State {
  /// Nothing, and the hits as they were, if the event is too slow for that.
  std::optional<Result> find_on_this_thread(Hits& hits) try {
    const SortedEvent event(std::move(hits), *binder);
    auto core = cores.take([] { return std::make_unique<InlineCpu>(); });
    std::optional<Outcome> outcome = core->attempt(plan, event.hits());
    cores.give_back(std::move(core));
    if (outcome) return event.result(*std::move(outcome));
    hits = event.given();
    hits_for_other_threads = hits.size() / 2;  // the next ones are likely to be as slow
    return std::nullopt;
  } catch (const EventError& error) {
    return Result{std::make_shared<const Hits>(), error};
  }

  Result find_on_other_threads(Hits hits, const std::function<void()>& keep_going) {
    auto stream = streams.take([&] {
      return std::make_unique<Stream>(
          open_stream(std::make_unique<ResultReview>(plan->detector(), Search{}, ResultReview::Mode::kUnchecked)));
    });
    stream->submit(std::move(hits));
    std::vector<Result> results;
    while ((results = stream->collect()).empty()) keep_going();
    streams.give_back(std::move(stream));
    return std::move(results.front());
  }

  /// Measurements have none until they are bound, and clusters bring their own.
  [[nodiscard]] SharedHits positions_of(const std::shared_ptr<const Hits>& hits, const EventResult& result) const {
    if (result.error() || hits->are_cells) return {{.are_cells = true}};
    return checks && !hits->local0.empty() ? binder->bind(hits) : SharedHits{hits->columns()};
  }

  [[nodiscard]] std::unique_ptr<ResultReview> make_review(ResultReview::Mode mode) const {
    return std::make_unique<ResultReview>(plan->detector(), plan->search(),
                                          checks ? mode : ResultReview::Mode::kUnchecked);
  }

  Stream open_stream(std::unique_ptr<ResultReview> last_step) const {
    return Stream(binder,
                  std::make_unique<worker::LocalReconstructor>(plan, worker_kind(devices.kind), devices.threads,
                                                               devices.event_budget),
                  std::move(last_step));
  }

  std::shared_ptr<const tracking::Plan> plan;
  std::shared_ptr<const HitBinder> binder;
  Devices devices;
  bool checks = true;
  std::unique_ptr<ResultReview> review;  ///< of the single events
  std::atomic<std::size_t> hits_for_other_threads = 0;
  ObjectPool<InlineCpu> cores;
  ObjectPool<Stream> streams;
};

Finder::Finder(const Settings& settings, Devices devices) : state_(std::make_shared<State>()) {
  if (devices.threads < 0 || devices.threads > kMostThreads) {
    throw SettingsError(
        fmt::format("threads is {}; it must be 1 to {}, or 0 for one on each core", devices.threads, kMostThreads));
  }
  if (!(devices.event_budget >= kLeastEventBudget && devices.event_budget <= kMostEventBudget)) {
    throw SettingsError(fmt::format("event_budget is {}; it must be {} to {} seconds", devices.event_budget,
                                    kLeastEventBudget, kMostEventBudget));
  }
  const StreamSettings resolved = resolve(load_settings(settings), settings.detector, settings.menu);
  state_->plan = std::make_shared<const tracking::Plan>(resolved.detector, resolved.search);
  state_->binder = std::make_shared<const HitBinder>(resolved.detector, load_mask(settings));
  state_->devices = devices;
  state_->checks = settings.check;
  state_->review = state_->make_review(ResultReview::Mode::kSingleCalls);
  if (devices.kind == Devices::Kind::kCuda) {
    std::ignore = try_find({});  // no GPU is an error of the settings
  } else if (devices.event_budget >= InlineCpu::kLongestAttempt.count()) {
    state_->hits_for_other_threads =
        devices.kind == Devices::Kind::kCpu && devices.threads == 1 ? kHitsWorthAThread : kHitsWorthSplitting;
  }
}

Result Finder::try_find(Hits hits, const std::function<void()>& keep_going) const {
  std::optional<Result> result;
  if (hits.size() < state_->hits_for_other_threads) result = state_->find_on_this_thread(hits);
  if (!result) result = state_->find_on_other_threads(std::move(hits), keep_going);
  EventResult reviewed(std::move(result->outcome));
  if (const auto contradiction = state_->review->apply(state_->positions_of(result->hits, reviewed), reviewed))
    throw SettingsError(*contradiction);
  return {std::move(result->hits), std::move(reviewed).take_outcome()};
}

Reconstruction Finder::find(Hits hits, const std::function<void()>& keep_going) const {
  Outcome outcome = try_find(std::move(hits), keep_going).outcome;
  if (const auto* error = std::get_if<EventError>(&outcome)) throw EventError(*error);
  return std::get<Reconstruction>(std::move(outcome));
}

Stream Finder::stream() const { return state_->open_stream(state_->make_review(ResultReview::Mode::kStream)); }

Hits Finder::read(const std::filesystem::path& path) const { return read_hits(path, wanted()); }

WantedColumns Finder::wanted() const { return state_->binder->wanted(); }

const Menu& Finder::menu() const { return state_->plan->search().menu; }

Hits read_event(const std::filesystem::path& path) { return read_hits(path); }

}  // namespace sagitta
