#include "frontends/mpi/standin/libc.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "frontends/mpi/standin/simulation.hpp"

namespace heddle::mpi::standin {
namespace {

// How the parameters of each of libgfortran's statements begin.
struct Statement {
  static constexpr std::int32_t has_new_unit = 1 << 23;

  std::int32_t flags;
  std::int32_t unit;
};

void pass_on(const char* name, Statement* statement) {
  reinterpret_cast<void (*)(Statement*)>(dlsym(RTLD_DEFAULT, name))(statement);
}

void open_unit(Statement* statement) {
  if ((statement->flags & Statement::has_new_unit) == 0) {
    for (std::int32_t rank = 0; rank < simulation().size(); ++rank) {
      const auto& units = simulation().rank(rank).state.libc.units;
      if (rank != self().number && std::ranges::count(units, statement->unit) > 0)
        simulation().lack("OPEN for a unit that another rank has open, and not with NEWUNIT");
    }
    self().state.libc.units.push_back(statement->unit);
  }
  pass_on("_gfortran_st_open", statement);
}

void close_unit(Statement* statement) {
  std::erase(self().state.libc.units, statement->unit);
  pass_on("_gfortran_st_close", statement);
}

char* next_token(char* text, const char* separators) {
  self().spins.note_effect();
  return strtok_r(text, separators, &self().state.libc.next_token);
}

}  // namespace

void LibcState::save() {
  std::copy_n(seed48(rand48.data()), rand48.size(), rand48.begin());
  next_option = optind;
}

void LibcState::restore() {
  seed48(rand48.data());
  optind = next_option;
}

void* replacement_in_libc(std::string_view symbol) {
  if (symbol == "strtok") return reinterpret_cast<void*>(next_token);
  if (symbol == "_gfortran_st_open") return reinterpret_cast<void*>(open_unit);
  return symbol == "_gfortran_st_close" ? reinterpret_cast<void*>(close_unit) : nullptr;
}

bool has_hidden_state(std::string_view symbol) {
  constexpr std::array parts{"scanf",   "getc",    "gets",    "getline", "getdelim", "fread",
                             "readdir", "rand",    "strsep",  "strtok",  "getopt",   "seek",
                             "uflow",   "st_read", "istream", "_ZNSi"};
  return symbol == "read" || std::ranges::any_of(parts, [&](const char* part) {
           return symbol.find(part) != std::string_view::npos;
         });
}

}  // namespace heddle::mpi::standin
