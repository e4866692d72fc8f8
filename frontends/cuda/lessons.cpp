#include "frontends/cuda/lessons.hpp"

#include <fmt/format.h>

#include <sstream>

namespace heddle::cuda {
namespace {

constexpr const char* lessons_fact = "learned-of-kernels";

}  // namespace

Lessons::Lessons(const Facts& facts) {
  std::istringstream text{facts.contains(lessons_fact) ? facts.at(lessons_fact) : ""};
  std::uint32_t kind = 0;
  std::uint32_t task = 0;
  for (Word place = 0; text >> kind >> task >> place;)
    known_.emplace(static_cast<Kind>(kind), task, place);
}

bool Lessons::learn() {
  known_.insert(fresh_.begin(), fresh_.end());
  return !std::exchange(fresh_, {}).empty();
}

// A crowded task has no use for what is known of its granules, which may be much.
void Lessons::add_to(Facts& facts) const {
  std::string text;
  for (const auto& [kind, task, place] : std::set<Lesson>{known_.begin(), known_.end()}) {
    if (kind == Kind::contended && has(Kind::crowded, task) && !has(Kind::cannot_be_crowded, task))
      continue;
    text += fmt::format("{} {} {} ", static_cast<int>(kind), task, place);
  }
  if (!text.empty()) facts[lessons_fact] = text;
}

}  // namespace heddle::cuda
