// What the commands do: a request in, results out. Each is a file in commands/.
#pragma once

#include <filesystem>
#include <functional>
#include <future>
#include <optional>
#include <string>
#include <vector>

#include "campaign/request.hpp"
#include "core/finding.hpp"

namespace heddle {

using ResultSink = std::function<void(Result)>;

// A result for each machine that the request names.
void explore_protocol(const std::string& name, const RunRequest& request, const ResultSink& sink);

// These two give no result in a process that the user's launcher made a worker.
void stress_protocol(const std::string& name, const RunRequest& request, const ResultSink& sink);
// It gives what the two below do.
Verdict replay_file(const std::string& file, const RunRequest& request, const ResultSink& sink);

// Of a protocol, a source or an instrumented program. The protocols of a source are run by another
// process, which prints their results. These give the gravest of those, or else `holds`.
Verdict explore_operand(const std::string& operand, const RunRequest& request,
                        const ResultSink& sink);
Verdict stress_operand(const std::string& operand, const RunRequest& request,
                       const ResultSink& sink);

enum class Goal : std::uint8_t { weaken, repair };
// These give advice in the result, whose verdict is that of the changed code.
Result advise_on_protocol(Goal goal, const std::string& name, const RunRequest& request);
Result advise_on_program(Goal goal, const std::filesystem::path& file, const RunRequest& request);
Verdict advise_on_operand(Goal goal, const std::string& operand, const RunRequest& request,
                          const ResultSink& sink);
// What follows `heddle repair` for the code of a race or of a stale read. Empty for another result.
std::string repair_words(const Result& result);

// A folder stands for the files in it. They come in order, however many jobs there are. The future
// is ready or soon will be, and holds the exception if the file cannot be judged.
using FileSink = std::function<void(const std::filesystem::path&, std::future<Result>&)>;
void check_files(const std::vector<std::string>& paths, const RunRequest& request,
                 const FileSink& sink);

// Gives a result for each test in the file. Its trace lasts only as long as the call of the sink.
using LitmusAnswerer = std::function<void(const std::string& file, const ResultSink&)>;
// Bad settings and a bad folder are no file's fault, so they are refused here.
LitmusAnswerer litmus_answerer(const RunRequest& request);
// Reads the test that the trace names, and repeats that execution.
void replay_litmus(const Trace& recorded, const RunRequest& request, const ResultSink& sink);

Result watch_program(const std::vector<std::string>& command, const RunRequest& request);
// For the journals of a watch that was itself killed.
Result recover_watch(const std::filesystem::path& folder);

struct Diagnosis {
  std::string backend;
  std::optional<Facts> facts;  // If it works here.
  std::string cause{};         // Otherwise why not,
  std::string fix{};           // and what usually helps.
};
// Tries the request's backend, or else each.
void diagnose_backends(const RunRequest& request,
                       const std::function<void(const Diagnosis&)>& sink);

}  // namespace heddle
