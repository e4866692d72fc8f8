// The instructions of PTX's litmus tests that are modelled.
#pragma once

#include <optional>
#include <string_view>

#include "frontends/litmus/test.hpp"

namespace heddle::litmus {

struct Mnemonic {
  Instruction instruction;  // Without its operands.
  // A letter for each of them: r is the result, x a location, v the value, o the other, l a label.
  std::string_view operands;
};

// Such as "atom.acq_rel.gpu.add", in either case.
std::optional<Mnemonic> mnemonic_named(std::string_view name);

}  // namespace heddle::litmus
