#include "core/overrides.hpp"

#include <algorithm>

namespace heddle {

std::shared_ptr<Overrides> Overrides::in(const Facts& facts) {
  const auto found = facts.find(changes_fact);
  return found == facts.end() ? nullptr : std::make_shared<Overrides>(parse_changes(found->second));
}

void Overrides::apply(const std::shared_ptr<Overrides>& overrides, Origin& origin) {
  origin.overrides = overrides;
  if (overrides && !overrides->changes().empty())
    origin.facts[changes_fact] = format_changes(overrides->changes());
}

Override Overrides::of(const Change& line) const {
  Override found;
  for (const Change& one : changes_) {
    if (!are_of_one_line(one, line)) continue;
    switch (one.position) {
      case Change::Position::before: found.before = one.to; break;
      case Change::Position::at: found.own = one; break;
      case Change::Position::after: found.after = one.to; break;
    }
  }
  return found;
}

void Overrides::note(const Change& line) {
  const std::lock_guard lock{mutex_};
  const auto known =
      std::ranges::find_if(lines_, [&](const Change& one) { return are_of_one_line(one, line); });
  if (known == lines_.end()) return lines_.push_back(line);
  known->takes_scope = known->takes_scope && line.takes_scope;
  known->takes_a_neighbour = known->takes_a_neighbour && line.takes_a_neighbour;
}

void Overrides::fix(const Change& line) {
  const std::lock_guard lock{mutex_};
  if (std::ranges::none_of(fixed_, [&](const Change& one) { return are_of_one_line(one, line); }))
    fixed_.push_back(line);
}

std::vector<Change> Overrides::lines() const {
  const std::lock_guard lock{mutex_};
  auto all = lines_;
  std::erase_if(all, [&](const Change& line) {
    return std::ranges::any_of(fixed_, [&](const Change& one) {
      return one.file.empty() ? one.action == line.action : are_of_one_line(one, line);
    });
  });
  std::ranges::sort(all, comes_before);
  return all;
}

const Override& OverrideCache::look_up(Site site, Change line, bool is_noted) {
  const auto [entry, is_new] = known_.try_emplace(
      {site.line, site.file, line.action, line.route, line.written.order, line.written.scope,
       line.written.if_lost, line.takes_a_neighbour, is_noted});
  if (!is_new || site.line == 0) return entry->second;
  line.file = site.file;
  line.line = site.line;
  if (is_noted) overrides_->note(line);
  return entry->second = overrides_->of(line);
}

}  // namespace heddle
