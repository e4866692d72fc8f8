#include "model/search/pieces.hpp"

#include <map>

namespace heddle::model {
namespace {

// Where most pieces end soon, or have no others to spare, cutting would be the whole search.
constexpr std::size_t runs_for_a_piece = 4;
// A piece counts as this many events deeper for each run. A revisit makes depth a poor guide to the
// size of a search by graph, and what follows a blocked execution is often blocked too.
constexpr std::size_t handicap_for_a_run = 10;
constexpr std::size_t handicap_for_a_block = 20;

}  // namespace

Outcome cut(Pieces& pieces, std::size_t wanted, const std::function<Outcome(Strategy&)>& run) {
  struct Candidate {
    Pieces::iterator piece;
    std::size_t handicap = 0;
  };
  std::multimap<std::size_t, Candidate> by_size;
  const auto offer = [&](Candidate one) {
    by_size.emplace((*one.piece)->depth() + one.handicap, one);
  };
  for (auto piece = pieces.begin(); piece != pieces.end(); ++piece) offer({piece});
  for (auto runs = wanted * runs_for_a_piece;
       !pieces.empty() && pieces.size() < wanted && runs > 0;) {
    auto [piece, handicap] = by_size.extract(by_size.begin()).mapped();
    if (auto rest = (*piece)->split()) {
      offer({pieces.insert(std::next(piece), std::move(rest)), handicap});
    } else if (!(*piece)->begin_execution()) {
      pieces.erase(piece);
      continue;
    } else if (const Outcome outcome = run(**piece); outcome != Outcome::go_on) {
      return outcome;
    } else {
      --runs;
      handicap += (*piece)->is_by_graph()   ? handicap_for_a_run
                  : (*piece)->was_blocked() ? handicap_for_a_block
                                            : 0;
    }
    offer({piece, handicap});
  }
  return Outcome::go_on;
}

}  // namespace heddle::model
