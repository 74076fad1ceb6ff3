#include "validation/score.hpp"

#include "tests/support/files.hpp"
#include "validation/truth_files.hpp"

namespace sagitta::testing {
namespace {

TEST(Score, CountsMatchesFakesDuplicatesAndTheTrackmlScore) {
  Truth truth;
  for (std::int64_t particle = 1; particle <= 3; ++particle) {
    truth.particles.push_back({particle, {}, {2, 0, 0}, 1});
    for (std::int64_t layer = 0; layer < 8; ++layer) truth.hits.push_back({10 * particle + layer, particle, layer, 1});
  }
  std::vector<validation::Assignment> found;
  const auto add_track = [&](std::int64_t track, const std::vector<std::int64_t>& hits) {
    for (const std::int64_t hit : hits) found.push_back({hit, track});
  };
  add_track(1, {10, 11, 12, 13, 14, 27});
  add_track(2, {15, 16, 17});
  add_track(3, {20, 21, 30, 31});
  add_track(4, {32, 98, 99});
  validation::Score score;
  score.add(truth, found);
  EXPECT_DOUBLE_EQ(score.efficiency.value(), 1.0 / 3);
  EXPECT_DOUBLE_EQ(score.fakes.value(), 1.0 / 3);
  EXPECT_DOUBLE_EQ(score.duplicates.value(), 1.0 / 3);
  EXPECT_EQ(score.unjudged, 1);
  EXPECT_EQ(score.trackml_score(), 5.0 / 24);
  EXPECT_EQ(score.by_pt.bins[5].whole, 3);
}

TEST(TruthFiles, ActsTruthIsReadForHitsAndForSpacePoints) {
  const ScratchFolder folder;
  const std::string id = "particle_id_pv,particle_id_sv,particle_id_part,particle_id_gen,particle_id_subpart";
  folder.write("e-particles.csv", id + ",vx,vy,vz,px,py,pz\n1,0,1,0,0,0,0,0,1,0,0\n1,0,2,0,0,0,0,0,2,0,0\n");
  const auto hits = folder.write(
      "e-hits.csv",
      id + ",geometry_id,tx,ty,tz\n1,0,2,0,0,576460889742376961,1,1,1\n1,0,1,0,0,576460889742376962,2,2,2\n");
  const Truth simulated = validation::read_truth({"e", hits});
  EXPECT_EQ(simulated.hits.at(0).particle, simulated.particles.at(1).id);
  EXPECT_NE(simulated.hits.at(0).particle, simulated.hits.at(1).particle);
  EXPECT_EQ(simulated.hits.at(0).layer, simulated.hits.at(1).layer);

  folder.write("e-measurement-simhit-map.csv", "measurement_id,hit_id\n7,1\n");
  const Truth points =
      validation::read_truth({"e", folder.write("e-spacepoint.csv", "measurement_id,geometry_id,x,y,z\n7,5,2,2,2\n")});
  EXPECT_EQ(points.hits.at(0).particle, points.particles.at(0).id);
}

}  // namespace
}  // namespace sagitta::testing
