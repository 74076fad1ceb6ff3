#include <fmt/core.h>
#include <gtest/gtest.h>

#include <numbers>

#include "calibration/detector_text.hpp"
#include "common/event/limits.hpp"
#include "io/csv/hits_file.hpp"
#include "io/toml/detector_file.hpp"
#include "tests/support/files.hpp"
#include "tests/support/finding.hpp"

namespace sagitta::testing {
namespace {

Detector with_rows(const std::string& rows, const std::string& sensor = "rectangle = [10, 20]\npitch = [0.05, 0.05]") {
  return parse_detector({"m.toml", "[field]\ntesla = 2\n[[sensor]]\n" + sensor +
                                       "\n[modules]\ntable = '''\ngeometry_id,cx,cy,cz,ux,uy,uz,vx,vy,vz\n" + rows +
                                       "'''\n"});
}

constexpr const char* kThreeModules = "1,30,0,0,0,1,0,0,0,1\n2,60,0,0,0,1,0,0,0,1\n3,90,0,0,0,1,0,0,0,1\n";

SharedHits bound_text(const Detector& detector, std::string_view text) {
  const HitBinder binder(detector);
  return binder.bind(std::make_shared<const Hits>(read_hits("f.csv", bytes_of(text), binder.wanted())));
}

TEST(ModuleFile, LayersFollowFromTheModules) {
  const Detector staves = detector_named("staves");
  EXPECT_EQ(std::ranges::count_if(staves.layers, &Layer::is_disc), 10);
  EXPECT_EQ(staves.layers.size(), 17);
  EXPECT_NEAR(staves.layers[0].position, 36, 1);
  const Detector velo = detector_named("velo");
  EXPECT_EQ(std::ranges::count_if(velo.layers, &Layer::is_half), 52);
}

TEST(ModuleFile, WhatIsWrittenReadsBackAsTheSameDetector) {
  for (const char* name : {"inclined", "stereo", "timed"}) {
    const Detector detector = detector_named(name);
    const Detector read = parse_detector({name, calibration::detector_text(detector, std::nullopt)});
    ASSERT_EQ(read.modules->modules.size(), detector.modules->modules.size());
    EXPECT_TRUE(
        std::ranges::equal(read.modules->sensors, detector.modules->sensors, [](const Sensor& a, const Sensor& b) {
          return a.outline == b.outline && a.channels == b.channels && std::abs(a.sigma(0) / b.sigma(0) - 1) < 1e-3F;
        }));
    const auto event = simulation::simulate(detector, {.tracks = 100}, 1);
    EXPECT_EQ(find(read, event).track_hits, find(detector, event).track_hits) << name;
  }
}

TEST(ModuleFile, BadGeometryIsNamed) {
  const auto refusal = [](const std::string& row) {
    return message_of<SettingsError>([&] { with_rows(kThreeModules + row); });
  };
  EXPECT_EQ(refusal(""), "");
  EXPECT_TRUE(has(refusal("2,120,0,0,0,1,0,0,0,1\n"), "module 2 is there twice"));
  EXPECT_TRUE(has(refusal("4,120,0,0,0,1,0,0,0.1,1\n"), "module 4 has axes that are not a rotation"));
  EXPECT_TRUE(has(refusal("4,120,0,0,0,2,0,0,0,1\n"), "module 4 has axes that are not a rotation"));
  EXPECT_TRUE(has(refusal("4,1e9,0,0,0,1,0,0,0,1\n"), "module 4 reaches beyond"));
  EXPECT_TRUE(has(refusal("4,120,0,0,0,1,0,0,0,one\n"), "vz"));
  EXPECT_TRUE(has(message_of<SettingsError>([] { with_rows(kThreeModules, "pitch = 1"); }), "rectangle"));
  EXPECT_TRUE(has(message_of<SettingsError>([] { with_rows(""); }), "no module"));
}

TEST(ModuleFile, TheTableMayOpenInAnyWayButHasOnlyKnownColumns) {
  const auto parse = [](const std::string& opening, const std::string& column, const std::string& quotes) {
    return parse_detector({"m.toml", "[field]\ntesla = 2\n[[sensor]]\nrectangle = [1, 1]\npitch = 0.1\n[modules]\n" +
                                         opening + quotes + "\r\ncx,cy,cz,ux,uy,uz,vx,vy,vz," + column +
                                         "\r\n30,0,0,0,1,0,0,0,1,0\r\n" + quotes});
  };
  EXPECT_FALSE(parse("  table=", "LIVE", "'''").modules->modules.at(0).is_live);
  EXPECT_FALSE(parse("Table  =\t", "live", R"(""")").modules->modules.at(0).is_live);
  EXPECT_TRUE(has(message_of<SettingsError>([&] { parse("table = ", "alive", "'''"); }), "no column 'alive'"));
}

TEST(ModuleFile, TheLimitOfModulesIsReachedAndNotPassed) {
  std::string rows;
  const auto add = [&](std::size_t index) {
    const double phi = static_cast<double>(index % 250) * 2 * std::numbers::pi / 250;
    const std::size_t layer = index / 250 % 5;
    const std::size_t ring = index / 1250;
    const double radius = 400 + 100 * static_cast<double>(layer);
    rows += fmt::format("{},{:.3f},{:.3f},{},{:.6f},{:.6f},0,0,0,1\n", index + 1, radius * std::cos(phi),
                        radius * std::sin(phi), 38 * (static_cast<double>(ring) - 100), -std::sin(phi), std::cos(phi));
  };
  for (std::size_t index = 0; index < limits::kModules; ++index) add(index);
  const Detector largest = with_rows(rows);
  EXPECT_GE(find(largest, simulation::simulate(largest, {.tracks = 100}, 1)).tracks.size(), 98);
  add(limits::kModules);
  EXPECT_TRUE(has(message_of<SettingsError>([&] { with_rows(rows); }), "the limit is 250000"));
}

TEST(ModuleHits, LocalPositionsArePlacedByTheirModule) {
  const SharedHits hits = bound_text(
      with_rows(kThreeModules), "measurement_id,geometry_id,local0,local1,var_local0,var_local1\n0,2,3,-4,0.01,0.04\n");
  ASSERT_EQ(hits.size(), 1);
  EXPECT_EQ((Triple{hits.x[0], hits.y[0], hits.z[0]}), (Triple{60, 3, -4}));
  EXPECT_EQ(hits.module[0], 1);
  EXPECT_EQ(hits.var_local1[0], 0.04F);
}

TEST(ModuleHits, VariancesNeedNoIdButEachOther) {
  const Detector detector = with_rows(kThreeModules);
  EXPECT_EQ(bound_text(detector, "x,y,z,var_local0,var_local1\n60,0,0,0.01,0.04\n").var_local0[0], 0.01F);
  EXPECT_TRUE(
      has(message_of<EventError>([&] { return bound_text(detector, "x,y,z,var_local0\n60,0,0,1\n"); }), "go together"));
}

TEST(ModuleHits, AHitOnAnUnknownModuleOrOffItsOwnIsNamed) {
  const auto refusal = [](const std::string& row) {
    return message_of<EventError>(
        [&] { return bound_text(with_rows(kThreeModules), "hit_id,x,y,z,geometry_id\n" + row); });
  };
  EXPECT_EQ(refusal("7,60,0,0,2\n"), "");
  EXPECT_TRUE(has(refusal("7,60,0,0,9\n"), "hit 7 is on module 9, which"));
  EXPECT_TRUE(has(refusal("7,6,0,0,2\n"), "hit 7 at (6.0, 0.0, 0.0) lies off its module 2"));
}

TEST(ModuleHits, TimesAreInNanosecondsButActsWritesMillimetres) {
  const auto times_in = [](std::string_view text) { return read_hits("f.csv", bytes_of(text), {true, true}).time; };
  EXPECT_EQ(times_in("x,y,z,t\n1,2,3,0.25\n"), std::vector{0.25F});
  EXPECT_NEAR(times_in("global_x,global_y,global_z,time,var_time\n1,2,3,599.585,81\n").at(0), 2, 1e-5);
  const std::vector<float> acts = times_in(
      "measurement_id,geometry_id,local0,local1,time,var_local0,var_local1,var_time\n"
      "0,1,0,0,599.585,1,1,81\n1,2,0,0,0,1,1,0\n");
  ASSERT_EQ(acts.size(), 2);
  EXPECT_NEAR(acts[0], 2, 1e-5);
  EXPECT_TRUE(std::isnan(acts[1])) << "a variance of 0 means that it is not measured";
}

}  // namespace
}  // namespace sagitta::testing
