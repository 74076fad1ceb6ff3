#include <random>

#include "tests/service/fixture.hpp"

namespace sagitta::testing {
namespace {

using Commands = ServiceTest;

TEST_F(Commands, FeedEqualsFindForAnyWorkersThreadsAndOrderOfHits) {
  simulate(5, 2000);
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  for (const auto& [name, text] : tables_in(folder_ / "events")) {
    std::istringstream stream(text);
    Words lines{std::istream_iterator<std::string>(stream), {}};
    std::shuffle(lines.begin() + 1, lines.end(), random);
    std::ofstream file(folder_ / ("events/" + name));
    for (const std::string& line : lines) file << line << '\n';
  }
  for (const std::string threads : {"1", "2"}) {
    EXPECT_EQ(run(find("find" + threads) + Words{"--threads", threads}).status, 0);
    expect_as_find("find" + threads);
    for (const int workers : {1, 3}) {
      launch(workers, {"--threads", threads});
      const std::string out = threads + "x" + std::to_string(workers);
      Process feeder(feed(out) + Words{"--repeat", "3"});
      expect_success(feeder, out);
      EXPECT_TRUE(has(feeder.output(), "events/s, latency"));
      const auto now = status();
      EXPECT_EQ(now["events_done"], 15);
      ASSERT_EQ(now["workers"].size(), workers);
      EXPECT_EQ(now["workers"].back()["rank"], workers);
      EXPECT_EQ(now["workers"][0]["devices"].size(), std::stoul(threads));
      EXPECT_EQ(run(stop()).status, 0);
      EXPECT_EQ(service_->wait(), 0);
    }
  }
}

TEST_F(Commands, ServeWorksAloneAndUnderAPlainMpirun) {
  simulate(4, 100);
  // MPI_Finalize unloads the plug-ins whose memory it keeps, so a leak checker cannot tell whose it is.
  const Words mpirun{"env", "ASAN_OPTIONS=detect_leaks=0", "mpirun", "--allow-run-as-root", "--oversubscribe", "-np"};
  for (const Words& starter : {Words{}, mpirun + Words{"1"}, mpirun + Words{"3"}}) {
    start(starter + Words{kSagitta, "serve"});
    Process feeder(feed("fed") + Words{"--force"});
    expect_success(feeder, "fed");
    EXPECT_EQ(run(stop()).status, 0);
    EXPECT_EQ(service_->wait(), 0);
  }
}

TEST_F(Commands, FeedersAtOnceKeepTheirOwnSettings) {
  simulate(6, 300);
  launch(2);
  const Words stiff{"--min-pt", "3", "--field", "-3.8"};
  ASSERT_EQ(run(find("stiff") + stiff).status, 0);
  Process first(feed("first") + Words{"--repeat", "50"});
  Process second(feed("second") + stiff + Words{"--repeat", "50"});
  expect_success(first, "first");
  EXPECT_EQ(second.wait(), 0);
  EXPECT_TRUE(tables_in(folder_ / "second") == tables_in(folder_ / "stiff"));
  EXPECT_FALSE(tables_in(folder_ / "second") == tables_in(folder_ / "first"));
}

TEST_F(Commands, BrokenEventFailsAloneAndAnEmptyOneIsDone) {
  simulate(2, 50);
  folder_.write("events/bad-hits.csv", "hit_id,x,y,z\n1,1,2,3\n2,nan,2,3\n");
  folder_.write("events/empty-hits.csv", "hit_id,x,y,z\n");
  start({kSagitta, "serve"});
  for (const Words& command : {find("out"), feed("out")}) {
    const Finished finished = run(command + Words{"--force"});
    EXPECT_EQ(finished.status, 1);
    EXPECT_TRUE(has(finished.output, "bad-hits.csv:3: x is 'nan'"));
    EXPECT_EQ(text_of(folder_ / "out/empty-assignment.csv"), "hit_id,track_id\n");
    const auto summary = nlohmann::json::parse(text_of(folder_ / "out/summary.json"));
    EXPECT_EQ(summary["events_done"], 3);
    EXPECT_EQ(summary["format_version"], 1);
  }
}

TEST_F(Commands, WrongCallsExitWithTwoAndSayWhy) {
  simulate(1, 10);
  const std::string events = folder_ / "events";
  for (const auto& [words, part] : std::vector<std::pair<Words, std::string>>{
           {find("expected"), "--force"},
           {find("expected") + Words{"--resume", "--min-pt", "2"}, "these settings"},
           {find("new") + Words{"--min-tp", "2"}, "did you mean '--min-pt'"},
           {find("new") + Words{"--min-pt", "0"}, "--min-pt"},
           {{kSagitta, "find", events, "--out", folder_ / "new", "--detector", "tyo"}, "toy"},
           {{kSagitta, "find", folder_ / "nowhere", "--out", folder_ / "new", "--detector", "toy"}, "no such file"},
           {{"env", "CUDA_VISIBLE_DEVICES=", kSagitta, "find", events, "--out", folder_ / "new", "--detector", "toy",
             "--device", "cuda"},
            "no GPU"},
           {{"env", "CUDA_VISIBLE_DEVICES=", kSagitta, "launch", "--listen", endpoint_, "--device", "cuda"}, "no GPU"},
       }) {
    const Finished finished = run(words);
    EXPECT_EQ(finished.status, 2) << part;
    EXPECT_TRUE(has(finished.output, part));
  }
}

TEST_F(Commands, SaturatedEventIsMarkedOnTheTerminalAndInTheSummary) {
  ASSERT_EQ(run({kSagitta, "simulate", "--detector", "toy-2d", "--tracks", "2000", "--events", "1", "--out",
                 folder_ / "flat"})
                .status,
            0);
  EXPECT_TRUE(has(run({kSagitta, "find", folder_ / "flat", "--detector", "toy-2d", "--out", folder_ / "out"}).output,
                  "too dense to trust"));
  EXPECT_EQ(nlohmann::json::parse(text_of(folder_ / "out/summary.json"))["events_saturated"].size(), 1);
}

TEST_F(Commands, StreamMayKeepOnlyAcceptedEventsOrDecisionsAndLinesAreCounted) {
  ASSERT_EQ(run({kSagitta, "simulate", "--out", folder_ / "events", "--events", "5", "--tracks", "100"}).status, 0);
  ASSERT_EQ(
      run({kSagitta, "simulate", "--out", folder_ / "events", "--events", "2", "--displaced-jets", "3", "--force"})
          .status,
      0);
  const std::string menu =
      folder_.write("menu.toml", "[[line]]\nname = 'decay'\nobject = 'displaced_vertex'\nmin_tracks = 4\n");
  launch(2);
  for (const auto& [keep, files] : {std::pair("all", 20), {"accepted", 11}, {"decisions", 5}}) {
    const Words settings{"--displaced", "--menu", menu, "--keep", keep, "--force"};
    ASSERT_EQ(run(find("expected") + settings).status, 0);
    Process feeder(feed("fed") + settings);
    expect_success(feeder, "fed");
    EXPECT_EQ(tables_in(folder_ / "fed").size(), files);
    EXPECT_EQ(text_of(folder_ / "fed/event000000001-trigger.csv"), "line,fired\ndecay,1\n");
    EXPECT_EQ(nlohmann::json::parse(text_of(folder_ / "fed/summary.json"))["lines_fired"]["decay"], 2);
  }
  EXPECT_EQ(status()["lines_fired"]["decay"], 6);
}

class Efficiency : public ServiceTest {
 protected:
  double of(const std::string& events, const Words& settings, const Words& cuts = {}) {
    const Finished found = run(Words{kSagitta, "find", events, "--out", folder_ / "out", "--force"} + settings);
    EXPECT_EQ(found.status, 0) << found.output;
    return nlohmann::json::parse(run(Words{kSagitta, "score", events, folder_ / "out", "--json"} + cuts).output)
        .at("efficiency");
  }
  /// Returns their folder.
  std::string simulated(const std::string& detector, const Words& options) {
    std::string events = folder_ / "simulated";
    EXPECT_EQ(run(Words{kSagitta, "simulate", "--detector", detector, "--out", events, "--force"} + options).status, 0);
    return events;
  }
  Words inferred(const std::string& events, const std::string& tesla) {
    return {"--detector",
            folder_.write("inferred.toml", run({kSagitta, "detector", "infer", events, "--field", tesla}).output)};
  }
};

TEST_F(Efficiency, InferredDetectorFindsSimulatedTracks) {
  for (const std::string name : {"toy", "toy-2d", "trackml"}) {
    const std::string events = folder_ / name;
    const std::string tesla = name == "trackml" ? "2" : "3.8";
    ASSERT_EQ(run({kSagitta, "simulate", "--detector", name, "--field", tesla, "--max-eta",
                   name == "trackml" ? "3.5" : "1.5", "--tracks", "400", "--out", events})
                  .status,
              0);
    EXPECT_GE(of(events, inferred(events, tesla)), 0.98) << name;
  }
}

TEST_F(Efficiency, InferredHalfPlanesFindTracksOfThreeHits) {
  const std::string events = folder_ / "planes";
  ASSERT_EQ(run({kSagitta, "simulate", "--detector", "half-planes", "--tracks", "400", "--collisions", "7", "--min-pt",
                 "0.15", "--hit-efficiency", "0.99", "--noise", "0.02", "--out", events})
                .status,
            0);
  EXPECT_GE(of(events, inferred(events, "0"), {"--min-pt", "0", "--max-eta", "9", "--min-layers", "3"}), 0.98);
}

Words soft_track_options() { return {"--events", "5", "--tracks", "600", "--collisions", "5", "--min-pt", "0.15"}; }

TEST_F(Efficiency, InferredHalfPlanesMayBeCloseTogether) {
  std::string text = "[field]\ntesla = 0\n";
  for (const char* side : {"z = [-120, -60, -30, 0, 30, 60, 90, 150, 240, 450]\ny = [-3, 35]",
                           "z = [-116, -56, -26, 4, 34, 64, 94, 154, 244, 454]\ny = [-35, 3]"}) {
    text += std::string("[[plane]]\n") + side +
            "\nx = [-35, 35]\nr = [7, 60]\nresolution = { x = 0.009, y = 0.009 }\nmaterial = 0.01\n";
  }
  const std::string events = simulated(folder_.write("true.toml", text), soft_track_options());
  EXPECT_GE(of(events, inferred(events, "0"), {"--min-pt", "0", "--max-eta", "9", "--min-layers", "3"}), 0.98);
}

TEST_F(Efficiency, FourInferredBarrelsFindSoftTracksInOtherEvents) {
  const std::string detector = folder_.write("true.toml", R"([field]
tesla = 0.5
[[barrel]]
radius = [29, 68, 109, 160]
z = [-750, 750]
resolution = { rphi = 0.005, z = 0.005 }
material = 0.005)");
  const Words settings = inferred(simulated(detector, soft_track_options()), "0.5") + Words{"--min-pt", "0.15"};
  EXPECT_GE(of(simulated(detector, soft_track_options() + Words{"--seed", "2"}), settings,
               {"--min-pt", "0.15", "--min-layers", "4"}),
            0.97);
}

TEST_F(Efficiency, FixedTargetsAreNotTakenForColliders) {
  const std::string pixels = folder_.write("pixels.toml", R"([field]
tesla = 1
[target]
[[plane]]
z = [100, 200, 300, 400, 500, 600, 700]
r = [2, 300]
resolution = { x = 0.01, y = 0.01 }
material = 0.003)");
  for (const std::string& detector : {std::string("fixed-target"), pixels}) {
    const std::string events = simulated(detector, {"--events", "3", "--tracks", "200", "--collisions", "1"});
    const Finished finished = run({kSagitta, "detector", "infer", events, "--field", "1"});
    EXPECT_EQ(finished.status, 2) << detector;
    EXPECT_TRUE(has(finished.output, "behind a target"));
  }
}

TEST_F(Efficiency, PublicSamplesAreFoundWithBuiltInAndInferredDetectors) {
  const char* folder = secure_getenv("SAGITTA_DATA");
  if (folder == nullptr) GTEST_SKIP() << "SAGITTA_DATA does not name a folder of public samples";
  const std::string data = folder;
  EXPECT_GE(of(data + "/acts-muons", {"--detector", "trackml", "--field", "2"}), 0.99);
  for (const auto& [sample, detector, tesla, cuts] :
       {std::tuple("/trackml-full", "trackml", "2", Words{"--min-layers", "4"}),
        {"/odd-ttbar", "odd", "3", {"--max-eta", "3"}}}) {
    const double built_in = of(data + sample, {"--detector", detector}, cuts);
    EXPECT_GE(built_in, 0.975) << sample;
    EXPECT_GE(of(data + sample, inferred(data + sample, tesla), cuts), built_in - 0.02) << sample;
  }
}

}  // namespace
}  // namespace sagitta::testing
