// What `find` and `feed` keep, replace and leave alone in a folder, and what `score` and `display` take from it.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "tests/service/fixture.hpp"

namespace sagitta::testing {
namespace {

namespace fs = std::filesystem;

class Results : public ServiceTest {
 protected:
  void SetUp() override {
    simulate(4, 40);
    fs::copy(folder_ / "expected", folder_ / "out");
  }

  [[nodiscard]] std::string file(const std::string& folder, int event, const std::string& table) const {
    return folder_ / (folder + "/event00000000" + std::to_string(event) + "-" + table + ".csv");
  }
  [[nodiscard]] nlohmann::json summary(const std::string& out = "out") const {
    return nlohmann::json::parse(text_of(folder_ / (out + "/summary.json")));
  }
  [[nodiscard]] Finished again(const Words& more) const { return run(find("out") + more); }
  [[nodiscard]] Finished force_one(int event, const Words& more = {}) const {
    Words words = find("out") + Words{"--force"} + more;
    words[2] = file("events", event, "hits");
    return run(words);
  }
  [[nodiscard]] Finished score() const { return run({kSagitta, "score", folder_ / "events", folder_ / "out"}); }
  [[nodiscard]] Finished display(int event) const {
    return run({kSagitta, "display", folder_ / "events", folder_ / "out", "--event", std::to_string(event), "--out",
                folder_ / "page.html", "--force"});
  }

  void expect_resume_keeps(int events) const {
    const Finished resumed = again({"--resume"});
    EXPECT_EQ(resumed.status, 0) << resumed.output;
    expect_as_find("out");
    EXPECT_EQ(summary()["events_done_before"], events);
    for (const char* key : {"complete", "events_done", "events_failed", "tracks", "lines_fired", "events_accepted"})
      EXPECT_EQ(summary()[key], summary("expected")[key]) << key;
  }

  static void expect_error(const Finished& finished, int status, const std::string& part) {
    EXPECT_EQ(finished.status, status) << finished.output;
    EXPECT_TRUE(has(finished.output, part));
  }

  /// Changes a digit and nothing else, not even the file's time.
  static void edit(const std::string& path) {
    const auto time = fs::last_write_time(path);
    std::string text = text_of(path);
    char& digit = text[text.find('.') + 1];
    digit = digit == '1' ? '2' : '1';
    std::ofstream(path) << text;
    fs::last_write_time(path, time);
  }

  /// As version 0.1.0 wrote a folder.
  void make_released() const {
    fs::remove(folder_ / "out/.sagitta-records");
    folder_.write("out/summary.json", R"({"format_version": 1, "program_version": "0.1.0", "detector": "toy",
      "min_pt": 1.0, "displaced": false, "settings_fingerprint": "0123456789abcdef", "events": 4, "events_done": 4})");
  }

