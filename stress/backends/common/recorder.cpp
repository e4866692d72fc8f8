#include "stress/backends/common/recorder.hpp"

#include <algorithm>
#include <string>

#include "base/error.hpp"
#include "stress/backends/common/last_words.hpp"

namespace heddle::common {

void Recorder::restart(const std::filesystem::path& path) {
  path_ = path;
  if (!writer_.is_open() && !writer_.open(path.c_str())) quit_unwritten();
  writer_.clear();
  texts_.clear();
}

TextId Recorder::intern(const char* text) {
  const auto known = std::ranges::find(texts_, text);
  if (known != texts_.end()) return static_cast<TextId>(known - texts_.begin());
  add(Text{}, bytes_of(text));
  texts_.push_back(text);
  return static_cast<TextId>(texts_.size() - 1);
}

void Recorder::publish() {
  if (!writer_.sync()) quit_unwritten();
}

void Recorder::quit_unwritten() const {
  const int cause = errno;
  give_up(system_error("cannot write " + path_.string(), cause).what());
}

}  // namespace heddle::common
