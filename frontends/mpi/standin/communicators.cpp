// Communicators, and their attributes.
#include <algorithm>

#include "frontends/mpi/standin/functions.hpp"

namespace heddle::mpi::standin {
namespace {

constexpr int first_key = 1 << 20;  // Beyond the predefined ones.

Keyval keyval_of(int key) {
  const auto& keyvals = self().state.keyvals;
  if (key < first_key || key - first_key >= std::ssize(keyvals))
    simulation().refuse("there is no such key");
  return keyvals[static_cast<std::size_t>(key - first_key)];
}

void destroy(MPI_Comm handle, Attribute attribute) {
  const Keyval keyval = keyval_of(attribute.key);
  if (keyval.destroy != nullptr)
    keyval.destroy(handle, attribute.key, attribute.value, keyval.state);
}

}  // namespace

MPI_Comm split(MPI_Comm parent, int colour, int key) {
  described_call();
  const OwnCommunicator& own = communicator_of(parent);
  const auto collective = meet(*own.shared, own.member, {colour, key});
  if (colour == MPI_UNDEFINED) return MPI_COMM_NULL;
  auto& made = collective->communicators[colour];
  if (!made) {
    auto members = collective->members;
    std::erase_if(members, [&](const auto& one) { return one.words[0] != colour; });
    std::ranges::stable_sort(members, {}, [](const auto& one) { return one.words[1]; });
    made = std::make_shared<Communicator>(std::vector<int>{});
    for (const auto& one : members) made->ranks.push_back(one.call.rank);
  }
  const auto member = std::ranges::find(made->ranks, self().number) - made->ranks.begin();
  return self().state.communicators.add({made, static_cast<int>(member)}, [](std::size_t n) {
    return simulation().library.communicator(n);
  });
}

void delete_attributes(MPI_Comm handle) {
  for (auto& attributes = communicator_of(handle).attributes; !attributes.empty();) {
    const Attribute last = attributes.back();
    attributes.pop_back();
    destroy(handle, last);
  }
}

HEDDLE_STANDS_IN(Comm_rank)(MPI_Comm comm, int* rank)->int {
  *rank = communicator_of(comm).member;
  return MPI_SUCCESS;
}

HEDDLE_STANDS_IN(Comm_size)(MPI_Comm comm, int* size)->int {
  *size = communicator_of(comm).shared->size();
  return MPI_SUCCESS;
}

HEDDLE_STANDS_IN(Comm_test_inter)(MPI_Comm comm, int* flag)->int {
  communicator_of(comm);
  *flag = 0;
  return MPI_SUCCESS;
}

HEDDLE_STANDS_IN(Comm_group)(MPI_Comm comm, MPI_Group* group)->int {
  *group = add_group(communicator_of(comm).shared->ranks);
  return MPI_SUCCESS;
}

HEDDLE_STANDS_IN(Comm_compare)(MPI_Comm first, MPI_Comm second, int* result)->int {
  const auto& a = communicator_of(first).shared->ranks;
  const auto& b = communicator_of(second).shared->ranks;
  *result = first == second                     ? MPI_IDENT
            : a == b                            ? MPI_CONGRUENT
            : std::ranges::is_permutation(a, b) ? MPI_SIMILAR
                                                : MPI_UNEQUAL;
  return MPI_SUCCESS;
}

HEDDLE_STANDS_IN(Comm_split)(MPI_Comm comm, int colour, int key, MPI_Comm* made)->int {
  *made = split(comm, colour, key);
  return MPI_SUCCESS;
}

HEDDLE_STANDS_IN(Comm_split_type)
(MPI_Comm comm, int type, int key, MPI_Info /*info*/, MPI_Comm* made)->int {
  simulation().leave_out("MPI_Comm_split_type put all ranks on one host.");
  return own_Comm_split(comm, type == MPI_UNDEFINED ? MPI_UNDEFINED : 0, key, made);
}

HEDDLE_STANDS_IN(Comm_create)(MPI_Comm comm, MPI_Group group, MPI_Comm* made)->int {
  const auto ranks = group_of(group);
  const auto own = std::ranges::find(ranks, self().number);
  return own_Comm_split(comm, own == ranks.end() ? MPI_UNDEFINED : ranks.front(),
                        static_cast<int>(own - ranks.begin()), made);
}

HEDDLE_STANDS_IN(Comm_dup)(MPI_Comm comm, MPI_Comm* made)->int {
  *made = split(comm, 0, 0);
  const OwnCommunicator original = communicator_of(comm);
  OwnCommunicator& copy = communicator_of(*made);
  copy.shared->dimensions = original.shared->dimensions;
  copy.shared->periods = original.shared->periods;
  for (const auto [key, value] : original.attributes) {
    const Keyval keyval = keyval_of(key);
    void* copied = nullptr;
    int is_copied = 0;
    if (keyval.copy != nullptr) keyval.copy(comm, key, keyval.state, value, &copied, &is_copied);
    if (is_copied != 0) copy.attributes.push_back({key, copied});
  }
  return MPI_SUCCESS;
}

HEDDLE_STANDS_IN(Comm_dup_with_info)(MPI_Comm comm, MPI_Info /*info*/, MPI_Comm* made)->int {
  return own_Comm_dup(comm, made);
}

HEDDLE_STANDS_IN(Comm_free)(MPI_Comm* comm)->int {
  if (*comm == MPI_COMM_WORLD || *comm == MPI_COMM_SELF) simulation().refuse("it is predefined");
  delete_attributes(*comm);
  self().state.freed.push_back(communicator_of(*comm).shared);
  self().state.communicators.remove(std::exchange(*comm, MPI_COMM_NULL));
  return MPI_SUCCESS;
}

HEDDLE_STANDS_IN(Comm_create_keyval)
(MPI_Comm_copy_attr_function* copy, MPI_Comm_delete_attr_function* destroy, int* key, void* state)
    ->int {
  auto& keyvals = self().state.keyvals;
  *key = first_key + static_cast<int>(keyvals.size());
  keyvals.push_back({copy, destroy, state});
  return MPI_SUCCESS;
}

HEDDLE_STANDS_IN(Comm_free_keyval)(int* key)->int {
  keyval_of(std::exchange(*key, MPI_KEYVAL_INVALID));
  return MPI_SUCCESS;
}

HEDDLE_STANDS_IN(Comm_delete_attr)(MPI_Comm comm, int key)->int {
  auto& attributes = communicator_of(comm).attributes;
  const auto found = std::ranges::find(attributes, key, &Attribute::key);
  if (found == attributes.end()) return MPI_SUCCESS;
  const Attribute old = *found;
  attributes.erase(found);
  destroy(comm, old);
  return MPI_SUCCESS;
}

HEDDLE_STANDS_IN(Comm_set_attr)(MPI_Comm comm, int key, void* value)->int {
  keyval_of(key);
  own_Comm_delete_attr(comm, key);
  communicator_of(comm).attributes.push_back({key, value});
  return MPI_SUCCESS;
}

HEDDLE_STANDS_IN(Comm_get_attr)(MPI_Comm comm, int key, void* value, int* flag)->int {
  const auto& attributes = communicator_of(comm).attributes;
  if (key < first_key || key - first_key >= std::ssize(self().state.keyvals))
    return PMPI_Comm_get_attr(MPI_COMM_WORLD, key, value, flag);
  const auto found = std::ranges::find(attributes, key, &Attribute::key);
  *flag = found == attributes.end() ? 0 : 1;
  if (*flag != 0) *static_cast<void**>(value) = found->value;
  return MPI_SUCCESS;
}

}  // namespace heddle::mpi::standin
