#pragma once

#include <string>

namespace sagitta {

/// What to reconstruct, as a user states it. Each field is the command line's option of the same name.
struct Settings {
  std::string detector;           ///< a built-in one, such as "trackml", or a detector file
  std::string field;              ///< a uniform one's tesla, such as "2", or a map's file; empty for the detector's
  double min_pt = 1;              ///< GeV; the softest track to look for
  bool displaced = false;         ///< also look for tracks and vertices away from the beam
  double displaced_radius = 300;  ///< mm; how far out they may be made
  double displaced_d0 = 100;      ///< mm; and by how much they may miss the beam
  std::string menu;               ///< a trigger menu's file; empty for the default one
  std::string keep = "all";       ///< which events get their tracks: "all", "accepted" or "decisions"
  bool check = true;              ///< fail if the events contradict the detector or the field; false is --no-check
  std::string mask;               ///< a file of noisy channels, whose cells are left out; empty for none
};

}  // namespace sagitta
