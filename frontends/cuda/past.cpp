#include "frontends/cuda/past.hpp"

namespace heddle::cuda {
namespace {

template <class Items, class... Equal>
void sort_and_thin(Items& items, Equal... equal) {
  std::sort(items.rbegin(), items.rend());
  items.erase(std::unique(items.begin(), items.end(), equal...), items.end());
}

}  // namespace

Past Gathering::take(DevicePort& port) {
  sort_and_thin(points_);
  sort_and_thin(causes_);
  Past past{points_.size() == 1 ? points_.front() : port.point_after(points_)};
  if (causes_.size() == 1) {
    past.causes = causes_.front();
  } else if (!causes_.empty()) {
    Causes all;
    for (const auto& some : causes_) all.insert(all.end(), some->begin(), some->end());
    sort_and_thin(all, [](auto a, auto b) { return a.first == b.first; });
    past.causes = std::make_shared<const Causes>(std::move(all));
  }
  points_.clear();
  causes_.clear();
  return past;
}

}  // namespace heddle::cuda
