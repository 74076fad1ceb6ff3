// What the positions of hits alone say against a detector description.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/detector/detector.hpp"
#include "common/detector/layer_index.hpp"
#include "common/event/event.hpp"

namespace sagitta {

/// Such as "layer at r = 500 mm".
std::string name_of(const Layer& layer);

/// How many hits lie on each layer, and where the others lie. It adds up over events.
class HitCensus {
 public:
  /// The layers must outlive it.
  explicit HitCensus(const std::vector<Layer>& layers);

  /// Counts a hit, and returns its layer or LayerIndex::kNone.
  int add(RadialPoint hit);
  [[nodiscard]] const LayerIndex& index() const { return index_; }
  [[nodiscard]] std::size_t hits_off_layers() const { return hits_off_layers_; }

  /// Hits on no layer that lie side by side near a layer with far fewer of its own.
  struct Move {
    std::size_t hits;
    const Layer* layer;
    float position;  ///< mm; the radius or z of their middle
    float distance;  ///< from the layer's

    [[nodiscard]] std::string finding() const;
    [[nodiscard]] bool is_likelier_than(const Move& other) const {
      return static_cast<float>(hits) * other.distance > static_cast<float>(other.hits) * distance;
    }
  };
  [[nodiscard]] std::optional<Move> move_of(int layer) const;
  /// The likeliest one, if such moves explain a third of the hits on no layer.
  [[nodiscard]] std::optional<Move> moved_layer() const;
  /// The cause and the next step, if most of them lie in the continuation of layers.
  [[nodiscard]] std::optional<std::string> short_layer() const;

 private:
  struct Counts {
    std::size_t on = 0;
    std::size_t beyond_edge = 0;
    std::vector<float> beside;  ///< the radius or z of the hits on no layer that would be its own if it were moved
  };

  const std::vector<Layer>* layers_;
  LayerIndex index_;
  std::vector<Counts> counts_;
  std::size_t hits_off_layers_ = 0;
};

/// Whether so many of an event's hits lie on no layer that it cannot be this detector's. A few are noise, and up to
/// half may be those of layers that the description leaves out. The hits must be finite.
bool is_another_detectors(const Detector& detector, HitColumns hits, std::size_t hits_outside);

/// For such an event: the likely cause, and what to do about it.
std::string explain_off_layer_hits(const Detector& detector, HitColumns hits);

}  // namespace sagitta
