#include "display/scene.hpp"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <unordered_map>

namespace sagitta::display {
namespace {

/// Floats print with their own few digits. NaN becomes null.
using FloatJson = nlohmann::basic_json<std::map, std::vector, std::string, bool, std::int64_t, std::uint64_t, float>;
using Positions = std::unordered_map<std::int64_t, int>;

constexpr std::array kVerdictNames{"found", "duplicate", "fake", "unjudged"};

void add_fit(const Track& track, FloatJson& drawn) {
  drawn.update({{"chi2", track.chi2}, {"ndf", track.ndf}, {"vertex", track.vertex}});
  for (int parameter = 0; parameter < kParameters; ++parameter)
    drawn[kParameterNames[parameter]] = {track.parameters[parameter], sigma_of(track, parameter)};
}

/// Ids are text, since a JavaScript number cannot hold 64 bits.
FloatJson tracks_json(const Hits& event, const Positions& positions, const Result& result, const Truth* truth,
                      const validation::Judgement& judgement) {
  std::map<std::int64_t, std::vector<int>> hits_of;
  for (const auto& [hit_id, track_id] : result.assignments) {
    const auto position = positions.find(hit_id);
    if (position == positions.end())
      throw EventError(fmt::format("track {} has hit {}, which the event lacks; is the result of another?", track_id,
                                   event.id_text(hit_id)));
    hits_of[track_id].push_back(position->second);
  }
  FloatJson tracks = FloatJson::array();
  for (const auto& [id, hits] : hits_of) {
    FloatJson& drawn = tracks.emplace_back(FloatJson{{"id", std::to_string(id)}, {"kind", "track"}, {"hits", hits}});
    if (const auto fit = result.tracks.find(id); fit != result.tracks.end()) add_fit(fit->second, drawn);
    if (const auto verdict = judgement.tracks.find(id); verdict != judgement.tracks.end()) {
      const auto& [kind, particle, shared_hits] = verdict->second;
      drawn["kind"] = kVerdictNames[static_cast<int>(kind)];
      if (kind == validation::Verdict::Kind::kFound || kind == validation::Verdict::Kind::kDuplicate)
        drawn.update({{"particle", truth->id_text(particle)}, {"shared", shared_hits}});
    }
  }
  return tracks;
}

void add_missed(const Positions& positions, const Truth& truth, const validation::Judgement& judgement,
                FloatJson& tracks) {
  std::unordered_map<std::int64_t, std::vector<int>> hits_of;
  for (const TrueHit& hit : truth.hits) hits_of[hit.particle].push_back(positions.at(hit.hit_id));
  for (const Particle* particle : judgement.counted) {
    if (judgement.track_of.contains(particle->id)) continue;
    const auto [px, py, pz] = particle->momentum;
    tracks.push_back({{"id", truth.id_text(particle->id)},
                      {"kind", "missed"},
                      {"hits", hits_of[particle->id]},
                      {"origin", particle->vertex},
                      {"pt", std::hypot(px, py)},
                      {"phi", {std::atan2(py, px), nullptr}},
                      {"eta", {std::asinh(pz / std::hypot(px, py)), nullptr}}});
  }
}

/// Corners are rounded to 0.01 mm, which keeps the page small.
FloatJson modules_json(const ModuleTable& table) {
  FloatJson modules = FloatJson::array();
  for (const Module& module : table.modules) {
    std::vector<Triple> corners;
    table.for_each_corner(module, [&](Triple corner) {
      for (float& coordinate : corner) coordinate = std::round(100 * coordinate) / 100;
      corners.push_back(corner);
    });
    modules.push_back({{"live", module.is_live}, {"corners", corners}});
  }
  return modules;
}

}  // namespace

std::string scene_json(const std::string& title, const Hits& hits, const Result& result, const Truth* truth,
                       const validation::ScoreCuts& cuts, const ModuleTable* modules) {
  Positions positions(hits.size());
  for (int hit = 0; hit < std::ssize(hits.id); ++hit) positions[hits.id[hit]] = hit;
  const validation::Judgement judgement =
      truth != nullptr ? validation::Score(cuts).judge(*truth, result.assignments) : validation::Judgement{};
  FloatJson scene{{"title", title},
                  {"tracks", tracks_json(hits, positions, result, truth, judgement)},
                  {"vertices", FloatJson::array()}};
  if (modules != nullptr) scene["modules"] = modules_json(*modules);
  scene["x"] = hits.x;
  scene["y"] = hits.y;
  scene["z"] = hits.z;
  if (truth != nullptr) add_missed(positions, *truth, judgement, scene["tracks"]);
  for (const Vertex& vertex : result.vertices) {
    scene["vertices"].push_back({{"kind", vertex.kind == Vertex::Kind::kPrimary ? "primary" : "displaced"},
                                 {"position", vertex.position},
                                 {"tracks", vertex.tracks},
                                 {"chi2", vertex.chi2},
                                 {"ndf", vertex.ndf},
                                 {"mass", vertex.mass}});
  }
  return scene.dump(-1, ' ', false, FloatJson::error_handler_t::replace);
}

}  // namespace sagitta::display
