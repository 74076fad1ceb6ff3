#include "io/toml/detector_file.hpp"

#include <fmt/core.h>

#include "common/detector/off_layer_hits.hpp"
#include "common/event/errors.hpp"
#include "io/csv/field_file.hpp"
#include "tests/support/files.hpp"

namespace sagitta::testing {
namespace {

/// Format 1, as users have stored it. It must open in every later version.
constexpr const char* kFormatOne = R"(format = 1
name = "mine"
[field]
tesla = -2
[beam]
x = 1
sigma_z = 30
[[barrel]]
radius = [30, 60]
z = [-400, 400]
thickness = 2
resolution = { rphi = 0.01, z = 0.02 }
material = 0.01
[[endcap]]
z = 500
r = [30, 200]
efficiency = 0
)";

std::string error_with(const std::string& from, const std::string& to) {
  std::string text = kFormatOne;
  text.replace(text.find(from), from.size(), to);
  return message_of<SettingsError>([&] { parse_detector({"d.toml", text}); });
}

TEST(DetectorFile, FormatOneOpensWhole) {
  const Detector detector = parse_detector({"d.toml", kFormatOne});
  EXPECT_EQ(detector.name, "mine");
  EXPECT_EQ(detector.field.at(0, 0).bz, -2);
  EXPECT_EQ(detector.beam.x, 1);
  ASSERT_EQ(detector.layers.size(), 3);
  EXPECT_EQ(detector.layers[1].position, 60);
  EXPECT_EQ(detector.layers[1].sigma_z, 0.02F);
  EXPECT_TRUE(detector.layers[2].is_disc());
  EXPECT_FALSE(detector.layers[2].is_live());
}

TEST(DetectorFile, ErrorsNameLineKeyAndCause) {
  EXPECT_TRUE(
      has(error_with("thickness", "thicknes"), "d.toml:11: 'thicknes' is not known (did you mean 'thickness'?)"));
  EXPECT_TRUE(has(error_with("tesla = -2", "tesla = 20000"), "d.toml:4: 'tesla' is 20000"));
  EXPECT_TRUE(has(error_with("tesla = -2", "tesla = -2\nsolenoid_z = 100"), "is missing"));
  EXPECT_TRUE(has(error_with("tesla = -2", "tesla = nan"), "must lie between"));
  EXPECT_TRUE(has(error_with("[30, 60]", "[30, 30]"), "second layer at 30"));
  EXPECT_TRUE(has(error_with("[-400, 400]", "[400, -400]"), "[from, to]"));
  EXPECT_TRUE(has(error_with("format = 1", "format = 2"), "upgrade"));
  EXPECT_TRUE(has(error_with("[beam]", "[beam"), "d.toml:5:"));
  EXPECT_TRUE(has(error_with("[beam]", "[(beam)]"), "d.toml:5:"));
  EXPECT_TRUE(has(error_with("name", std::string(600, '.')), "limit"));
  EXPECT_EQ(error_with("radius", "Radius"), "");
}

TEST(DetectorFile, MistypedNameSuggestsTheNearOne) {
  EXPECT_TRUE(has(message_of<SettingsError>([] { load_detector_text("trakml"); }), "did you mean 'trackml'"));
}

TEST(DetectorFile, LettersBeyondAsciiOutsideTextAreAnErrorWithTheLine) {
  for (const char* letter : {"\u00b5", "\u03b7", "\u3001", "\ufef0"}) {
    const std::string text = fmt::format("[field]\ntesla = 2 {}\n", letter);
    EXPECT_TRUE(has(message_of<SettingsError>([&] { parse_detector({"mine", text}); }), "mine:2"));
  }
}

std::string cartesian_map(double dipole) {
  std::string text = "x,y,z,bx,by,bz\n";
  for (int x = -200; x <= 200; x += 100) {
    for (int y = -200; y <= 200; y += 100) {
      for (int z = -500; z <= 500; z += 250)
        text += fmt::format("{},{},{},{},{},{}\n", x, y, z, x * 5e-4, y * 5e-4 + dipole, 2 - z * 1e-3);
    }
  }
  return text;
}

TEST(FieldFile, CartesianMapOfASolenoidIsRead) {
  const ScratchFolder folder;
  const FieldValue value = Field(read_field_map(folder.write("b.csv", cartesian_map(0)))).at(150, 100);
  EXPECT_NEAR(value.br, 0.075, 1e-6);
  EXPECT_NEAR(value.bz, 1.9, 1e-6);
}

TEST(FieldFile, HalfAMapIsMirrored) {
  const ScratchFolder folder;
  Detector detector = parse_detector({"d.toml", kFormatOne});
  detector.set_field(
      read_field_map(folder.write("b.csv", "r;z;Br;Bz\n0;0;0;2\n100;0;0;2\n0;500;0;1\n100;500;0,2;1\n")));
  const Field& field = detector.field;
  EXPECT_FLOAT_EQ(field.at(100, -500).br, -0.2F);
  EXPECT_FLOAT_EQ(field.at(0, -250).bz, 1.5F);
}

TEST(FieldFile, MapsThatWouldMisleadAreRefused) {
  const ScratchFolder folder;
  const auto error_in = [&](const std::string& text) {
    return message_of<SettingsError>([&] { read_field_map(folder.write("b.csv", text)); });
  };
  EXPECT_TRUE(has(error_in(cartesian_map(1)), "every azimuth"));
  EXPECT_TRUE(has(error_in("r,z,br,bz\n0,0,0,2\n100,0,0,2\n0,500,0,1\n"), "fill a grid"));
  EXPECT_TRUE(has(error_in("r,z,br,bz\n0,0,0,2e4\n100,0,0,2e4\n0,9,0,2e4\n100,9,0,2e4\n"), "tesla"));
}

TEST(FieldFile, ErrorsNameTheNode) {
  const ScratchFolder folder;
  const auto error_with = [&](const std::string& from, const std::string& to) {
    std::string text = cartesian_map(0);
    const std::size_t start = text.find('\n' + from) + 1;
    text.replace(start, text.find('\n', start) - start, to);
    return message_of<SettingsError>([&] { read_field_map(folder.write("b.csv", text)); });
  };
  EXPECT_TRUE(has(error_with("-200,-100,250,", ""), "none for x = -200, y = -100, z = 250"));
  EXPECT_TRUE(has(error_with("200,200,500,", ""), "none for x = 200, y = 200, z = 500"));
  EXPECT_TRUE(
      has(error_with("-200,-100,250,", "-200,-100,0,0,0,2"), "9 and 10 are both for x = -200, y = -100, z = 0"));
  EXPECT_TRUE(has(error_with("-200,-100,250,", "-200,-100,205,0,0,2"), "z = 205 on line 10"));
  EXPECT_TRUE(has(error_with("-200,-100,250,", "-200,-100,250,0,0,200"), "b.csv:10: a field of 200"));
  EXPECT_TRUE(has(error_with("-100,0,0,", "-100,0,0,0,0,9"), "x = -100, y = 0, z = 0 on line 39"));
}

std::string refusal_of(Detector detector, const Field& field) {
  return message_of<SettingsError>([&] { detector.set_field(field); });
}

/// The dipole of the fixed-target detector, with the origin at any z of that.
Field dipole_in_units_of(float mm, float origin) {
  BoxMap map = Field::dipole(1, 550 - origin, 450).box();
  for (Triple* corner : {&map.low, &map.high}) {
    for (float& coordinate : *corner) coordinate /= mm;
  }
  return Field(map);
}

TEST(FieldMap, ADipoleInCmIsRefusedThoughItsEdgesAreWeak) {
  for (const float origin : {0.0F, 550.0F}) {
    Detector detector = parse_detector(built_in_detector("fixed-target"));
    detector.beam.z -= origin;
    for (Layer& layer : detector.layers) layer.position -= origin;
    EXPECT_EQ(refusal_of(detector, dipole_in_units_of(1, origin)), "");
    EXPECT_TRUE(has(refusal_of(detector, dipole_in_units_of(10, origin)), "seems to be in cm")) << origin;
  }
}

TEST(FieldMap, AShortMagnetNeedsNoMapBeyondIt) {
  EXPECT_EQ(refusal_of(parse_detector(built_in_detector("fixed-target")), Field::dipole(1, 550, 100)), "");
}

TEST(FieldMap, ASolenoidInCmIsRefusedUnlessItIsEven) {
  const Detector detector = parse_detector(built_in_detector("trackml"));
  EXPECT_EQ(refusal_of(detector, Field::solenoid(2, 2700, 1200)), "");
  EXPECT_TRUE(has(refusal_of(detector, Field::solenoid(2, 270, 120)), "seems to be in cm"));
  EXPECT_EQ(refusal_of(detector, Field(FieldMap{2, 2, 10, -10, 10, {0, 0, 0, 0}, {2, 2, 2, 2}})), "");
}

TEST(Misfit, OneWrongLayerIsNamedAndAWrongUnitToo) {
  const Detector detector = parse_detector(built_in_detector("fixed-target"));
  const auto cause_with = [&](float shift, float stretch, float unit) {
    Hits hits;
    for (const Layer& layer : detector.layers) {
      const bool is_wrong = layer.position == 500;
      hits.add(0, layer.high * (is_wrong ? stretch : 1) / unit, 0, (layer.position + (is_wrong ? shift : 0)) / unit);
    }
    return explain_off_layer_hits(detector, hits.columns());
  };
  EXPECT_TRUE(has(cause_with(5, 1, 1), "most lie at z = 505.0 mm, and its nearest layer at z = 500"));
  EXPECT_TRUE(has(cause_with(0, 1.1F, 1), "beyond the edge of its layer at z = 500"));
  EXPECT_TRUE(has(cause_with(0, 1, 10), "in cm"));
}

}  // namespace
}  // namespace sagitta::testing