  /// A run on the four events, and on a fifth that is a pipe without an end.
  std::unique_ptr<Process> blocked_run() {
    EXPECT_EQ(mkfifo(file("events", 9, "hits").c_str(), S_IRUSR | S_IWUSR), 0);
    auto process = std::make_unique<Process>(find("new"));
    EXPECT_TRUE(
        eventually([&] { return fs::exists(folder_ / "new/summary.json") && summary("new")["events_done"] == 4; }));
    return process;
  }
};

TEST_F(Results, ResumeKeepsResultsOfTheSameHitsHoweverTheyAreWritten) {
  std::ofstream(file("events", 1, "hits"), std::ios::app) << "\n\n";
  ASSERT_EQ(run({"gzip", file("events", 2, "hits")}).status, 0);
  expect_resume_keeps(4);
}

TEST_F(Results, ResultOfOtherHitsIsNotUsedOrKept) {
  edit(file("events", 1, "hits"));
  expect_error(score(), 1, "other hits");
  expect_error(display(1), 1, "other hits");
  EXPECT_EQ(display(0).status, 0);
  ASSERT_EQ(run(find("expected") + Words{"--force"}).status, 0);
  expect_resume_keeps(3);
  EXPECT_EQ(score().status, 0);
}

TEST_F(Results, ResultThatIsNotWholeIsNotUsedOrKept) {
  fs::remove(file("out", 0, "vertices"));
  fs::resize_file(file("out", 1, "assignment"), 5);
  edit(file("out", 2, "tracks"));
  fs::copy_file(file("out", 0, "tracks"), file("out", 3, "tracks"), fs::copy_options::overwrite_existing);
  for (int event = 0; event < 4; ++event) expect_error(display(event), 1, "not whole");
  expect_resume_keeps(0);
}

TEST_F(Results, CompressedResultsAreScored) {
  ASSERT_EQ(run({"gzip", file("out", 0, "assignment"), file("out", 0, "tracks")}).status, 0);
  EXPECT_EQ(score().status, 0);
}

TEST_F(Results, CutRecordAndGarbledSummaryCostOneEvent) {
  fs::resize_file(folder_ / "out/.sagitta-records", fs::file_size(folder_ / "out/.sagitta-records") - 20);
  fs::resize_file(folder_ / "out/summary.json", 20);
  expect_resume_keeps(3);
}

TEST_F(Results, ResumeTellsSettingsByTheContentOfTheirFiles) {
  const auto menu = [&](const std::string& pt) {
    return Words{"--menu", folder_.write("menu.toml", "[[line]]\nname = 'a'\nobject = 'track'\nmin_pt = " + pt + "\n")};
  };
  ASSERT_EQ(again(menu("2") + Words{"--force"}).status, 0);
  EXPECT_EQ(again(menu("2") + Words{"--resume"}).status, 0);
  expect_error(again(menu("3") + Words{"--resume"}), 2, "these settings");
  expect_error(again(menu("2") + Words{"--resume", "--keep", "decisions"}), 2, "these settings");
}

TEST_F(Results, ResumeReplacesResultsOfAnotherVersion) {
  std::istringstream lines(text_of(folder_ / "out/.sagitta-records"));
  std::ofstream records(folder_ / "out/.sagitta-records");
  for (std::string line; std::getline(lines, line);) {
    auto fields = nlohmann::json::parse(line);
    fields["program"] = 1;
    records << fields << std::endl;  // NOLINT(performance-avoid-endl)
  }
  expect_resume_keeps(0);
}

TEST_F(Results, ResumeAddsSubmissionsAndForceRemovesWhatItDoesNotWrite) {
  ASSERT_EQ(again({"--resume", "--submission"}).status, 0);
  EXPECT_EQ(tables_in(folder_ / "out").size(), 20);
  expect_error(again({"--resume"}), 0, "4 of them before");
  EXPECT_EQ(tables_in(folder_ / "out").size(), 20);
  expect_error(force_one(0), 0, "3 of other settings");
  expect_resume_keeps(1);
  ASSERT_EQ(again({"--force", "--keep", "decisions"}).status, 0);
  EXPECT_EQ(tables_in(folder_ / "out").size(), 4);
}

TEST_F(Results, FolderOfTwoSettingsDoesNotPassForUniform) {
  expect_error(force_one(2, {"--min-pt", "2"}), 0, "1 event done, 3 of other settings");
  EXPECT_EQ(summary()["complete"], false);
  EXPECT_EQ(summary()["events_of_other_settings"], 3);
  expect_error(score(), 1, "other settings");
  expect_error(display(0), 0, "not from the latest run");
  expect_resume_keeps(3);
}

TEST_F(Results, FailedEventStaysInTheSummaryAndItsOldResultIsSetAside) {
  const std::string hits = text_of(file("events", 1, "hits"));
  std::ofstream(file("events", 1, "hits"), std::ios::app) << "broken\n";
  expect_error(again({"--resume"}), 1, ".sagitta-earlier");
  EXPECT_FALSE(fs::exists(file("out", 1, "tracks")));
  EXPECT_EQ(text_of(file("out/.sagitta-earlier", 1, "tracks")), text_of(file("expected", 1, "tracks")));
  expect_error(force_one(3), 0, "3 events done, 2 of them before, 1 failed");
  EXPECT_TRUE(summary()["events_failed"].contains("event000000001"));
  std::ofstream(file("events", 1, "hits")) << hits;
  expect_error(score(), 1, "event000000001 failed");
  expect_resume_keeps(3);
}

TEST_F(Results, RunWithoutAnySuccessLeavesTheResults) {
  Words wrong = find("out") + Words{"--force"};
  std::ranges::replace(wrong, std::string("toy"), std::string("half-planes"));
  expect_error(run(wrong), 1, "4 failed");
  expect_error(display(0), 1, "failed");
  expect_error(run(feed("out") + Words{"--force", "--min-pt", "2", "--timeout", "0.1"}), 1, "no service");
  expect_as_find("out");
  expect_resume_keeps(4);
  EXPECT_EQ(score().status, 0);
}

TEST_F(Results, SaturatedEventStaysMarked) {
  ASSERT_EQ(run({kSagitta, "simulate", "--detector", "toy-2d", "--tracks", "1700", "--events", "1", "--out",
                 folder_ / "flat"})
                .status,
            0);
  const Words words{kSagitta, "find", folder_ / "flat", "--detector", "toy-2d", "--out", folder_ / "new", "--resume"};
  for (const int kept : {0, 1}) {
    expect_error(run(words), 0, "1 saturated");
    EXPECT_EQ(summary("new")["events_done_before"], kept);
    EXPECT_EQ(summary("new")["events_saturated"], nlohmann::json::array({"event000000000"}));
  }
}

TEST_F(Results, EventWhoseNameIsNotUnicodeIsKept) {
  fs::copy_file(file("events", 0, "hits"), folder_ / "events/caf\xE9 \"1\"\n-hits.csv");
  ASSERT_EQ(run(find("expected") + Words{"--force"}).status, 0);
  expect_resume_keeps(4);
  expect_resume_keeps(5);
}

TEST_F(Results, ReleasedFolderOpensButIsNotTrusted) {
  make_released();
  expect_error(score(), 0, "no record");
  expect_error(display(0), 0, "no record");
  expect_error(again({}), 2, "holds results");
  expect_error(again({"--resume", "--min-pt", "2"}), 2, "these settings");
  expect_error(force_one(0), 0, "1 event done, 3 without a record");
  std::ofstream(file("out", 1, "tracks")) << "tra";
  expect_resume_keeps(1);
}

TEST_F(Results, ReleasedFolderLosesNoSubmission) {
  ASSERT_EQ(again({"--force", "--submission"}).status, 0);
  const auto before = tables_in(folder_ / "out");
  make_released();
  std::ofstream(file("out", 1, "assignment")) << "hit_id,track_id\n1,1\n";
  expect_error(display(1), 1, "not whole");
  const std::string mine = "event_id,hit_id,track_id\n2,1,7\n";
  std::ofstream(file("out", 2, "submission")) << mine;
  EXPECT_EQ(again({"--resume"}).status, 0);
  EXPECT_TRUE(tables_in(folder_ / "out") == before);
  EXPECT_EQ(text_of(file("out/.sagitta-earlier", 2, "submission")), mine);
}

TEST_F(Results, UsersFilesBesideResultsAreLeftAlone) {
  const Words names{"my-tracks.csv",
                    "event000000000-submission.csv",
                    "event000000000-tracks.csv.bak",
                    ".notes",
                    "a.sagitta-draft",
                    ".a.1.sagitta-draft"};
  for (const std::string& name : names) folder_.write("events/" + name, "mine");
  const std::string draft = folder_.write("events/.event000000001-tracks.csv.1.sagitta-draft", "");
  const std::string hits = text_of(file("events", 0, "hits"));
  for (const Words& more : {Words{}, {"--resume"}, {"--force", "--keep", "decisions"}})
    EXPECT_EQ(run(find("events") + more).status, 0);
  for (const std::string& name : names) EXPECT_EQ(text_of(folder_ / ("events/" + name)), "mine") << name;
  EXPECT_EQ(text_of(file("events", 0, "hits")), hits);
  EXPECT_FALSE(fs::exists(draft));
}

TEST_F(Results, UsersFileOrLinkInAResultsPlaceRefusesTheRun) {
  for (const std::string name : {"new/summary.json", "new/event000000002-vertices.csv"}) {
    const std::string path = folder_.write(name, "{\"mine\": 1}");
    expect_error(run(find("new") + Words{"--force"}), 2, name);
    EXPECT_EQ(text_of(path), "{\"mine\": 1}");
    fs::remove(path);
    fs::create_symlink(file("expected", 2, "vertices"), path);
    expect_error(run(find("new") + Words{"--force"}), 2, name);
    fs::remove(path);
    EXPECT_TRUE(fs::is_empty(folder_ / "new"));
  }
}

TEST_F(Results, FolderIsLockedUntilItsRunIsKilled) {
  const auto first = blocked_run();
  expect_error(run(feed("new") + Words{"--force"}), 2, "another run");
  expect_error(run({kSagitta, "simulate", "--out", folder_ / "new"}), 2, "another run");
  first->signal(SIGKILL);
  first->wait();
  EXPECT_EQ(summary("new")["complete"], false);
  fs::remove(file("events", 9, "hits"));
  expect_error(run(find("new") + Words{"--resume"}), 0, "4 events done, 4 of them before");
}

TEST_F(Results, SignalsEndARunThatWaitsForAPipe) {
  for (const int signal : {SIGTERM, SIGINT}) {
    const auto process = blocked_run();
    process->signal(signal);
    EXPECT_GT(process->wait(std::chrono::seconds(10)), 0);
    EXPECT_EQ(summary("new")["events_missing"], 1);
    expect_as_find("new");
    fs::remove(file("events", 9, "hits"));
    fs::remove_all(folder_ / "new");
  }
}

TEST_F(Results, SigtermEndsAFeedWithoutAService) {
  Process feeder(feed("new") + Words{"--timeout", "100"});
  ASSERT_TRUE(eventually([&] { return fs::exists(folder_ / "new/summary.json"); }));
  feeder.signal(SIGTERM);
  EXPECT_GT(feeder.wait(std::chrono::seconds(10)), 0);
  EXPECT_EQ(summary("new")["events_missing"], 4);
}

TEST_F(Results, SigtermEndsARunThatWaitsForItsFieldMap) {
  const std::string map = folder_ / "map.csv";
  ASSERT_EQ(mkfifo(map.c_str(), S_IRUSR | S_IWUSR), 0);
  Process process(Words{"sh", "-c", "trap '' TERM; exec \"$@\"", "sh"} + find("new") + Words{"--field", map});
  int writer = -1;
  ASSERT_TRUE(eventually([&] { return (writer = open(map.c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC)) >= 0; }));
  process.signal(SIGTERM);
  EXPECT_EQ(process.wait(std::chrono::seconds(10)), 128 + SIGTERM);
  close(writer);
  EXPECT_FALSE(fs::exists(folder_ / "new"));
}

TEST_F(Results, FindGivesAnEventItsBudgetAndGoesOn) {
  ASSERT_EQ(run({kSagitta, "simulate", "--tracks", "50000", "--noise", "1", "--events", "1", "--out", folder_ / "huge"})
                .status,
            0);
  fs::rename(file("huge", 0, "hits"), file("events", 1, "hits"));
  const Finished finished = run(find("new") + Words{"--min-pt", "0.05", "--threads", "1", "--event-budget", "0.5"});
  expect_error(finished, 1, "event000000001-hits.csv: the event passed its time budget");
  EXPECT_TRUE(has(finished.output, "3 events done, 1 failed"));
}

TEST_F(Results, SimulateLosesAndShadowsNoFile) {
  const Words words{kSagitta, "simulate", "--events", "2", "--tracks", "5", "--out", folder_ / "new"};
  const std::string truth = folder_.write("new/event000000001-truth.csv", "mine");
  expect_error(run(words), 2, "--force");
  EXPECT_EQ(text_of(truth), "mine");
  fs::rename(truth, file("new", 1, "spacepoint"));
  expect_error(run(words + Words{"--force"}), 2, "in place of");
  fs::rename(file("new", 1, "spacepoint"), file("new", 2, "hits"));
  expect_error(run(words), 0, "1 events that are not of this run");
}

}  // namespace
}  // namespace sagitta::testing
