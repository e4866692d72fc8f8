#include "heddle/protocol.hpp"

namespace heddle {

Protocol::Protocol(detail::Definition definition) : definition_{std::move(definition)} {
  if (definition_.route == Route::direct) {
    meant_for("cpu", "threads");
  } else {
    meant_for("rma", "mpi");
  }
}

Protocol& Protocol::spec(std::string name) {
  definition_.spec_name = std::move(name);
  definition_.own_spec.reset();
  return *this;
}

Protocol& Protocol::spec(Spec own) {
  definition_.spec_name = own.name;
  definition_.own_spec = std::move(own);
  return *this;
}

Protocol& Protocol::property(Property property) {
  definition_.properties.push_back(std::move(property));
  return *this;
}

Protocol& Protocol::parameter(Parameter parameter) {
  definition_.parameters.push_back(std::move(parameter));
  return *this;
}

Protocol& Protocol::preset(std::string name, std::string text) {
  definition_.presets.set(std::move(name), std::move(text));
  return *this;
}

Protocol& Protocol::expect(std::string runner, Expect verdict) {
  definition_.expected[std::move(runner)] = verdict;
  return *this;
}

Protocol& Protocol::meant_for(std::string machine, std::string backend) {
  definition_.machine = std::move(machine);
  definition_.backend = std::move(backend);
  return *this;
}

Protocol& Protocol::actors(std::uint32_t least, std::uint32_t most) {
  definition_.min_actors = least;
  definition_.max_actors = most;
  return *this;
}

Protocol& Protocol::collective() {
  definition_.collective = true;
  return *this;
}

Protocol& Protocol::in_groups_of(std::uint32_t lanes) {
  definition_.group = lanes;
  return *this;
}

Protocol& Protocol::symmetric() {
  definition_.symmetric = true;
  return *this;
}

}  // namespace heddle
