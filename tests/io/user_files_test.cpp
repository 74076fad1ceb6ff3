// Hits and truth as other programs write them.
#include <fmt/format.h>

#include "display/scene.hpp"
#include "io/csv/hits_file.hpp"
#include "io/result_rows.hpp"
#include "tests/io/parse_hits.hpp"
#include "tests/support/files.hpp"
#include "tests/support/samples.hpp"
#include "tracking/backends/cpu/cpu_device.hpp"
#include "validation/truth_files.hpp"

namespace sagitta::testing {
namespace {

std::string id_read_from(const std::string& id) {
  const Hits hits = parse("hit_id,x,y,z\n" + id + ",1,2,3\n");
  return hits.id_text(hits.id.at(0));
}

std::string file_taken_from(const ScratchFolder& folder) {
  const std::filesystem::path input = folder / "";
  return list_events({&input, 1}).at(0).path.filename();
}

std::string measurements_header() {
  return "measurement_id,geometry_id,local_key,local0,local1,var_local0,var_local1,global_x,global_y,global_z\n";
}
std::string two_measurements() {
  return measurements_header() + "0,5,\x06,0.1,0.2,0.01,4e-05,30,1,2\n1,6,F,0.3,0.4,0.01,0.02,70,3,4\n";
}

TEST(Ids, ComeOutAsTheyWentIn) {
  for (const char* id :
       {"0", "-1", "-9223372036854775808", "9007199254740993", "9223372036854775808", "18446744073709551615"})
    EXPECT_EQ(id_read_from(id), id);
}

TEST(Ids, MayBeWrittenAsFloatingPointNumbers) {
  for (const char* id : {"12.0", "12.", "12.000", "+12", "1.2e1", "1.200E+01", "1.200000000000000000e+01", "120e-1"})
    EXPECT_EQ(id_read_from(id), "12") << id;
  EXPECT_EQ(id_read_from("-3.0e+00"), "-3");
  EXPECT_EQ(id_read_from("1e+05"), "100000");
  EXPECT_EQ(id_read_from("1.2e+07"), "12000000");
  EXPECT_EQ(id_read_from("0.000e+00"), "0");
  EXPECT_EQ(id_read_from("9.223372036854775809e+18"), "9223372036854775809");
  EXPECT_EQ(parse("hit_id;x;y;z\n1,20E+01;1,5;2;3\n").id.at(0), 12);
  EXPECT_EQ(parse("# hit_id x y z\n12.000 1.500 2.000 3.000\n").id.at(0), 12);
}

TEST(Ids, ThatNameNoSingleIntegerAreRefused) {
  for (const char* id :
       {"1.5", "1.25e1", "1e-1", "1.234e+04", "1.2e+17", "9007199254740992.0", "9.007199254740992000e+15",
        "18446744073709551616", "-9223372036854775809", "\"1,000\"", "1e", "nan", "0x10", ""}) {
    EXPECT_TRUE(has(error_in(fmt::format("hit_id,x,y,z\n{},1,2,3\n", id)), "f.csv:2: hit_id is")) << id;
  }
  EXPECT_TRUE(has(error_in("hit_id;x;y;z\n1.000;1,5;2;3\n"), "whole number"));
  EXPECT_TRUE(has(error_in("hit_id,x,y,z\n-1,1,2,3\n18446744073709551615,4,5,6\n"), "some hit ids are negative"));
}

TEST(Ids, OnBothSidesOfTheSignBitKeepTheirOrderInAResult) {
  const Hits hits = parse("hit_id,x,y,z\n9223372036854775808,2,0,0\n9223372036854775807,1,0,0\n");
  EXPECT_EQ(hits.x, (std::vector<float>{1, 2}));
  std::vector<std::uint64_t> ids;
  UnsignedAssignmentRow::for_each(hits.ids(), Reconstruction{.tracks = {{.hit_count = 2}}, .track_hits = {0, 1}},
                                  [&](const auto& row) { ids.push_back(row.hit_id); });
  EXPECT_EQ(ids, (std::vector<std::uint64_t>{9223372036854775807U, 9223372036854775808U}));
}

TEST(Comments, ASpreadsheetsErrorIsABrokenRowInAnyLanguage) {
  for (const char* error : {"#N/A", "#REF!", "#DIV/0!", "#NAME?", "#NV", "#WERT!", "#¡VALOR!", "#Н/Д", "#YOK", "#####",
                            "#GETTING_DATA", "#Error", "#N/A Invalid Field"}) {
    EXPECT_TRUE(has(error_in(fmt::format("hit_id;x;y;z\n1;1;2;3\n{};4;5;6\n", error)),
                    "f.csv:3: the row starts with the spreadsheet"))
        << error;
  }
  EXPECT_TRUE(has(error_in("x,y,z\n#N/A\n"), "spreadsheet"));
  EXPECT_TRUE(has(error_in("# x y z\n#NV #NV #NV\n1 2 3\n"), "spreadsheet"));
}

TEST(Comments, AreStillLeftOut) {
  for (const char* comment : {"#", "# N/A means not read", "#layer 2", "#TODO", "########", "#7,4,5,6", "#-7,4,5,6",
                              "#none,mm,mm,mm", "#NOTE,,,", "#see a/b", "# event 7 was noisy"}) {
    EXPECT_EQ(parse(fmt::format("hit_id,x,y,z\n1,1,2,3\n{}\n2,4,5,6\n", comment)).size(), 2) << comment;
  }
}

TEST(Comments, NameTheColumnsUnlessAHeaderFollows) {
  for (const char* text :
       {"# z,y,x\n3,2,1\n", "# z,y,x\n3.0e+00 2.0e+00 1.0e+00\n", "# hits in x y and z\nz,y,x\n3,2,1\n"})
    EXPECT_EQ(parse(text).x, std::vector<float>{1}) << text;
  EXPECT_EQ(parse("# x,y,z\n").size(), 0);
}

TEST(SeveralEvents, AreToldByAColumnAHeaderOrATitle) {
  for (const char* name :
       {"event_id", "event_nr", "eventID", "Event", "EVENT ID", "evtNum", "iEvent", "event.index", "run"}) {
    EXPECT_TRUE(
        has(error_in(fmt::format("x,y,z,{}\n1,2,3,7\n4,5,6,8\n", name)), "from '7' to '8'; a file holds one event"));
    EXPECT_EQ(parse(fmt::format("x,y,z,{}\n1,2,3,7\n4,5,6,7\n", name)).size(), 2);
  }
  EXPECT_TRUE(has(error_in("entry,subentry,x,y,z\n0,0,1,2,3\n1,0,4,5,6\n"), "entry changes"));
  EXPECT_EQ(parse("entry,event_time,x,y,z\n0,0,1,2,3\n1,1,4,5,6\n").size(), 2);
  for (const char* between : {"x,y,z", "\xEF\xBB\xBFx,y,z", "# x,y,z", "Z,Y,X", "# Event 2"})
    EXPECT_TRUE(has(error_in(fmt::format("x,y,z\n1,2,3\n{}\n4,5,6\n", between)), "one event")) << between;
  EXPECT_TRUE(has(error_in("# x,y,z\n1 2 3\n# x,y,z\n4 5 6\n"), "f.csv:3: the header comes again"));
}

TEST(SeveralEvents, AreToldFromSharedStripsByIdsThatStartAgain) {
  const auto points = [](int first, int last, int x) {
    std::string rows;
    for (int id = first; id <= last; ++id) rows += fmt::format("{},{},{},0\n", id, x, id);
    return rows;
  };
  const std::string event = "measurement_id,x,y,z\n" + points(0, 30, 500);
  EXPECT_TRUE(has(error_in(event + points(0, 9, 510)), "f.csv:33: measurement_id 0 is on line 2"));
  EXPECT_TRUE(has(error_in(event + points(20, 40, -500)), "one event"));
  EXPECT_EQ(parse(event + points(30, 30, 510) + points(12, 15, 510)).size(), 36);
  EXPECT_TRUE(has(error_in(two_measurements() + "0,5,F,0,0,1,1,31,1,2\n"), "one event"));
}

TEST(MissingZ, IsCalledThatUnlessTheDetectorIsFlat) {
  const auto error_with = [](const char* detector, const char* text) {
    const Hits hits = parse(text);
    return message_of<EventError>(
        [&] { cpu::CpuDevice().reconstruct(plan_for(detector_named(detector)), hits.columns()); });
  };
  EXPECT_TRUE(has(error_with("toy", "x,y,height\n100,0,5\n"), "the column z is missing"));
  EXPECT_TRUE(has(error_with("toy", "tx,ty\n100,0\n"), "the column z is missing"));
  EXPECT_EQ(error_with("toy", "x,y,z\n100,0,0\n"), "");
  EXPECT_EQ(error_with("toy-2d", "x,y\n100,0\n"), "");
}

TEST(Measurements, GiveTheirIdsAndGlobalPositions) {
  const Hits hits = parse(two_measurements());
  EXPECT_EQ(hits.id, (std::vector<std::int64_t>{0, 1}));
  EXPECT_EQ(hits.x, (std::vector<float>{30, 70}));
  EXPECT_EQ(hits.z, (std::vector<float>{2, 4}));
}

TEST(Measurements, OfOneCoordinateAreHitsAtTheMiddleOfTheirStrips) {
  EXPECT_EQ(parse(two_measurements() + "2,7,\x02,0.5,0,0.01,0,800,0.5,0\n").x, (std::vector<float>{30, 70, 800}));
}

TEST(Measurements, ComeBeforeSimulatedHitsIfTheyHavePositions) {
  const ScratchFolder folder;
  folder.write("e-measurements.csv", two_measurements());
  EXPECT_EQ(file_taken_from(folder), "e-measurements.csv");
  folder.write("e-hits.csv", "tx,ty,tz\n");
  EXPECT_EQ(file_taken_from(folder), "e-measurements.csv");
  for (const std::string& text :
       {std::string("measurement_id,geometry_id,local0,local1\n0,5,1,2\n"),
        measurements_header() + "0,5,F,1,2,1,1,nan,nan,nan\n", measurements_header() + "0,5,F,1,2,1,1,0,0,0\n"}) {
    folder.write("e-measurements.csv", text);
    EXPECT_EQ(file_taken_from(folder), "e-hits.csv");
    EXPECT_TRUE(has(error_in(text), "no global_x,global_y,global_z"));
  }
}

TEST(EventNames, TwoFilesOfOneKindAreAnError) {
  for (const char* twin : {"e-spacepoint.csv.gz", "e-spacepoint.csv.zst", "e-spacepoints.csv", "e-SpacePoint.CSV"}) {
    const ScratchFolder folder;
    folder.write("e-spacepoint.csv", "");
    folder.write(twin, "");
    EXPECT_TRUE(has(message_of<SettingsError>([&] { file_taken_from(folder); }), "one event name")) << twin;
  }
}

TEST(TruthFiles, MeasurementsTakeTheirTruthFromTheSimulatedParticles) {
  const ScratchFolder folder;
  const std::string particles = "particle_id,vx,vy,vz,px,py,pz\n8,0,0,0,1,0,0\n";
  folder.write("e-particles.csv", particles);
  folder.write("e-particles_simulated.csv", particles + "9,50,0,0,1,0,0\n");
  folder.write("e-hits.csv", "particle_id,tx,ty,tz\n9,70,3,4\n8,30,1,2\n");
  folder.write("e-measurement-simhit-map.csv", "measurement_id,hit_id\n0,1\n0,0\n1,0\n");
  const Truth truth = validation::read_truth({"e", folder.write("e-measurements.csv", two_measurements())});
  EXPECT_EQ(truth.particles.size(), 2);
  EXPECT_EQ(truth.hits.at(0).particle, 8);
  EXPECT_EQ(truth.hits.at(1).particle, 9);
}

class TruthRows : public ::testing::Test {
 protected:
  Truth read(const std::string& truth, const std::vector<std::string>& particles) {
    folder_.write("e-truth.csv", truth);
    folder_.write("e-particles.csv", fmt::format("particle_id,vx,vy,vz,px,py,pz\n{},0,0,0,2,0,0\n",
                                                 fmt::join(particles, ",0,0,0,2,0,0\n")));
    return validation::read_truth({"e", folder_.write("e-hits.csv", kHits)});
  }
  std::string error_with(const std::string& truth, const std::vector<std::string>& particles) {
    return message_of<EventError>([&] { read(truth, particles); });
  }

