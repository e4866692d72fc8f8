#include "runtime/blame.hpp"

#include <fmt/format.h>

#include <cstring>
#include <new>
#include <system_error>
#include <utility>

namespace heddle {
namespace {

template <class... Arguments>
Blame worded(Fault::Type type, fmt::format_string<Arguments...> form, Arguments&&... arguments) {
  Blame blame{type};
  fmt::format_to_n(blame.what.data(), blame.what.size() - 1, form,
                   std::forward<Arguments>(arguments)...);
  return blame;
}

const char* own_doing(const Death& death) {
  if (death.cause == Death::Cause::exit) return "called exit";
  if (death.cause == Death::Cause::refused_call) return "made a call that its library refused";
  switch (death.number) {
    case SIGSEGV: return "crashed with a segmentation fault";
    case SIGBUS: return "crashed with a bus error";
    case SIGFPE: return "crashed with an arithmetic error";
    case SIGABRT: return "aborted";
    default: return "crashed with an illegal instruction";
  }
}

const char* sender_of(int signal) {
  if (signal == SIGXCPU) return "for the limit on CPU time (ulimit -t)";
  return signal == SIGXFSZ ? "for the limit on a file's size (ulimit -f)" : "from outside";
}

}  // namespace

const char* lack_of(int shortage) {
  switch (shortage) {
    case ENOMEM: return "memory (ulimit -v)";
    case EFBIG: return "room in a file (ulimit -f)";
    case EMFILE:
    case ENFILE: return "file descriptors (ulimit -n)";
    case EAGAIN: return "threads or memory (ulimit -u, ulimit -v)";
    default: return "disk space";
  }
}

Blame blame_for(const Death& death) {
  using enum Death::Cause;
  constexpr auto killed = Fault::Type::killed;
  switch (death.cause) {
    case unseen: return worded(killed, "ended without a sign of why");
    case sent_signal:
      return worded(killed, "got signal {} {}", death.number, sender_of(death.number));
    case lost_page:
      return worded(killed, "lost a page of a mapped file, as on a full or failing disk");
    case failed_call:
      return worded(killed, "was ended by a failure inside its library (code {})", death.number);
    case own_signal:
    case exit:
    case refused_call: break;
  }
  if (death.shortage == 0) return worded(Fault::Type::crash, "{}", own_doing(death));
  return worded(killed, "{} when it had run out of {}", own_doing(death), lack_of(death.shortage));
}

Blame blame_for_exception() {
  const auto short_of = [](int shortage) {
    return worded(Fault::Type::limit, "ran out of {}", lack_of(shortage));
  };
  const auto thrown = [](const std::exception& error) {
    return worded(Fault::Type::crash, "threw an exception: {}", error.what());
  };
  try {
    throw;
  } catch (const std::bad_array_new_length& error) {
    return thrown(error);
  } catch (const std::bad_alloc&) {
    return short_of(ENOMEM);
  } catch (const std::system_error& error) {
    const auto condition = error.code().default_error_condition();
    const int code = condition.category() == std::generic_category() ? condition.value() : 0;
    return is_shortage(code) || code == EAGAIN ? short_of(code) : thrown(error);
  } catch (const std::exception& error) {
    return thrown(error);
  } catch (...) {
    return worded(Fault::Type::crash, "threw an exception");
  }
}

}  // namespace heddle
