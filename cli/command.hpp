// A command is one file in commands/ and one line in commands.cpp.
#pragma once

#include <string>
#include <vector>

#include "cli/arguments.hpp"
#include "cli/output.hpp"

namespace heddle::cli {

struct Flag {
  const char* name;
  const char* value;  // What the help calls it. A flag without one is a switch.
  const char* help;
};

struct Command {
  std::string name;
  std::string summary;  // Without one, the help leaves the command out.
  // "" for none, "FILE" for one, "FILE..." for one or more, and "[NAME...]" for any number.
  std::string operands;
  std::vector<Flag> flags;  // Every command also takes --json and --verbose.
  void (*run)(const Arguments& arguments, Output& output);
  // Whether it heeds the request's stop token. If not, an interrupt ends the process.
  bool can_stop = true;
};

// Flags that mean the same to several commands.
namespace flag {
constexpr Flag actors{"--actors", "N", "How many actors"};
constexpr Flag ops{"--ops", "N", "How many operations each actor makes"};
constexpr Flag scenario{"--scenario", "FILE", "Run this scenario, or this trace's, and no other"};
constexpr Flag seed{"--seed", "S", "Seed of scenarios and schedules (default: a new one)"};
constexpr Flag shrink_time{"--shrink-time", "5s", "How long a failure may be shrunk"};
constexpr Flag out{"--out", "DIR", "Where traces go (default: heddle-out)"};
constexpr Flag set{"--set", "NAME=VALUE", "Set a parameter; `heddle list` shows them"};
constexpr Flag spec{"--spec", "S", "Hold the history against this spec"};
constexpr Flag property{"--property", "NAME", "Check this property in place of the trace's own"};
constexpr Flag format{"--format", "F", "json, csv, edn or jepsen-log (default: by content)"};
constexpr Flag independent{"--independent", "on|off",
                           "Whether Jepsen's values are [key value] tuples (default: by shape)"};
constexpr Flag search_time{"--time", "60s", "Time limit of the search, for each file"};
constexpr Flag memory{"--memory", "2G", "Memory limit for one search, of a history or of states"};
constexpr Flag nic{"--machine", "M",
                   "The NIC that `threads` emulates: rdma-word, -line or -ordered"};
constexpr Flag compiler{"--flags", "\"-DX -Iinclude\"", "What the compiler of a source gets"};
constexpr Flag recorded{"--spec", "S", "Hold the calls that a program records against this spec"};
constexpr Flag ignore_race{"--ignore-race", "FILE:LINE",
                           "Pass over a program's race there; may be repeated"};
constexpr Flag jobs{"--jobs", "N",
                    "How many threads share the search (default: one for each core)"};
constexpr Flag delays{"--delays", "on|off", "Seeded pauses before steps (default: on)"};
constexpr Flag steps{"--steps", "on|off", "Record steps as well as operations (default: on)"};
}  // namespace flag

Command list_command();
Command build_command();
Command explore_command();
Command stress_command();
Command weaken_command();
Command repair_command();
Command check_command();
Command show_command();
Command replay_command();
Command nightly_command();
Command watch_command();
Command litmus_command();
Command probe_command();
Command doctor_command();
Command worker_command();
Command manual_command();
Command complete_command();

}  // namespace heddle::cli
