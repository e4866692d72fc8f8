#include "stress/backends/mpi/fabric/transport.hpp"

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <string>
#include <string_view>

#include "base/error.hpp"
#include "stress/backends/mpi/fabric/world.hpp"

namespace heddle::mpi {
namespace {

#ifdef OPEN_MPI

bool is_on_one_host() {
  const auto text = [](const char* name) {
    const char* found = std::getenv(name);
    return std::string_view{found == nullptr ? "" : found};
  };
  const auto ranks = text("OMPI_COMM_WORLD_SIZE");
  return ranks.empty() ? text("SLURM_STEP_NUM_NODES") == "1"
                       : ranks == text("OMPI_COMM_WORLD_LOCAL_SIZE");
}

// A list that starts with ^ only rules some out, as Debian's does.
bool names_components(const char* framework) {
  int provided = 0;
  int index = 0;
  int size = 0;
  MPI_T_cvar_handle handle{};
  if (MPI_T_init_thread(MPI_THREAD_SINGLE, &provided) != MPI_SUCCESS ||
      MPI_T_cvar_get_index(framework, &index) != MPI_SUCCESS ||
      MPI_T_cvar_handle_alloc(index, nullptr, &handle, &size) != MPI_SUCCESS) {
    return true;
  }
  std::string list(static_cast<std::size_t>(size) + 1, '\0');
  return MPI_T_cvar_read(handle, list.data()) != MPI_SUCCESS ||
         (list.front() != '\0' && list.front() != '^');
}

// Open MPI reads its parameters only once in a process, so a child asks it. Without its components
// to load, that takes milliseconds.
bool site_has_chosen(const char* framework) {
  const pid_t child = fork();
  if (child < 0) throw system_error("cannot ask Open MPI for its parameters");
  if (child == 0) {
    close(STDERR_FILENO);
    setenv("OMPI_MCA_mca_base_component_path", "/dev/null", 1);
    _exit(names_components(framework) ? 1 : 0);
  }
  int status = 1;
  TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  return status != 0;
}

void choose(const char* framework, const char* components) {
  const auto name = std::string{"OMPI_MCA_"} + framework;
  if (std::getenv(name.c_str()) == nullptr && !site_has_chosen(framework)) {
    setenv(name.c_str(), components, 0);
  }
}

// The start of mca_base_component_2_1_0_t, in Open MPI's opal/mca/mca.h.
struct Component {
  std::array<int, 3> mca_version;
  std::array<char, 16> project;
  std::array<int, 3> project_version;
  std::array<char, 32> framework;
  std::array<int, 3> framework_version;
  std::array<char, 64> name;
};

#endif

}  // namespace

void choose_for_one_host() {
#ifdef OPEN_MPI
  if (!is_on_one_host()) return;
  // There Open MPI 4.1's default crashes on a 64-bit compare-and-swap (its issue 7967).
  if constexpr (OMPI_MAJOR_VERSION < 5) choose("osc", "sm,pt2pt");
  // It skips the search for networks, which is most of the time to start.
  choose("pml", "ob1");
  // Open MPI does not always know that ranks outnumber cores.
  setenv("OMPI_MCA_mpi_yield_when_idle", "1", 0);
#endif
}

Facts transport_facts() {
  Facts facts;
  for (const char* name :
       {"OMPI_MCA_osc", "OMPI_MCA_pml", "OMPI_MCA_btl", "OMPI_MCA_mtl",
        "OMPI_MCA_mpi_yield_when_idle", "UCX_TLS", "UCX_NET_DEVICES", "FI_PROVIDER"}) {
    if (const char* text = std::getenv(name)) facts[name] = text;
  }
#ifdef OPEN_MPI
  const auto* chosen =
      static_cast<const Component*>(dlsym(RTLD_DEFAULT, "mca_pml_base_selected_component"));
  if (chosen != nullptr && std::string_view{chosen->framework.data()} == "pml") {
    facts["pml"] = chosen->name.data();
  }
#endif
  return facts;
}

// Open MPI's components call a new window "rdma window 3" or the like, all but sm.
Facts transport_facts([[maybe_unused]] MPI_Win window) {
#ifdef OPEN_MPI
  std::array<char, MPI_MAX_OBJECT_NAME> name{};
  int length = 0;
  require(MPI_Win_get_name(window, name.data(), &length), "MPI_Win_get_name");
  const std::string text = name.data();
  return {{"osc", text.empty() ? "sm" : text.substr(0, text.find(' '))}};
#else
  return {};
#endif
}

}  // namespace heddle::mpi
