// What the commands that run a protocol make of their flags.
#pragma once

#include "cli/arguments.hpp"
#include "cli/output.hpp"
#include "core/subject.hpp"
#include "stress/backends/backend.hpp"
#include "stress/campaign/campaign.hpp"

namespace heddle::cli {

// Those of the protocol and of its spec.
std::vector<Parameter> parameters_of(const detail::Definition& protocol);

struct Venue {
  Backend backend;
  Origin place;  // Names it, and any machine that it emulates.
};

// What --backend and --machine choose. Without the first, a backend that emulates the `usual`
// machine stands in where the protocol's own has no hardware.
Venue venue_for(const detail::Definition& protocol, const Arguments& arguments,
                const std::string& usual);

// `place` names the machine or backend, and its settings overrule the protocol's presets.
Subject subject_for(const detail::Definition& protocol, Origin place,
                    const std::vector<Parameter>& runner_parameters, const Arguments& arguments);

// Where one command has several runners: without each `--set` that is only for the `others`.
Arguments narrowed(Arguments arguments, const std::vector<Parameter>& own,
                   const std::vector<Parameter>& others);

Campaign campaign_for(const Subject& subject, const Arguments& arguments);

// It is an Error unless it can be written.
std::filesystem::path out_folder(const Arguments& arguments);

BackendOptions backend_options(const Arguments& arguments);

// Under the user's own launcher, every rank but the first only works. Returns whether this was one.
bool served_as_worker(const Backend& backend);

// What the protocol expects of the subject's machine, or else of its backend.
std::optional<Expect> expectation_of(const Subject& subject);

// Adds the expectation, and reports the result.
void conclude(Result result, const Subject& subject, Output& output);

}  // namespace heddle::cli
