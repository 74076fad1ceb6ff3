import json
import math
import re
import unittest

from browser import PageTest
from program import MARKUP, eventually

FOUND, MISSED, FAKE, PLAIN = (0, 158, 115), (230, 159, 0), (208, 32, 26), (0, 114, 178)
INK = (28, 36, 48)
EVENT = "event000000000"


def middle(pixels):
    return [sum(axis) / len(pixels) for axis in zip(*pixels, strict=False)]


class Display(PageTest):
    def details(self):
        return dict(zip(self.texts(".details dt"), self.texts(".details dd"), strict=False))

    def draw(self, *words):
        printed = self.sagitta("display", *words)
        self.open("event.html")
        return printed

    def test_found_missed_and_fake_tracks_have_their_colours_and_details(self):
        self.simulate_and_find("--events", 1, "--tracks", 20, "--min-pt", 2, "--max-eta", 0.8)
        # Tracks 1 and 2 are lost, and a fake is made of two hits of each.
        rows = self.rows("results/*-assignment.csv")
        lost = [[row["hit_id"] for row in rows if row["track_id"] == track] for track in "12"]
        lines = [f"{row['hit_id']},{row['track_id']}" for row in rows if int(row["track_id"]) > 2]
        lines += [f"{hit},99" for hit in lost[0][:2] + lost[1][-2:]]
        (self.folder / "edited").mkdir()
        (self.folder / f"edited/{EVENT}-assignment.csv").write_text("\n".join(["hit_id,track_id", *lines]))
        (self.folder / f"results/{EVENT}-vertices.csv").rename(self.folder / f"edited/{EVENT}-vertices.csv")
        self.draw("events", "edited")
        self.assertLessEqual({"found 18", "missed 2", "fake 1"}, set(self.texts("label")))
        for view in "z-x", "z-y":
            self.switch(view)
        for view in "x-y", "r-z", "z-x", "z-y":
            for colour in FOUND, MISSED, FAKE:
                self.assertTrue(self.pixels(view, colour), (view, colour))
        for name in "found", "fake", "vertices":
            self.switch(name)
        self.assertFalse(self.pixels("x-y", FOUND))
        self.point_at("x-y", *self.pixels("x-y", MISSED)[0]).click().perform()
        self.assertEqual(self.details()["verdict"], "missed")

    def test_a_lone_track_is_at_the_hough_peak_and_a_click_gives_its_fit(self):
        self.simulate_and_find("--events", 1, "--tracks", 1, "--pt", 2, "--max-eta", 0.5, "--noise", 0)
        [track] = self.rows("results/*-tracks.csv")
        self.draw("events", "results")
        ring = middle(self.pixels("Hough", FOUND))
        self.switch("found")
        # The curves cross at small angles, so the fullest cells are a short ridge.
        from_ridge = [math.dist(ring, pixel) for pixel in self.pixels("Hough", INK, least_alpha=210)]
        self.assertLessEqual(min(from_ridge), 3)  # two cells
        self.assertLess(max(from_ridge), 25)
        left, right = 50, self.canvas("Hough").size["width"] - 8
        self.assertAlmostEqual(((ring[0] - left) / (right - left) - 0.5) * 2 * math.pi, float(track["phi"]), delta=0.03)
        self.switch("found")
        self.point_at("Hough", *map(round, ring)).click().perform()
        self.assertEqual(self.details()["track"], "1")
        self.assertAlmostEqual(float(self.details()["pT"].split()[0]), float(track["pt"]), delta=0.001)
        self.assertAlmostEqual(float(self.details()["z0"].split()[2]), float(track["sigma_z0"]), delta=0.01)

    def test_a_large_event_zooms_moves_and_comes_back(self):
        self.simulate_and_find("--events", 1, "--tracks", 12500)
        self.draw("events", "results")
        self.assertGreater(int(self.texts("label")[0].split()[1].replace(",", "")), 110_000)
        self.switch("Hough")

        def picture():
            return self.browser.execute_script("return arguments[0].toDataURL()", self.canvas("x-y"))

        seen = [picture()]

        def drag():
            return self.point_at("x-y", 200, 200).click_and_hold().move_by_offset(60, 0).release().perform()

        for gesture in lambda: self.scroll("x-y", -1000), drag:
            gesture()
            eventually(lambda: picture() not in seen)
            self.wait_until_painted()
            seen.append(picture())
        self.assertNotIn("track", self.details())  # a drag is no click
        self.point_at("x-y", 60, 20).double_click().click().perform()  # the last, on nothing, ends any choice
        eventually(lambda: picture() == seen[0])

    def test_views_suit_a_plane_and_a_fixed_target_and_need_no_truth(self):
        self.simulate_and_find("--events", 1, "--tracks", 30, detector="toy-2d")
        self.draw("events", "results")
        self.assertEqual(self.texts("figcaption"), ["x-y", "Hough plane"])
        self.assertTrue(self.pixels("x-y", FOUND))
        hits = "".join(f"{plane},{plane * plane},{3 * plane},{500 * plane}\n" for plane in range(1, 7))
        (self.folder / "target-hits.csv").write_text("hit_id,x,y,z\n" + hits)
        (self.folder / "target-assignment.csv").write_text("hit_id,track_id\n1,7\n3,7\n2,7\n6,7\n")
        self.assertIn("without truth", self.draw("target-hits.csv", ".", "--force"))
        self.assertEqual(self.texts("figcaption"), ["x-y", "z-x", "z-y"])
        self.assertTrue(self.pixels("z-x", PLAIN))

    def test_an_empty_event_is_drawn_and_its_name_stays_text(self):
        (self.folder / f"{MARKUP}-hits.csv").write_text("hit_id,x,y,z\n")
        self.draw(".")
        self.assertEqual(self.texts("h1"), [MARKUP])
        self.assertEqual(self.texts("img"), [])

    def test_wrong_calls_say_why(self):
        self.simulate_and_find("--events", 3, "--tracks", 5)
        self.assertIn("event000000002", self.sagitta("display", "events", "results", "--event", 2))
        for words, part in (
            (["events"], "--force"),
            (["events", "--out", "events", "--force"], "not a file"),
            (["events", "--out", "none/a.html"], "folder does not exist"),
            (["events", "--event", 3, "--force"], "no event '3'"),
        ):
            self.assertIn(part, self.sagitta("display", *words, status=2))
        self.assertIn("--force", self.sagitta("score", "events", "results", "--report", "event.html", status=2))
        (self.folder / f"results/{EVENT}-assignment.csv").write_text("hit_id,track_id\n123456,1\n")
        self.assertIn("not whole", self.sagitta("display", "events", "results", "--force", status=1))
        (self.folder / "results/.sagitta-records").unlink()
        self.assertIn("hit 123456", self.sagitta("display", "events", "results", "--force", status=1))


