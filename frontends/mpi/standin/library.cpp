#include "frontends/mpi/standin/library.hpp"

#include <array>
#include <cstring>
#include <utility>

#include "base/error.hpp"
#include "frontends/mpi/calls/intercepted.hpp"
#include "frontends/mpi/calls/type_layout.hpp"

namespace heddle::mpi::standin {
namespace {

void (*error_listener)(const std::string& what) = nullptr;

void hear_of_error(MPI_Comm* /*communicator*/, int* code, ...) {
  std::array<char, MPI_MAX_ERROR_STRING> words{};
  int length = 0;
  PMPI_Error_string(*code, words.data(), &length);
  error_listener(words.data());
}

template <class Handle, class Make>
Handle lent(std::vector<Handle>& pool, std::size_t n, Make make) {
  while (pool.size() <= n) {
    if (make(&pool.emplace_back()) != MPI_SUCCESS) throw Error{"MPI has no more handles to lend"};
  }
  return pool[n];
}

bool is_bare(const calls::Data& data) {
  return data.described->is_predefined && data.described->is_solid();
}

// The predefined type that all of an accumulate's elements have.
MPI_Datatype element_of(MPI_Datatype type) {
  const calls::Contents contents{type};
  return contents.parts.empty() ? type : element_of(contents.parts.front());
}

}  // namespace

Library::Library(void (*on_error)(const std::string& what)) {
  error_listener = on_error;
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  if (HEDDLE_LIBRARY(Init)(nullptr, nullptr) != MPI_SUCCESS) throw Error{"MPI does not start"};
  PMPI_Comm_create_errhandler(hear_of_error, &handler);
  PMPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
  PMPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
}

MPI_Comm Library::communicator(std::size_t n) {
  return lent(communicators_, n,
              [](MPI_Comm* made) { return HEDDLE_LIBRARY(Comm_dup)(MPI_COMM_SELF, made); });
}

MPI_Group Library::group(std::size_t n) {
  return lent(groups_, n, [](MPI_Group* made) {
    MPI_Group self = MPI_GROUP_NULL;
    const int only = 0;
    PMPI_Comm_group(MPI_COMM_SELF, &self);
    return PMPI_Group_incl(self, 1, &only, made);
  });
}

MPI_Win Library::window(std::size_t n) {
  return lent(windows_, n, [](MPI_Win* made) {
    void* base = nullptr;
    return HEDDLE_LIBRARY(Win_allocate_shared)(1, 1, MPI_INFO_NULL, MPI_COMM_SELF, &base, made);
  });
}

MPI_Request Library::request(std::size_t n) {
  return lent(requests_, n, [](MPI_Request* made) {
    return HEDDLE_LIBRARY(Recv_init)(nullptr, 0, MPI_BYTE, 0, 0, MPI_COMM_SELF, made);
  });
}

void Library::end_execution() {
  for (MPI_Datatype type : std::exchange(types_, {})) {
    const bool is_predefined = calls::describe(type)->is_predefined;
    calls::forget(type);
    if (!is_predefined) HEDDLE_LIBRARY(Type_free)(&type);
  }
  for (MPI_Op op : std::exchange(ops_, {})) PMPI_Op_free(&op);
}

std::string pack(const void* buffer, std::int64_t count, const calls::Data& data) {
  if (count <= 0 || !data.described) return {};
  const auto size = static_cast<std::size_t>(count * data.described->record.size);
  if (is_bare(data)) return {static_cast<const char*>(buffer), size};
  std::string bytes(size, '\0');
  int position = 0;
  HEDDLE_LIBRARY(Pack)
  (buffer, static_cast<int>(count), data.type, bytes.data(), static_cast<int>(size), &position,
   MPI_COMM_SELF);
  return bytes;
}

void unpack(std::string_view bytes, void* buffer, const calls::Data& data) {
  if (bytes.empty() || data.described->record.size == 0) return;
  if (is_bare(data)) {
    std::memcpy(buffer, bytes.data(), bytes.size());
    return;
  }
  const auto size = static_cast<std::size_t>(data.described->record.size);
  const auto items = static_cast<std::int64_t>((bytes.size() + size - 1) / size);
  std::string whole = bytes.size() % size == 0 ? "" : pack(buffer, items, data);
  whole.replace(0, bytes.size(), bytes);
  int position = 0;
  HEDDLE_LIBRARY(Unpack)
  (whole.data(), static_cast<int>(whole.size()), &position, buffer, static_cast<int>(items),
   data.type, MPI_COMM_SELF);
}

void combine(std::string_view first, std::string& second, const calls::Data& data, MPI_Op op) {
  const record::Datatype& type = data.described->record;
  const auto count = type.size == 0 ? 0 : std::ssize(first) / type.size;
  if (count == 0 || first.size() > second.size()) return;
  if (is_bare(data)) {
    const std::string apart{first};
    PMPI_Reduce_local(apart.data(), second.data(), static_cast<int>(count), data.type, op);
    return;
  }
  const auto lead = std::max<std::int64_t>(-type.hull.start, 0);
  const auto room =
      static_cast<std::size_t>(lead + count * std::abs(type.extent) + type.hull.end());
  std::vector<char> a(room);
  std::vector<char> b(room);
  unpack(first, a.data() + lead, data);
  unpack(std::string_view{second}.substr(0, first.size()), b.data() + lead, data);
  PMPI_Reduce_local(a.data() + lead, b.data() + lead, static_cast<int>(count), data.type, op);
  second.replace(0, first.size(), pack(b.data() + lead, count, data));
}

void combine_elements(std::string_view first, std::string& second, const calls::Data& data,
                      MPI_Op op) {
  MPI_Datatype element = data.described->is_predefined ? data.type : element_of(data.type);
  combine(first, second, {nullptr, nullptr, element, calls::describe(element)}, op);
}

}  // namespace heddle::mpi::standin
