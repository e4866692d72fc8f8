// Which heddle this is.
#pragma once

namespace heddle {

const char* build_version();
// Empty if the source was not in git.
const char* build_commit();

}  // namespace heddle
