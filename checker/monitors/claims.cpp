#include "checker/monitors/claims.hpp"

#include "checker/monitors/claim_monitors.hpp"
#include "core/operation_order.hpp"

namespace heddle {

Claims claims_of(const Criteria& criteria) {
  Claims claims{.see_results = criteria.spec && !is_by_real_time(criteria.settings)};
  for (const Property& property : criteria.properties) {
    if (property.mode != Property::Mode::always || property.needs.after_each_write) continue;
    if (property.monitor) {
      const auto& monitor = *property.monitor;
      claims.see_marks |= monitor.minds(MomentType::mark);
      claims.count_round_trips |= monitor.counts_round_trips();
      claims.see_early_calls |= monitor.minds(MomentType::call);
      claims.see_like_moments |=
          monitor.minds(MomentType::call) || monitor.minds(MomentType::reply);
      continue;
    }
    claims.see_results = claims.see_marks = true;
    if (!property.ignores_time) claims.see_every_order = claims.see_early_calls = true;
  }
  if (claims.see_every_order) return claims;
  claims.monitors = [criteria] { return std::make_unique<ClaimMonitors>(criteria); };
  return claims;
}

}  // namespace heddle
