// The changes that one run makes to what lines of source do. Each front end asks it about the lines
// that it could change, so it also comes to know which those are.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <tuple>
#include <vector>

#include "core/change.hpp"
#include "core/trace.hpp"

namespace heddle {

// What one action of one line is to do. Where it has nothing, that is as it was written.
struct Override {
  std::optional<Change> own{};
  std::optional<Strength> before{};
  std::optional<Strength> after{};

  [[nodiscard]] bool removes() const { return own && own->to.is_absent(); }
};

// Any thread may use it.
class Overrides {
 public:
  explicit Overrides(std::vector<Change> changes) : changes_{std::move(changes)} {}

  // Null unless the facts have changes.
  static std::shared_ptr<Overrides> in(const Facts& facts);
  // Makes `origin` that of a run with `overrides`, which may be null.
  static void apply(const std::shared_ptr<Overrides>& overrides, Origin& origin);

  [[nodiscard]] const std::vector<Change>& changes() const { return changes_; }
  [[nodiscard]] Override of(const Change& line) const;

  // The line has run.
  void note(const Change& line);
  // It is to stay as it is, whenever it is noted. Without a file, that goes for all of its action.
  void fix(const Change& line);
  [[nodiscard]] std::vector<Change> lines() const;

 private:
  std::vector<Change> changes_;
  mutable std::mutex mutex_;
  std::vector<Change> lines_;
  std::vector<Change> fixed_;
};

// Spares one thread the search and the lock at each step.
class OverrideCache {
 public:
  explicit OverrideCache(std::shared_ptr<Overrides> overrides = nullptr)
      : overrides_{std::move(overrides)} {}

  // Without any, it is not to be asked.
  explicit operator bool() const { return overrides_ != nullptr; }
  Overrides* operator->() const { return overrides_.get(); }

  // `line` lacks its file and number, which are the site's.
  const Override& find(Site site, Change line) { return look_up(site, std::move(line), false); }
  // The same, for a line that `weaken` and `repair` are to know of.
  const Override& meet(Site site, Change line) { return look_up(site, std::move(line), true); }

 private:
  using Key = std::tuple<std::uint32_t, const char*, Action, Route, Order, Scope,
                         std::optional<Order>, bool, bool>;

  const Override& look_up(Site site, Change line, bool is_noted);

  std::shared_ptr<Overrides> overrides_;
  std::map<Key, Override> known_;
};

}  // namespace heddle
