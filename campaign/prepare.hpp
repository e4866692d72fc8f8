// From a request to the subject, backend and campaign that carry it out.
#pragma once

#include "campaign/campaign.hpp"
#include "campaign/request.hpp"
#include "runtime/subject.hpp"
#include "stress/backends/backend.hpp"

namespace heddle {

// Those of the protocol and of its spec.
std::vector<Parameter> parameters_of(const detail::Definition& protocol);

struct BackendChoice {
  Backend backend;
  Origin origin;  // Names it, and any machine that it emulates.
};

// If the request names no backend, one that emulates the `usual` machine stands in where the
// protocol's own has no hardware.
BackendChoice choose_backend(const detail::Definition& protocol, const RunRequest& request,
                             const std::string& usual);

// The build of heddle, which every trace records.
Facts build_facts();

// `origin` names the machine or backend, and its settings overrule the protocol's presets.
Subject subject_for(const detail::Definition& protocol, Origin origin,
                    const std::vector<Parameter>& runner_parameters, const RunRequest& request);

// Where one command has several runners: without each setting that is only for the `others`.
RunRequest narrowed(RunRequest request, const std::vector<Parameter>& own,
                    const std::vector<Parameter>& others);

// It saves nothing until it is given a folder.
Campaign campaign_for(const Subject& subject, const RunRequest& request);

// The request's folder. It is an Error unless it can be written.
std::filesystem::path writable_out(const RunRequest& request);

// Makes the request's folder, for the journals.
BackendOptions backend_options(const RunRequest& request);

// Under the user's own launcher, every rank but the first only works. Returns whether this was one.
bool served_as_worker(const Backend& backend);

// What the protocol expects of the subject's machine, or else of its backend.
std::optional<Expect> expectation_of(const Subject& subject);
Result with_expectation(Result result, const Subject& subject);

}  // namespace heddle
