#include "io/csv/hits_file.hpp"

#include <fmt/format.h>
#include <rapidcheck.h>

#include <bit>

#include "io/csv/event_files.hpp"
#include "io/csv/result_files.hpp"
#include "tests/io/parse_hits.hpp"
#include "tests/support/files.hpp"
#include "tests/support/process.hpp"

namespace sagitta::testing {
namespace {

void expect_the_two_hits(const Hits& hits) {
  EXPECT_EQ(hits.id, (std::vector<std::int64_t>{1, 2}));
  EXPECT_EQ(hits.x, (std::vector<float>{1.5, -4}));
  EXPECT_EQ(hits.y, (std::vector<float>{2, 5.25}));
  EXPECT_EQ(hits.z, (std::vector<float>{3, 600}));
}

constexpr const char* kClean = "hit_id,x,y,z\n1,1.5,2,3\n2,-4,5.25,600\n";

TEST(HitsFile, ReadsFilesAsPeopleSaveThem) {
  for (const char* text : {
           kClean,
           "\xEF\xBB\xBFhit_id,x,y,z\r\n1,1.5,2,3\r\n2,-4,5.25,600",
           "hit_id,x,y,z\r1,1.5,2,3\r2,-4,5.25,600\r",
           "Run 7, layer scan\n\nZ;Hit ID;X [mm];Y\n600;2;-4;5,25\n;;;\n3;1;1,5;2\n",
           "\"hit_id\"\t\"note\"\tx\ty\tz\n1.0\t\"a\tb\"\t+1.5\t2\t3\n# a comment\n2.0\t\t-4\t5.25\t6e2\n",
           "# x   y   z\n  1.5  2    3\n -4    5.25 600\n",
           "particle_id,geometry_id,tx,ty,tz\n9,504403708021309492,1.5,2,3\n9,5,-4,5.25,600\n",
           "measurement_id,geometry_id,x,y,z,var_r,var_z\n1,5,1.5,2,3,0,0\n2,5,-4,5.25,600,0,0\n",
           "measurement_id_1,measurement_id_2,x,y,z,t\n2,18446744073709551615,-4,5.25,600,nan\n1,7,1.5,2,3,nan\n",
       }) {
    SCOPED_TRACE(text);
    expect_the_two_hits(parse(text));
  }
}

TEST(HitsFile, ErrorsNameFileLineAndCause) {
  EXPECT_TRUE(has(error_in("x,y,z\n1,2,3\n1,nan,3\n"), "f.csv:3: y is 'nan'"));
  EXPECT_TRUE(has(error_in("x,y,z\n1,2,1e99\n"), "f.csv:2: z is '1e99'"));
  EXPECT_TRUE(has(error_in("x,y,z\n1,2\n"), "f.csv:2: the row has 2 fields"));
  EXPECT_TRUE(has(error_in("x,y,z\n1,5,2,5,3,5\n"), "6 fields"));
  EXPECT_TRUE(has(error_in("x;y;z\n1.5;1,234;3\n"), "one decimal mark"));
  EXPECT_TRUE(has(error_in("hit_id,x,y,z\n4,1,2,3\n4,1,2,4\n"), "f.csv:3: hit_id 4 is on line 2"));
  EXPECT_TRUE(has(error_in("hit_id,x,y,z\n1.2e17,1,2,3\n"), "whole number"));
  EXPECT_TRUE(has(error_in("event_id,x,y,z\n1,1,2,3\n2,1,2,3\n"), "one event"));
  EXPECT_TRUE(has(error_in("a,b\n1,2\n"), "no header row"));
  EXPECT_TRUE(has(error_in("x,y,x,z\n"), "two columns are named x"));
  EXPECT_TRUE(has(error_in("x,y,z\n" + std::string(1 << 20, '1')), "longer than the limit"));
}

TEST(HitsFile, HeaderAloneIsAnEmptyEvent) { EXPECT_EQ(parse("hit_id,x,y,z\n").size(), 0); }

TEST(HitsFile, ReadsGzipAndZstdAndNoticesTheirEnd) {
  const ScratchFolder folder;
  const std::string plain = folder.write("e-hits.csv", kClean);
  for (const auto& [program, ending] : {std::pair("gzip", ".gz"), {"zstd", ".zst"}}) {
    ASSERT_EQ(run({program, "-k", plain}).status, 0);
    expect_the_two_hits(read_hits(plain + ending));
    std::filesystem::resize_file(plain + ending, std::filesystem::file_size(plain + ending) - 5);
    EXPECT_TRUE(has(message_of<EventError>([&] { read_hits(plain + ending); }), "unexpected end"));
  }
}

TEST(HitsFile, GzipMayHaveSeveralMembersOrNoneAndIsCheckedForDamage) {
  const ScratchFolder folder;
  const auto packed = [&](const std::string& text) {
    EXPECT_EQ(run({"gzip", "-f", folder.write("part", text)}).status, 0);
    return text_of(folder / "part.gz");
  };
  // The members are of one length, so the size at the file's end is right for the first.
  expect_the_two_hits(read_hits(folder.write("e.gz", packed("x,y,z\n1.5,2,3\n") + packed("-4,5.25,600.0\n"))));
  expect_the_two_hits(read_hits(folder.write("e.gz", kClean)));
  std::string damaged = packed(kClean);
  damaged[damaged.size() - 6] ^= 1;
  EXPECT_TRUE(has(message_of<EventError>([&] { read_hits(folder.write("e.gz", damaged)); }), "incorrect data check"));
}

TEST(HitsFile, ColumnsMayStartAnywhereInARow) {
  std::string text = "note,x,y,z\n";
  for (int row = 0; row < 3000; ++row) text += fmt::format("{},{}.5,2,3\n", std::string(row % 300, 'n'), row);
  const Hits hits = parse(text);
  ASSERT_EQ(hits.size(), 3000);
  for (int row = 0; row < 3000; ++row) ASSERT_EQ(hits.x[row], row + 0.5);
}

TEST(HitsFile, AnyNumbersComeBackExactly) {
  EXPECT_TRUE(rc::check([](const std::map<std::int64_t, std::array<float, 3>>& rows) {
    const char separator = *rc::gen::element(',', ';', '\t', '|', ' ');
    std::string text = fmt::format("hit_id{0}x{0}y{0}z\n", separator);
    for (const auto& [id, at] : rows)
      text += fmt::format("{1}{0}{2}{0}{3}{0}{4}\n", separator, id, at[0], at[1], at[2]);
    const Hits hits = parse(text);
    RC_ASSERT(hits.size() == rows.size());
    for (std::size_t hit = 0; hit < hits.size(); ++hit)
      RC_ASSERT(rows.at(hits.id[hit]) == (std::array{hits.x[hit], hits.y[hit], hits.z[hit]}));
  }));
}

TEST(EventFiles, FolderStandsForItsHitsAndPrefersSpacePoints) {
  const ScratchFolder folder;
  for (const char* name :
       {"e1-hits.csv.gz", "e1-truth.csv", "e2-hits.csv", "e2-spacepoint.csv", "field.csv", "._e3-hits.csv"})
    folder.write(name, "");
  const std::filesystem::path input = folder / "";
  const auto events = list_events({&input, 1});
  ASSERT_EQ(events.size(), 2);
  EXPECT_EQ(events[0].name, "e1");
  EXPECT_EQ(events[1].path.filename(), "e2-spacepoint.csv");
  EXPECT_TRUE(has(message_of<SettingsError>([&] { list_events(std::vector{input, input}); }), "same results"));
}

TEST(ResultFiles, SubmissionHasEveryHitOnce) {
  const Hits hits = parse("hit_id,x,y,z\n10,0,0,0\n20,0,0,0\n30,0,0,0\n40,0,0,0\n");
  const Reconstruction found{.tracks = {{.hit_count = 1}, {.hit_count = 2}}, .track_hits = {1, 1, 2}};
  EXPECT_EQ(result_text(kAssignmentTable, "event0042", hits.ids(), found, {}), "hit_id,track_id\n20,1\n20,2\n30,2\n");
  EXPECT_EQ(result_text(kSubmissionTable, "event0042", hits.ids(), found, {}),
            "event_id,hit_id,track_id\n42,10,0\n42,20,2\n42,30,2\n42,40,0\n");
}

}  // namespace
}  // namespace sagitta::testing
