// Where results go, and the exit code that they add up to.
#pragma once

#include <cstdio>
#include <functional>
#include <optional>
#include <string>

#include "base/deadline.hpp"
#include "campaign/commands.hpp"
#include "cli/progress_line.hpp"
#include "core/finding.hpp"
#include "report/text.hpp"

namespace heddle::cli {

class Output {
 public:
  Output(std::string program, bool as_json);

  // Unless it has its own, its `seconds` are those since the result before.
  void report(Result result, TextStyle style = {});
  [[nodiscard]] ResultSink sink() {
    return [this](Result result) { report(std::move(result)); };
  }
  // What is no result, in both forms. Either may be empty.
  void print(const std::string& json, const std::string& text);
  // Runs `work`, and reports an exception as a result about `file`.
  void attempt(const std::function<void()>& work, const std::string& file = "");

  // On a terminal, shows how far along the command is from now on. Elsewhere it is null.
  ProgressSink progress(const char* noun);

  static bool has_colour();
  [[nodiscard]] const std::string& program() const { return program_; }

  void count(Verdict verdict) { verdict_ = worse(verdict_, verdict); }
  [[nodiscard]] int exit_code() const { return static_cast<int>(verdict_); }

 private:
  void put(std::FILE* stream, const std::string& text);

  std::string program_;
  bool as_json_;
  Verdict verdict_ = Verdict::holds;
  Stopwatch since_result_;
  std::optional<ProgressLine> progress_;
  bool needs_gap_ = false;
};

}  // namespace heddle::cli
