// Maps that are unsigned, halved or in other units give the true field or an error.
#include <fmt/format.h>

#include <cmath>

#include "common/event/errors.hpp"
#include "common/wire/settings_message.hpp"
#include "io/csv/field_file.hpp"
#include "io/load_settings.hpp"
#include "io/toml/detector_file.hpp"
#include "tests/support/files.hpp"

namespace sagitta::testing {
namespace {

/// A field without divergence: its flux through a circle of radius r is r^2 exp(-r^6 / R^6) / (1 + z^2 / L^2).
struct Coil {
  float tesla = 2, centre = 0, radius = 2500, length = 3000;

  [[nodiscard]] FieldValue at(float r, float z) const {
    const float along = (z - centre) / length;
    const float outside = std::pow(r / radius, 6.0F);
    const float strength = tesla * std::exp(-outside) / (1 + along * along);
    return {strength * r * along / length / (1 + along * along), strength * (1 - 3 * outside)};
  }
};

struct Range {
  float from, to, step;

  [[nodiscard]] std::vector<float> nodes() const {
    std::vector<float> all(std::lround((to - from) / step) + 1);
    for (std::size_t node = 0; node < all.size(); ++node) all[node] = from + step * static_cast<float>(node);
    return all;
  }
};

constexpr Range kRadii{0, 1200, 100};
constexpr Range kWhole{-3200, 3200, 100};

struct Writer {
  Range r = kRadii, z = kWhole;
  bool is_unsigned = false;
  float mm = 1, tesla = 1;
  std::string top = "r,z,Br,Bz\n", separator = ",";

