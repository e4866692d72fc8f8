// How the actors of a scenario are arranged on a GPU, which `--set placement` chooses.
#pragma once

#include <cstdint>

#include "heddle/address.hpp"

namespace heddle {

// Each is numbered from 0 within the one before it.
struct Coordinates {
  std::uint32_t block = 0;
  std::uint32_t warp = 0;
  std::uint32_t lane = 0;
};

// Actors fill it in order, so the last warp and the last block may not be full.
struct Grid {
  std::uint32_t blocks = 1;
  std::uint32_t warps = 1;  // Of a block.
  std::uint32_t lanes = 1;  // Of a warp.

  [[nodiscard]] HEDDLE_FN constexpr Coordinates coordinates_of(Actor actor) const {
    const std::uint32_t warp = number(actor) / lanes;
    return {warp / warps, warp % warps, number(actor) % lanes};
  }
};

}  // namespace heddle
