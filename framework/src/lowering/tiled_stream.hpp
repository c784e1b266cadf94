// Walks each core's tiles in runs that share their code.
#pragma once

#include "lowering/tiling.hpp"

namespace tilelab::internal {

/// The tile walker: the micro-ops of a lowered kernel, one walk a core.
class TiledStream final : public MicroOpStream {
 public:
  TiledStream(std::shared_ptr<const Tiling> tiling, const Distribution& distribution, int slots,
              std::vector<Placement> placements)
      : tiling_(std::move(tiling)), distribution_(distribution), slots_(slots), placements_(std::move(placements)) {}

  int walks() const override { return distribution_.cores; }
  bool walk(int walk_index, RunReader& reader) const override;
  void for_each_class(const std::function<void(const TileClass&)>& visit) const override {
    tiling_->for_each_class(distribution_, visit);
  }

  std::span<const Placement> placements() const override { return placements_; }
  int slots() const override { return slots_; }
  int codes() const override { return static_cast<int>(tiling_->codes().size()); }
  std::optional<Shape> space() const override { return tiling_->grid().space(); }
  int64_t needed_elements(int source) const override;
  std::optional<int64_t> needed_result_bytes(int tensor) const override;
  bool is_avoidable() const override { return tiling_->group().merges_partials; }

 private:
  std::shared_ptr<const Tiling> tiling_;
  Distribution distribution_;
  int slots_;
  std::vector<Placement> placements_;
};

}  // namespace tilelab::internal