class Report(PageTest):
    def test_plots_agree_with_the_score_and_the_tables(self):
        self.simulate_and_find("--events", 4, "--tracks", 1000, "--max-eta", 1)
        score = json.loads(self.sagitta("score", "events", "results", "--json", "--report", "report.html"))
        self.open("report.html")
        self.assertIn(f"{100 * score['efficiency']:.2f}%", self.texts(".tile b"))
        captions, tooltips = self.texts("figcaption"), self.texts(".point title")
        for word, count in ("efficiency", 3), ("fakes", 2), ("resolution", 10):
            self.assertEqual(sum(word in caption for caption in captions), count)
        for row in score["by_pt"]:
            self.assertTrue(not row["particles"] or f"{row['found']} of {row['particles']}" in tooltips)
        pulls = re.findall(r"(\S+): mean (\S+), width (\S+)", " ".join(captions))
        self.assertEqual([name for name, _, _ in pulls], ["q/pT", "phi", "eta", "d0", "z0"])
        for name, mean, width in pulls:
            self.assertAlmostEqual(float(mean), 0, delta=0.1, msg=name)
            self.assertAlmostEqual(float(width), 1, delta=0.1, msg=name)
        # With pulls of width 1, the resolution is the fitted error.
        errors = sorted(
            float(row["sigma_q_over_pt"]) * float(row["pt"]) * 100
            for row in self.rows("results/*-tracks.csv")
            if 1 <= float(row["pt"]) < 1.5
        )
        plotted = next(float(tooltip.split()[0]) for tooltip in tooltips if " from " in tooltip)
        self.assertAlmostEqual(plotted / errors[len(errors) // 2], 1, delta=0.15)

    def test_what_is_not_measured_is_left_out_and_names_stay_text(self):
        self.simulate_and_find("--events", 1, "--tracks", 200, detector="toy-2d")
        results = "a</script>" + MARKUP
        (self.folder / "a<").mkdir()
        (self.folder / "results").rename(self.folder / results)
        self.sagitta("score", "events", results, "--report", "report.html")
        self.open("report.html")
        self.assertEqual(self.texts("h1"), [f"{results} against events"])
        self.assertEqual(
            [caption.split(":")[0] for caption in self.texts("figcaption") if "mean" in caption], ["q/pT", "phi", "d0"]
        )


if __name__ == "__main__":
    unittest.main()
