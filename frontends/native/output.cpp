#include "frontends/native/output.hpp"

#include <stdio_ext.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdio>

namespace heddle::native {
namespace {

constexpr off_t most_kept = 64 * 1024;

void send_output_to(const Descriptor& file) {
  __fpurge(stdout);
  dup2(file.number(), STDOUT_FILENO);
  dup2(file.number(), STDERR_FILENO);
}

}  // namespace

// An execution may be abandoned within printf, so the streams take no locks.
void discard_output() {
  send_output_to({"/dev/null", O_WRONLY});
  for (std::FILE* stream : {stdout, stderr}) __fsetlocking(stream, FSETLOCKING_BYCALLER);
}

KeptOutput::KeptOutput() : file_{memfd_create("output", MFD_CLOEXEC)} {
  send_output_to(file_);
  fcntl(file_.number(), F_SETFL, O_APPEND);
  std::setvbuf(stdout, nullptr, _IONBF, 0);
}

std::string KeptOutput::take() const {
  const off_t end = lseek(file_.number(), 0, SEEK_END);
  const off_t size = std::clamp<off_t>(end, 0, most_kept);
  std::string text(static_cast<std::size_t>(size), ' ');
  if (size > 0 && (pread(file_.number(), text.data(), text.size(), end - size) != size ||
                   ftruncate(file_.number(), 0) != 0)) {
    throw system_error("cannot read what the program printed");
  }
  return text;
}

}  // namespace heddle::native
