#pragma once

namespace sagitta {

/// TrackML gives each hit one track: of those that claim it the longest, and of equals the first. Track 0 is none.
template <class TrackId, class LengthOf>
void claim_hit(TrackId& owner, TrackId track, const LengthOf& length_of) {
  if (owner == 0 || length_of(track) > length_of(owner)) owner = track;
}

}  // namespace sagitta
