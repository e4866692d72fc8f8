// What GNU Fortran's library reads and writes for a program: the items of I/O statements, and array
// sections that it copies for a call.
#include "frontends/native/hooks/hook.hpp"

namespace heddle::native {
namespace {

// As libgfortran 5 has it.
struct ArrayDescriptor {
  struct Dimension {
    std::ptrdiff_t stride, lower, upper;
  };

  const char* base;
  std::ptrdiff_t offset;
  Word element_size;
  int version;
  signed char rank;
  signed char type;
  short attribute;
  std::ptrdiff_t span;
  std::array<Dimension, 15> dimensions;
};

[[gnu::always_inline]] inline void report_elements(Call call, const ArrayDescriptor& array) {
  if (!is_followed() || array.base == nullptr) return;
  const auto& dimensions = array.dimensions;
  const std::size_t rank = static_cast<unsigned char>(array.rank);
  const auto extent = [&](std::size_t n) { return dimensions[n].upper - dimensions[n].lower + 1; };
  std::ptrdiff_t elements = 1;
  for (std::size_t n = 0; n < rank; ++n) elements *= extent(n) > 0 ? extent(n) : 0;
  for (std::ptrdiff_t element = 0; element < elements; ++element) {
    std::ptrdiff_t index = 0;
    std::ptrdiff_t rest = element;
    for (std::size_t n = 0; n < rank; rest /= extent(n++))
      index += rest % extent(n) * dimensions[n].stride;
    report_access(call, array.base + index * static_cast<std::ptrdiff_t>(array.element_size),
                  array.element_size);
  }
}

}  // namespace

// Its handlers for a backtrace would take the place of the model's.
HEDDLE_HOOK(void, _gfortran_set_options, int count, const int* given) {
  constexpr int backtrace = 3;
  std::array<int, 16> options{};
  if (!is_modelled() || count > std::ssize(options))
    return next__gfortran_set_options()(count, given);
  for (int n = 0; n < count; ++n)
    options[static_cast<std::size_t>(n)] = n == backtrace ? 0 : given[n];
  next__gfortran_set_options()(count, options.data());
}

// A statement that writes an item reads its variable. The library's function for that only calls
// the other, and would come to its hook.
#define HEDDLE_ITEM(type, Size, bytes)                                                             \
  HEDDLE_HOOK(void, _gfortran_transfer_##type, void* statement, void* item, Size size) {           \
    report_access(Call::write, item, word_of(bytes));                                              \
    next__gfortran_transfer_##type()(statement, item, size);                                       \
  }                                                                                                \
  HEDDLE_EXPORT(void, _gfortran_transfer_##type##_write, void* statement, void* item, Size size) { \
    report_access(Call::read, item, word_of(bytes));                                               \
    next__gfortran_transfer_##type()(statement, item, size);                                       \
  }
HEDDLE_ITEM(integer, int, size)
HEDDLE_ITEM(real, int, size)
HEDDLE_ITEM(logical, int, size)
HEDDLE_ITEM(complex, int, 2 * size)
HEDDLE_ITEM(character, Word, size)

HEDDLE_HOOK(void, _gfortran_transfer_array, void* statement, const ArrayDescriptor* array, int kind,
            Word length) {
  report_elements(Call::write, *array);
  next__gfortran_transfer_array()(statement, array, kind, length);
}
HEDDLE_EXPORT(void, _gfortran_transfer_array_write, void* statement, const ArrayDescriptor* array,
              int kind, Word length) {
  report_elements(Call::read, *array);
  next__gfortran_transfer_array()(statement, array, kind, length);
}

HEDDLE_HOOK(void*, _gfortran_internal_pack, const ArrayDescriptor* array) {
  void* packed = next__gfortran_internal_pack()(array);
  if (packed != array->base) report_elements(Call::read, *array);
  return packed;
}
HEDDLE_HOOK(void, _gfortran_internal_unpack, const ArrayDescriptor* array, const void* packed) {
  if (packed != array->base) report_elements(Call::write, *array);
  next__gfortran_internal_unpack()(array, packed);
}

}  // namespace heddle::native