  [[nodiscard]] std::string text(const Coil& coil) const {
    std::string rows = top;
    for (const float across : r.nodes()) {
      for (const float along : z.nodes()) {
        const auto [br, bz] = coil.at(across, along);
        const std::array row{across * mm, along * mm, (is_unsigned ? std::abs(br) : br) * tesla, bz * tesla};
        rows += fmt::format("{:.6g}\n", fmt::join(row, separator));
      }
    }
    return rows;
  }
};

std::string cartesian_text(const Coil& coil, Range x_range, Range y_range, Range z_range) {
  std::string rows;
  for (const float x : x_range.nodes()) {
    for (const float y : y_range.nodes()) {
      for (const float z : z_range.nodes()) {
        const float r = std::max(std::hypot(x, y), 1.0F);
        const auto [br, bz] = coil.at(r, z);
        rows += fmt::format("{} {} {} {} {} {}\n", x, y, z, br * x / r, br * y / r, bz);
      }
    }
  }
  return rows;
}

Detector detector_called(const char* name) { return parse_detector(built_in_detector(name)); }

Field field_from(const std::string& text, Detector detector = detector_called("trackml")) {
  const ScratchFolder folder;
  detector.set_field(read_field_map(folder.write("map.txt", text)));
  return detector.field;
}

std::string refusal_of(const std::string& text, const Detector& detector = detector_called("trackml")) {
  return message_of<SettingsError>([&] { field_from(text, detector); });
}

::testing::AssertionResult is_that_of(const Coil& coil, const Field& field) {
  constexpr float kTolerance = 0.003F;  // of the central field; what interpolation loses
  for (const float r : Range{0, 1000, 125}.nodes()) {
    for (const float z : Range{-3000, 3000, 30}.nodes()) {
      const FieldValue got = field.at(r, z);
      const FieldValue wanted = coil.at(r, z);
      if (!(std::hypot(got.br - wanted.br, got.bz - wanted.bz) < kTolerance * std::abs(coil.tesla))) {
        return ::testing::AssertionFailure() << fmt::format("at r = {}, z = {} it is {}, {} and not {}, {}", r, z,
                                                            got.br, got.bz, wanted.br, wanted.bz);
      }
    }
  }
  return ::testing::AssertionSuccess();
}

TEST(FieldMaps, BrGetsItsSignBackWhereverTheCoilIsAndPoints) {
  for (const Coil& coil : {Coil{}, Coil{.tesla = -2}, Coil{.centre = 430}, Coil{.tesla = -1.5, .centre = -700}}) {
    for (const bool is_unsigned : {false, true})
      EXPECT_TRUE(is_that_of(coil, field_from(Writer{.is_unsigned = is_unsigned}.text(coil))));
  }
}

TEST(FieldMaps, AnUnsignedMapMayBeReversedOrHaveARoundingError) {
  EXPECT_TRUE(is_that_of({.tesla = -2}, field_from(Writer{.is_unsigned = true, .tesla = -1}.text({}))));
  std::string text = Writer{.is_unsigned = true}.text({});
  const std::string node = "\n500,0,0,";
  text.replace(text.find(node), node.size(), "\n500,0,-1e-17,");
  EXPECT_TRUE(is_that_of({}, field_from(text)));
}

TEST(FieldMaps, EitherHalfOfACentredCoilIsMirrored) {
  for (const float start : {0.0F, 0.001F, 10.0F, 50.0F, 100.0F, -100.0F, -330.0F}) {
    for (const Range& z : {Range{start, start + 3500, 100}, Range{-start - 3500, -start, 100}}) {
      for (const Coil& coil : {Coil{}, Coil{.tesla = -2}}) {
        EXPECT_TRUE(is_that_of(coil, field_from(Writer{.z = z}.text(coil)))) << z.from;
        EXPECT_TRUE(is_that_of(coil, field_from(Writer{.r = {50, 1250, 100}, .z = z, .is_unsigned = true}.text(coil))))
            << z.from;
      }
    }
  }
}

TEST(FieldMaps, AHalfThatCannotBeMirroredIsRefused) {
  for (const bool is_unsigned : {false, true}) {
    for (const Range& z : {Range{0, 3200, 100}, Range{-3250, -50, 100}}) {
      for (const float centre : {-150.0F, 150.0F})
        EXPECT_TRUE(has(refusal_of(Writer{.z = z, .is_unsigned = is_unsigned}.text({.centre = centre})), "half map"));
    }
  }
  EXPECT_TRUE(has(refusal_of(Writer{.z = {400, 3200, 100}}.text({})), "half map"));
}

TEST(FieldMaps, AnyOctantOfASolenoidIsEnough) {
  constexpr Range kNegative{-1200, 0, 100};
  constexpr Range kCentres{50, 1250, 100};
  EXPECT_TRUE(is_that_of({}, field_from(cartesian_text({}, kRadii, kRadii, {0, 3200, 100}))));
  EXPECT_TRUE(is_that_of({}, field_from(cartesian_text({}, kNegative, kNegative, {-3200, 0, 100}))));
  EXPECT_TRUE(is_that_of({}, field_from(cartesian_text({}, kCentres, kNegative, {50, 3250, 100}))));
}

TEST(FieldMaps, OtherUnitsAreRefused) {
  const Coil small{.radius = 1900, .length = 2000};
  const Writer hall{.r = {0, 15000, 250}, .z = {-32000, 32000, 250}};
  EXPECT_EQ(refusal_of(hall.text(small)), "");
  EXPECT_TRUE(has(refusal_of(Writer{.r = hall.r, .z = hall.z, .mm = 0.1}.text(small)), "in cm"));
  EXPECT_TRUE(has(refusal_of(Writer{.mm = 0.1}.text({.radius = 9000, .length = 15000})), "in cm"));
  EXPECT_TRUE(has(refusal_of(Writer{.z = {0, 3200, 100}, .mm = 0.1}.text({})), "in cm"));
  EXPECT_TRUE(has(refusal_of(Writer{.mm = 0.001}.text({})), "in cm or m"));
  EXPECT_TRUE(has(refusal_of(Writer{.tesla = 1e4}.text({})), "gauss"));
  EXPECT_TRUE(has(refusal_of(Writer{.tesla = 10}.text({.tesla = -1.2})), "kilogauss"));
  EXPECT_TRUE(has(refusal_of(Writer{.tesla = 2.998e-4}.text({.tesla = 3})), "ACTS's own unit"));
  Detector weak = detector_called("trackml");
  weak.set_uniform_field(0.5);
  EXPECT_TRUE(has(refusal_of(Writer{.tesla = 10}.text({.tesla = 0.5}), weak), "kilogauss"));
}

TEST(FieldMaps, StrongOrEvenOnesPass) {
  for (const float tesla : {0.5F, 4.0F, 6.0F}) EXPECT_EQ(refusal_of(Writer{}.text({.tesla = tesla})), "");
  EXPECT_EQ(field_from("r,z,br,bz\n0,50,0,4\n10,50,0,4\n0,60,0,4\n10,60,0,4\n").at(900, -900).bz, 4);
  Detector strong = detector_called("trackml");
  strong.set_uniform_field(12);
  EXPECT_EQ(refusal_of(Writer{}.text({.tesla = 12}), strong), "");
}

TEST(FieldMaps, ActsTextNeedsNoHeader) {
  const Coil coil{.centre = 200};
  for (const char* top : {"", "% a coil\n\n# in mm and T\n", "Coil\n", "% r z Br Bz\n", "# columns: r, z, Br, Bz\n",
                          "% r [mm]  z [mm]  Br [T]  Bz [T]\n", "# z and r give the place of Bz and Br\n"}) {
    for (const char* separator : {" ", "\t", "  \t ", ","})
      EXPECT_TRUE(is_that_of(coil, field_from(Writer{.top = top, .separator = separator}.text(coil) + "% end\n")))
          << top;
  }
  EXPECT_EQ(field_from("% columns: z r Bz Br\n0 0 2 0\n0 9 2 0\n9 0 2 0\n9 9 2 0\n").at(1, 1).bz, 2);
  EXPECT_TRUE(has(refusal_of(Writer{.top = "r[cm],z[cm],Br[kG],Bz[kG]\n"}.text(coil)), "no header row"));
  EXPECT_TRUE(has(refusal_of(Writer{}.text(coil) + "#N/A,0,0,2\n"), "spreadsheet"));
}

TEST(FieldMaps, OneFromAClientIsTreatedAsAFile) {
  const auto received = [](const Coil& coil) {
    FieldMap map{13, 33, 1200, -3200, 0, {}, {}};
    for (const float z : Range{-3200, 0, 100}.nodes()) {
      for (const float r : kRadii.nodes()) {
        map.br.push_back(std::abs(coil.at(r, z).br));
        map.bz.push_back(coil.at(r, z).bz);
      }
    }
    LoadedSettings settings;
    settings.detector_name = "trackml";
    settings.field_map = Field(map);
    return resolve(parse_settings(serialize_settings(settings)), "", "").detector.field;
  };
  EXPECT_TRUE(is_that_of({}, received({})));
  EXPECT_TRUE(has(message_of<SettingsError>([&] { received({.tesla = 20}); }), "kilogauss"));
}

TEST(FieldMaps, ADipolesHalvesAndOtherUnitsAreRefused) {
  const auto refusal = [](Triple low, Triple high, float mm, float tesla) {
    BoxMap map{{21, 21, 201}, low, high, {}};
    map.fill([&](const Triple& at) {
      const float distance = std::hypot(at[0] / 3, at[1] / 3, at[2] - 550 * mm) / (450 * mm);
      return Triple{0, tesla * std::exp(-distance * distance), 0};
    });
    return message_of<SettingsError>([&] { detector_called("fixed-target").set_field(Field(map)); });
  };
  EXPECT_EQ(refusal({-600, -600, -100}, {600, 600, 1500}, 1, 4), "");
  EXPECT_TRUE(has(refusal({-30, -600, -100}, {600, 600, 1500}, 1, 1), "both sides"));
  EXPECT_TRUE(has(refusal({-600, -600, -100}, {600, 30, 1500}, 1, 1), "both sides"));
  EXPECT_TRUE(has(refusal({-600, -600, 550}, {600, 600, 1500}, 1, 1), "strong field"));
  EXPECT_TRUE(has(refusal({-600, -600, -100}, {600, 600, 1500}, 1, 10), "kilogauss"));
  EXPECT_TRUE(has(refusal({-600, -600, -100}, {600, 600, 1500}, 0.1, 1), "in cm"));
}

}  // namespace
}  // namespace sagitta::testing
