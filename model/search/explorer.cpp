#include "model/search/explorer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "base/error.hpp"
#include "base/random.hpp"
#include "model/search/state_search.hpp"

namespace heddle::model {
namespace {

// All limits that steer a search are in moves, not in time, so that a search is the same on every
// host.
constexpr std::uint64_t moves_of_a_short_search = 100'000;
constexpr std::uint64_t no_limit = std::numeric_limits<std::uint64_t>::max();
// Splitting a search of interleavings adds executions that come to nothing.
constexpr std::uint64_t moves_worth_splitting = 3'000'000;
// Trying states may take a part of the time that the executions would. Helpers make a state dearer.
constexpr double moves_for_a_state = 50;
constexpr double moves_for_a_state_with_helpers = 300;
constexpr double moves_beyond_any_cluster = 1e13;
constexpr std::size_t pieces_of_graphs = 2048;
constexpr std::size_t pieces_of_interleavings = 256;
constexpr std::size_t pieces_of_a_shard = 64;
// Each piece keeps an execution.
constexpr std::size_t most_kept_moves = 300'000;
constexpr std::uint64_t moves_for_one_of_an_estimate = 32;
constexpr std::uint64_t moves_of_a_first_estimate = 20'000;
constexpr Seconds time_between_reports{0.1};

}  // namespace

Explorer::Explorer(Search& search, const TraceSink& sink, const StrategyKind& kind,
                   std::uint64_t seed, std::uint32_t nth, std::uint32_t engines)
    : search_{search},
      engine_{search.engine},
      share_{search.share},
      sink_{sink},
      kind_{kind},
      context_{.seed = seed,
               .settings = engine_.settings(),
               .execution = engine_.execution(),
               .has_graph = engine_.consistency() != nullptr,
               .sees_failed_tries = engine_.claims().see_every_order},
      nth_{nth},
      engines_{engines} {}

// A graph does not say who was starved, or which lanes were in a spin together. So where that can
// cause a hang, the interleavings are searched for one first.
bool Explorer::run() {
  const auto strategy = kind_.make(context_);
  if (!kind_.is_systematic) {
    return Executor{search_, sink_, kind_, context_}.sample(*strategy) != Outcome::stopped;
  }
  if (strategy->is_by_graph() && engine_.restricts_progress()) {
    context_.has_graph = false;
    if (run_stage(2 * nth_) == Outcome::stopped) return false;
    context_.has_graph = true;
  }
  return run_stage(2 * nth_ + 1) != Outcome::stopped;
}

// Until they part, all jobs change their reductions alike. One that changes them later no longer
// has the others' pieces.
Outcome Explorer::run_stage(std::uint32_t stage) {
  share_.piece = {stage, share_.assists ? PieceId::assistance : PieceId::start};
  engine_.start_with(
      {.orders_twins = search_.batch.uses_symmetry && engine_.fairness().guarantees_all()});
  is_alone_ = search_.batch.share == nullptr;
  has_parted_ = false;
  executions_before_ = share_.search.executions;
  Outcome outcome = exhaust();
  while (outcome == Outcome::again) {
    if (has_parted_ && share_.piece.number == PieceId::assistance) return Outcome::stopped;
    is_alone_ = is_alone_ || has_parted_;
    outcome = exhaust();
  }
  for (const CountingSpin& spin : engine_.reductions().counting_spins) {
    share_.search.is_bounded = true;
    search_.caveats.insert(fmt::format(
        "The loop at {} changes its own variables or leaves a mark at each try, and did not end "
        "within --set max-steps. It was taken to be waiting once more than {} of its tries had "
        "failed, so what it does after those was not explored (--set max-tries).",
        describe(spin.site), engine_.settings().text("max-tries")));
  }
  if (outcome != Outcome::stopped) report(1);
  return outcome;
}

bool Explorer::allows_states() const {
  return kind_.by_states != ByStates::never && engine_.consistency() == nullptr &&
         !engine_.claims().see_every_order &&
         (kind_.by_states == ByStates::only ||
          (engine_.can_undo() && search_.batch.repeats == Batch::exhaust));
}

// A short search comes first, which ends most scenarios and tells how large the others are.
Outcome Explorer::exhaust() {
  const bool begins_stage =
      is_alone_ || (!share_.assists && share_.search.is_in_shard({share_.piece.stage}));
  Executor executor{search_, sink_, kind_, context_};
  executor.submitter().submits_passes = begins_stage;
  Pieces pieces;
  pieces.push_back(kind_.make(context_));
  size_ = shown_ = {};
  effort_ = counted_ = counted_as_blocked_ = 0;

  if (kind_.by_states != ByStates::only) {
    const Outcome outcome =
        run_pieces(executor, pieces, has_shards() ? 1 : moves_of_a_short_search);
    if (outcome != Outcome::go_on || pieces.empty()) return outcome;
    size_ = refine_estimate(moves_of_a_short_search);
  }
  if (const auto outcome = try_states(executor)) return *outcome;

  executor.submitter().submits_passes = begins_stage;
  const Outcome outcome = run_pieces(executor, pieces, moves_before_splitting());
  return outcome != Outcome::go_on || pieces.empty() ? outcome : exhaust_pieces(executor, pieces);
}

std::uint64_t Explorer::moves_before_splitting() const {
  if (is_alone_) return no_limit;
  const bool is_split_at_once =
      has_shards() || context_.has_graph || size_.moves > 3 * moves_worth_splitting;
  return is_split_at_once ? 0 : moves_worth_splitting;
}

// Nothing if the executions must be searched after all. Shards cannot share their states, so they
// try them only where the executions are too many, and then one shard takes the whole.
std::optional<Outcome> Explorer::try_states(Executor& executor) {
  const bool has_no_size = kind_.by_states == ByStates::only || size_.is_too_low;
  if (!allows_states()) return std::nullopt;
  if (has_shards()) {
    if (!has_no_size && size_.moves <= moves_beyond_any_cluster) return std::nullopt;
    if (!share_.search.is_in_shard({share_.piece.stage})) return Outcome::finished;
  }
  const double cost =
      engine_.machine().has_helpers() ? moves_for_a_state_with_helpers : moves_for_a_state;
  const auto outcome = exhaust_states(
      executor, has_no_size ? std::numeric_limits<double>::infinity() : size_.moves / cost);
  if (outcome || !has_shards()) return outcome;
  if (share_.assists) return Outcome::stopped;
  is_alone_ = true;
  return std::nullopt;
}

std::optional<Outcome> Explorer::exhaust_states(Executor& executor, double most_states) {
  std::optional<SharedSearch> own;
  if (is_alone_ && search_.batch.share != nullptr)
    own.emplace(Shard{}, 0, share_.search.bytes_in_use());
  SharedSearch& shared = own ? *own : share_.search;
  const auto table = shared.visited();  // Its size tells afterwards why the search gave up.
  executor.submitter().submits_passes = true;
  has_parted_ = true;
  const auto order =
      share_.assists && !is_alone_ ? derive(context_.seed, ++shared.assistants) | 1U : 0;
  auto outcome = search_states(search_, executor.submitter(), {shared, most_states, order},
                               [&](double part) { report(part); });
  if (outcome == Outcome::finished) shared.keep_visited();
  if (own) share_.search.states += own->states;
  if (!outcome && kind_.by_states == ByStates::only && !search_.has_room_for(0))
    throw OutOfBudget{};
  return outcome;
}

Outcome Explorer::exhaust_pieces(Executor& executor, Pieces& pieces) {
  const auto length = executor.moves() / (executor.executions() + 1) + 1;
  const auto shards = share_.search.shard().count;
  const auto wanted =
      std::max(std::min(context_.has_graph ? pieces_of_graphs : pieces_of_interleavings,
                        most_kept_moves / length),
               pieces_of_a_shard * shards);
  Outcome outcome = executor.add_early_reads(pieces);
  if (outcome == Outcome::go_on) {
    outcome = cut(pieces, wanted, [&](Strategy& piece) { return executor.run(piece); });
  }
  if (outcome == Outcome::go_on) outcome = executor.add_early_reads(pieces);
  if (outcome != Outcome::go_on) return outcome;
  count(executor);

  has_parted_ = true;
  if (!share_.search.agrees_on(share_.piece.stage, executor.hash().add(pieces.size()))) {
    return Outcome::again;
  }
  executor.submitter().submits_passes = true;
  for (PieceId id{share_.piece.stage, PieceId::first}; !pieces.empty(); ++id.number) {
    Pieces one;
    one.splice(one.end(), pieces, pieces.begin());
    if (!share_.search.wants(id)) return Outcome::stopped;
    if (!share_.search.claim(id)) continue;
    share_.piece = id;
    if (outcome = run_pieces(executor, one, no_limit); outcome != Outcome::go_on) return outcome;
  }
  return Outcome::go_on;
}

Outcome Explorer::run_pieces(Executor& executor, Pieces& pieces, std::uint64_t most_moves) {
  constexpr std::uint64_t executions_between_reports = 256;
  const Outcome outcome = executor.run(pieces, [&] {
    if (executor.executions() >= counted_ + executions_between_reports ||
        (since_count_.elapsed() > time_between_reports && executor.executions() > 1)) {
      count(executor);
    }
    return executor.moves() >= most_moves;
  });
  if (is_alone_ || !has_parted_) since_count_ = {};  // No estimate is needed for what has ended.
  count(executor);
  return outcome;
}

void Explorer::count(Executor& executor) {
  const auto ended = executor.executions() - std::exchange(counted_, executor.executions());
  const auto blocked = executor.blocked() - std::exchange(counted_as_blocked_, executor.blocked());
  const bool is_slow = std::exchange(since_count_, {}).elapsed() > time_between_reports;
  if (!executor.submitter().submits_passes) return;
  const auto so_far = static_cast<double>((share_.search.executions += ended) - executions_before_);
  share_.search.blocked += blocked;
  if (share_.assists || (effort_ == 0 && !is_slow)) return;
  if (effort_ == 0 || executor.moves() > 2 * effort_ * moves_for_one_of_an_estimate) {
    // When this comes depends on the time, so it must teach the search nothing.
    FailingReads known = engine_.failing_reads();
    // A move of a kernel can take seconds, so it is no more than has been searched.
    refine_estimate(std::max(2 * effort_, std::min(moves_of_a_first_estimate, executor.moves())));
    engine_.failing_reads() = std::move(known);
  }
  const double own = shown_.executions / (has_shards() ? share_.search.shard().count : 1);
  if (effort_ > 0) report(so_far / (so_far < own ? own : 2 * so_far + 1));
}

// Each estimate is right on average, and counts as much as all before it. Gives the new one alone.
Estimate Explorer::refine_estimate(std::uint64_t effort) {
  const Estimate next = estimate(kind_, context_, search_, effort);
  if (search_.must_stop()) return next;
  const double old = effort_ == 0 || shown_.is_too_low ? 0 : 0.5;
  shown_ = {old * shown_.executions + (1 - old) * next.executions, 0, next.is_too_low};
  effort_ = effort;
  return next;
}

void Explorer::report(double part) {
  if (share_.assists) return;
  const bool has_two_stages = engine_.consistency() != nullptr && engine_.restricts_progress();
  if (has_two_stages) part = (part + share_.piece.stage % 2) / 2;
  share_.search.part_done = (nth_ + part) / engines_;
}

}  // namespace heddle::model
