#include "common/wire/convert.hpp"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <numeric>

#include "common/system/printable.hpp"

namespace sagitta {

static_assert(std::endian::native == std::endian::little, "hits travel as the host stores them");

/// A Vertex is its integers and then its numbers, in the protocol's order.
constexpr int kVertexIntegers = 4;
constexpr int kVertexNumbers = 16;
static_assert(offsetof(Vertex, position) == kVertexIntegers * sizeof(int) &&
              sizeof(Vertex) == (kVertexIntegers + kVertexNumbers) * sizeof(int));

struct VertexWords {
  std::array<std::int32_t, kVertexIntegers> integers;
  std::array<float, kVertexNumbers> numbers;
};

void append_event(std::uint64_t id, HitColumns hits, proto::Events& events) {
  events.add_ids(id);
  events.add_hit_counts(static_cast<std::uint32_t>(hits.size()));
  std::string& bytes = *events.mutable_hits();
  if (bytes.empty()) bytes.reserve(hits.size() * kBytesPerHit);
  for (const auto column : {hits.x, hits.y, hits.z})
    bytes.append(reinterpret_cast<const char*>(column.data()), column.size_bytes());
}

bool is_consistent(const proto::Events& events) {
  return events.ids_size() == events.hit_counts_size() &&
         std::accumulate(events.hit_counts().begin(), events.hit_counts().end(), std::uint64_t{0}) * kBytesPerHit ==
             events.hits().size();
}

HitColumns columns_in(std::string_view bytes) {
  const std::size_t count = bytes.size() / kBytesPerHit;
  const std::span all(reinterpret_cast<const float*>(bytes.data()), 3 * count);
  return {all.first(count), all.subspan(count, count), all.last(count)};
}

void put(const Answer& answer, proto::Result& result) {
  result.set_id(answer.id);
  const auto* found = std::get_if<Reconstruction>(&answer.outcome);
  if (found == nullptr) {
    result.set_error(std::get<EventError>(answer.outcome).what());
    return;
  }
  proto::Tracks& tracks = *result.mutable_tracks();
  const auto count = static_cast<int>(found->tracks.size());
  tracks.mutable_parameters()->Reserve(count * kParameters);
  tracks.mutable_covariance()->Reserve(count * kCovarianceSize);
  for (const Track& track : found->tracks) {
    std::ranges::copy(track.parameters, tracks.mutable_parameters()->AddNAlreadyReserved(kParameters));
    std::ranges::copy(track.covariance, tracks.mutable_covariance()->AddNAlreadyReserved(kCovarianceSize));
    tracks.add_chi2(track.chi2);
    tracks.add_ndf(track.ndf);
    tracks.add_hit_counts(track.hit_count);
    tracks.add_vertex_ids(track.vertex);
  }
  for (const Vertex& vertex : found->vertices) {
    const auto words = std::bit_cast<VertexWords>(vertex);
    tracks.mutable_vertices()->mutable_integers()->Add(words.integers.begin(), words.integers.end());
    tracks.mutable_vertices()->mutable_numbers()->Add(words.numbers.begin(), words.numbers.end());
  }
  tracks.set_fired_lines(found->fired);
  tracks.set_decision_only(!found->is_kept);
  tracks.mutable_hits()->Add(found->track_hits.begin(), found->track_hits.end());
  tracks.set_hits_outside(found->hits_outside);
  tracks.set_hits_repeated(found->hits_repeated);
  tracks.set_hits_noisy(found->hits_noisy);
  tracks.set_saturated(found->saturated);
}

Outcome outcome_of(const proto::Result& result, std::size_t hit_count) {
  if (!result.has_tracks()) return EventError(printable(result.error(), 1000));
  const proto::Tracks& tracks = result.tracks();
  const std::int64_t count = tracks.chi2_size();
  const auto is_hit = [&](std::int32_t hit) { return hit >= 0 && static_cast<std::size_t>(hit) < hit_count; };
  const int vertices = tracks.vertices().numbers_size() / kVertexNumbers;
  if (tracks.vertex_ids_size() != count || tracks.vertices().integers_size() != vertices * kVertexIntegers ||
      tracks.parameters_size() != count * kParameters || tracks.covariance_size() != count * kCovarianceSize ||
      tracks.ndf_size() != count || tracks.hit_counts_size() != count || !std::ranges::all_of(tracks.hits(), is_hit) ||
      std::ranges::any_of(tracks.hit_counts(), [](std::int32_t hits) { return hits < 0; }) ||
      std::accumulate(tracks.hit_counts().begin(), tracks.hit_counts().end(), std::int64_t{0}) != tracks.hits_size()) {
    return EventError("the service's result is malformed");
  }
  Reconstruction found;
  found.tracks.resize(count);
  for (int index = 0; index < count; ++index) {
    Track& track = found.tracks[index];
    std::copy_n(&tracks.parameters().Get(index * kParameters), kParameters, track.parameters);
    std::copy_n(&tracks.covariance().Get(index * kCovarianceSize), kCovarianceSize, track.covariance);
    track.chi2 = tracks.chi2(index);
    track.ndf = tracks.ndf(index);
    track.hit_count = tracks.hit_counts(index);
    track.vertex = tracks.vertex_ids(index);
  }
  for (int index = 0; index < vertices; ++index) {
    VertexWords words{};
    std::copy_n(&tracks.vertices().integers().Get(index * kVertexIntegers), kVertexIntegers, words.integers.begin());
    std::copy_n(&tracks.vertices().numbers().Get(index * kVertexNumbers), kVertexNumbers, words.numbers.begin());
    found.vertices.push_back(std::bit_cast<Vertex>(words));
  }
  found.fired = tracks.fired_lines();
  found.is_kept = !tracks.decision_only();
  found.track_hits.assign(tracks.hits().begin(), tracks.hits().end());
  found.hits_outside = tracks.hits_outside();
  found.hits_repeated = tracks.hits_repeated();
  found.hits_noisy = tracks.hits_noisy();
  found.saturated = tracks.saturated();
  return found;
}

void put(const Load& load, proto::Credit& credit) {
  credit.set_events(static_cast<std::uint32_t>(load.events));
  credit.set_bytes(load.bytes);
}

}  // namespace sagitta