  static constexpr const char* kHits = "hit_id,x,y,z\n1,1,2,3\n2,4,5,6\n";
  ScratchFolder folder_;
};

TEST_F(TruthRows, ParticlesAreDrawnWithTheirOwnIds) {
  const Truth truth = read("hit_id,particle_id\n1.0,-5\n2e0,18446744073709551615\n", {"-5", "18446744073709551615"});
  const std::string scene = display::scene_json("e", parse(kHits), {}, &truth, {.min_layers = 1});
  EXPECT_TRUE(has(scene, "\"-5\""));
  EXPECT_TRUE(has(scene, "\"18446744073709551615\""));
}

TEST_F(TruthRows, NothingIsMergedOrDropped) {
  const std::string truth = "hit_id,particle_id\n1,7\n2,7\n";
  EXPECT_EQ(error_with(truth, {"7"}), "");
  EXPECT_TRUE(has(error_with(truth + "1,8\n", {"7"}), "e-truth.csv:4: this hit_id is on an earlier line"));
  EXPECT_TRUE(has(error_with("event,hit_id,particle_id\n1,1,7\n2,2,7\n", {"7"}), "one event"));
  EXPECT_TRUE(has(error_with(truth, {"7", "8", "7"}), "e-particles.csv:4: this particle"));
  EXPECT_TRUE(has(error_with(truth, {"-1", "18446744073709551615"}), "the same 64 bits"));
  EXPECT_TRUE(has(error_with(truth + "#N/A,7\n", {"7"}), "spreadsheet"));
  EXPECT_TRUE(has(error_with(truth, {"7", "#NV"}), "spreadsheet"));
}

}  // namespace
}  // namespace sagitta::testing
