#include "campaign/attempt.hpp"

#include "base/error.hpp"
#include "runtime/blame.hpp"

namespace heddle {

std::optional<Result> attempt(const std::function<void()>& work, StopToken stop,
                              const std::string& file) {
  Finding finding;
  try {
    work();
    return std::nullopt;
  } catch (const Interrupted& error) {
    finding = {.verdict = Verdict::inconclusive, .message = error.what()};
  } catch (const OutOfBudget& error) {
    finding = {.verdict = Verdict::inconclusive, .message = error.what()};
  } catch (const Unavailable& error) {
    finding = {.verdict = Verdict::unavailable, .message = error.what()};
  } catch (const std::bad_alloc&) {
    finding = {.verdict = Verdict::inconclusive, .message = "this host ran out of memory"};
  } catch (const std::exception& error) {
    finding = stop.requested()
                  ? Finding{.verdict = Verdict::inconclusive, .message = Interrupted{}.what()}
                  : Finding{.verdict = Verdict::error, .message = error.what()};
    if (const Blame blame = blame_for_exception(); !blame.is_subjects()) {
      finding.message += std::string{": heddle "} + blame.what.data();
    }
  }
  const bool names_it = (' ' + finding.message).find(' ' + file + ": ") != std::string::npos;
  if (!file.empty() && !names_it) finding.message.insert(0, file + ": ");
  return Result{.finding = finding, .file = file};
}

}  // namespace heddle
