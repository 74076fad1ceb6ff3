#include <gtest/gtest.h>

#include "library/event_loop.hpp"
#include "tests/support/samples.hpp"

namespace sagitta::testing {
namespace {

/// Has room for three events, and answers them newest first. A result's `hits_outside` is its event's size.
class ReversingReconstructor : public Reconstructor {
 public:
  [[nodiscard]] bool has_room() const override { return waiting_.size() < 3; }
  void submit(std::uint64_t id, SharedHits hits) override {
    Reconstruction found{.tracks = {Track{}}, .hits_outside = static_cast<int>(hits.size())};
    waiting_.insert(waiting_.begin(),
                    {id, ++submitted == failing ? EventResult(EventError("failed")) : EventResult(found)});
  }
  std::vector<Answer> collect(std::chrono::milliseconds /*timeout*/) override { return std::exchange(waiting_, {}); }
  void wake() override {}

  int submitted = 0;
  int failing = 0;

 private:
  std::vector<Answer> waiting_;
};

/// Each letter of `script` is an event: '!' cannot be read, and '=' has a result already.
class ScriptedEnds : public EventSource, public ResultSink {
 public:
  std::optional<InputEvent> next() override {
    if (is_exhausted()) return std::nullopt;
    const char letter = script[position_++];
    const std::span column(values_.data(), position_);
    InputEvent event{.hits = {{column, column}}, .name = {letter}, .has_result = letter == '='};
    if (letter == '!') event.error = EventError("unreadable");
    return event;
  }
  [[nodiscard]] bool is_exhausted() const override { return position_ == script.size(); }

  [[nodiscard]] bool has_room() const override { return is_open; }
  bool wants(const InputEvent& event) override { return !event.has_result; }
  void take(InputEvent event, EventResult result) override {
    taken += result.error() ? "!" : event.name;
    tracks += result.columns().track_count;
    EXPECT_TRUE(result.error() || result.columns().hits_outside == std::ssize(event.hits.x));
  }

  std::string script, taken;
  std::size_t tracks = 0;
  bool is_open = true;

 private:
  std::size_t position_ = 0;
  std::array<float, 16> values_{};
};

class Loop : public ::testing::Test {
 protected:
  std::string run(const std::string& script, const EventLoop::Config& config, Keep keep = Keep::kAll) {
    ends_.script = script;
    ResultReview review({}, {.keep = keep}, ResultReview::Mode::kUnchecked);
    EventLoop loop(devices_, review, ends_, config);
    for (int turn = 0; turn < 100 && (loop.pull(ends_) || !loop.is_idle()); ++turn) loop.collect({});
    return ends_.taken;
  }

  ReversingReconstructor devices_;
  ScriptedEnds ends_;
};

TEST_F(Loop, HandsResultsOnAsTheyComeWithinTheReconstructorsRoom) { EXPECT_EQ(run("abcde", {}), "cbaed"); }

TEST_F(Loop, KeepsTheOrderIfAskedAndAnUnreadableEventItsPlace) {
  EXPECT_EQ(run("a!bcd", {.keeps_order = true}), "a!bcd");
}

TEST_F(Loop, SkipsWhatTheSinkDoesNotWant) {
  EXPECT_EQ(run("=a=", {}), "a");
  EXPECT_EQ(devices_.submitted, 1);
}

TEST_F(Loop, ReturnsFromALongRunOfSkippedEventsAndGoesOn) {
  ends_.script = std::string(1000, '=');
  ResultReview review({}, {}, ResultReview::Mode::kUnchecked);
  EventLoop loop(devices_, review, ends_, {});
  EXPECT_TRUE(loop.pull(ends_));
  EXPECT_EQ(run(std::string(1000, '=') + "a", {}), "a");
}

TEST_F(Loop, RepeatsGiveOneResultWhichIsAnErrorIfAnyIs) {
  devices_.failing = 6;
  EXPECT_EQ(run("abc", {.repeat = 4, .keeps_order = true}), "a!c");
  EXPECT_EQ(devices_.submitted, 12);
}

TEST_F(Loop, StartsNothingWhileTheSinkIsFull) {
  ends_.is_open = false;
  EXPECT_EQ(run("ab", {}), "");
  EXPECT_EQ(devices_.submitted, 0);
}

TEST_F(Loop, DropsTheTracksThatAreNotKept) {
  EXPECT_EQ(run("a", {}, Keep::kDecisions), "a");
  EXPECT_EQ(ends_.tracks, 0);
}

}  // namespace
}  // namespace sagitta::testing
