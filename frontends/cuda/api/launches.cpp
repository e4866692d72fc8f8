// The calls that register a program's device code, and launch it.
#include <fmt/format.h>

#include "base/error.hpp"
#include "frontends/cuda/api/call.hpp"
#include "frontends/cuda/ptx/fat_binary.hpp"

namespace heddle::cuda {
namespace {

constexpr std::uint32_t first_target_without_lock_step = 70;

Binary& binary_at(Word handle) { return *reinterpret_cast<Binary*>(handle); }

Word register_binary(const Call& call, Word wrapper) {
  static std::map<Word, Binary> binaries;
  Memory& memory = call.device.memory;
  const auto [entry, is_new] = binaries.try_emplace(wrapper);
  Binary& binary = entry->second;
  const auto place = [&](const ptx::Variable& variable) {
    const Word address = memory.place_variable(variable.size);
    if (address == 0) throw Error{"its variables are larger than heddle has room for"};
    return address;
  };
  try {
    if (is_new) {
      binary.module = std::make_unique<ptx::Module>(
          ptx::text_in(reinterpret_cast<const void*>(wrapper)), place,
          [&device = call.device](ptx::Function& function) { device.lines.rewrite(function); });
    }
  } catch (const Error& error) {
    binary.trouble = error.what();
  }
  if (!binary.module) return reinterpret_cast<Word>(&binary);
  call.session.target = std::max(call.session.target, binary.module->source().target);
  for (const auto& global : binary.module->globals()) {
    const ptx::Variable& variable = *global.variable;
    Buffer& buffer = memory.add(Buffer::Kind::variable, global.address, variable.size);
    if (variable.is_managed) buffer.kind = Buffer::Kind::managed;
    buffer.name = ptx::plain_name(variable.name);
    if (variable.type.size > 1) buffer.element_size = variable.type.size;
    binary.module->initialise(global);
  }
  return reinterpret_cast<Word>(&binary);
}

// As the program ends. A GPU would not be left with a kernel that is running.
Word unregister_binary(const Call& call) {
  call.device.await(call.self, call.device.last_in_each());
  return 0;
}

Word register_symbol(const Call& call, Word binary, Word symbol, Word /*address*/, Word name) {
  call.session.symbols[symbol] = {&binary_at(binary), reinterpret_cast<const char*>(name)};
  return 0;
}

Word register_managed(const Call& call, Word binary, Word pointer, Word address, Word name) {
  register_symbol(call, binary, pointer, address, name);
  const Buffer* variable = variable_named_by(call, pointer);
  if (variable == nullptr) return 0;
  call.session.symbols[variable->address] = call.session.symbols[pointer];
  call.give(pointer, variable->address);
  return 0;
}

Word initialise_module(const Call& /*call*/) { return 1; }

Extent extent_of(Word first_two, Word third) {
  return {{static_cast<std::uint32_t>(first_two), static_cast<std::uint32_t>(first_two >> 32U),
           static_cast<std::uint32_t>(third)}};
}

Word push_configuration(const Call& call, Word grid, Word grid_z, Word block, Word block_z,
                        Word shared_size, Word stream) {
  call.own().configurations.push_back(
      {extent_of(grid, grid_z), extent_of(block, block_z), shared_size, stream, call.stack()});
  return 0;
}

Status pop_configuration(const Call& call, Word grid, Word block, Word shared_size, Word stream) {
  auto& all = call.own().configurations;
  if (all.empty()) return Status::invalid_configuration;
  const Configuration last = all.back();
  all.pop_back();
  call.own().launched_at = last.stack;
  call.give(grid, last.grid);
  call.give(block, last.block);
  call.give(shared_size, last.shared_size);
  return call.give(stream, last.stream);
}

Status get_kernel(const Call& call, Word handle, Word symbol) { return call.give(handle, symbol); }

bool fits(const Extent& extent, std::array<Word, 3> most) {
  return extent.size() != 0 && std::ranges::equal(extent.sides, most, std::less_equal{});
}

Status launch(const Call& call, Word symbol, const Configuration& how, Word arguments,
              bool is_cooperative) {
  const Kernel& kernel = kernel_named_by(call, symbol);
  const auto stream = call.stream(how.stream);
  if (!stream) return Status::invalid_handle;
  if (!fits(how.grid, {0x7FFF'FFFF, 65'535, 65'535}) || !fits(how.block, {1024, 1024, 64}) ||
      how.block.size() > std::min<Word>(kernel.entry.definition.most_threads, 1024))
    return Status::invalid_configuration;
  if (how.shared_size > call.session.symbols[symbol].most_shared_size &&
      how.shared_size + kernel.shared_size > Session::usual_shared_size)
    return Status::invalid_value;

  Task task = call.task_in(*stream);
  task.call = kernel.name;
  task.launch = {&kernel, how.grid, how.block, how.shared_size};
  auto& bytes = task.launch.arguments;
  for (const ptx::Slot slot : kernel.entry.parameters) {
    const auto from = detail::from_bytes<Word>(call.read(arguments, sizeof(Word)).data());
    bytes.resize(slot.offset);
    std::ranges::copy(call.read(from, slot.size), std::back_inserter(bytes));
    arguments += sizeof(Word);
  }
  bytes.resize(bytes.size() + sizeof(detail::Bits));
  if (is_cooperative) {
    Buffer& workspace = call.allocate(Buffer::Kind::variable, sizeof(Word));
    workspace.name = "grid_barrier";
    task.launch.workspace = workspace.address;
    call.device.note("Each cooperative launch was taken to fit on the GPU, however large it was.");
  }
  if (const auto target = kernel.entry.module.source().target;
      target < first_target_without_lock_step && !call.device.is_in_lock_step()) {
    call.device.note(fmt::format(
        "The PTX is for sm_{}, on which a warp runs in lock step. Try --machine gpu-lockstep too.",
        target));
  }
  call.device.launch(call.self, std::move(task));
  return Status::success;
}

template <bool is_cooperative>
Status launch_as_given(const Call& call, Word symbol, Word grid, Word grid_z, Word block,
                       Word block_z, Word arguments, Word shared_size, Word stream) {
  return launch(call, symbol,
                {extent_of(grid, grid_z), extent_of(block, block_z), shared_size, stream},
                arguments, is_cooperative);
}

Status launch_with_attributes(const Call& call, Word configuration, Word symbol, Word arguments) {
  enum Name : std::uint32_t { access_window = 1, cooperative = 2, waiting = 3, priority = 8 };
  struct Given {
    Extent grid, block;
    Word shared_size, stream, attributes;
    std::uint32_t count;
  };
  struct Attribute {
    std::uint32_t name, padding;
    std::array<std::uint32_t, 16> value;
  };
  const auto given = detail::from_bytes<Given>(call.read(configuration, sizeof(Given)).data());
  bool is_cooperative = false;
  for (Word n = 0; n < given.count; ++n) {
    const auto [name, padding, value] = detail::from_bytes<Attribute>(
        call.read(given.attributes + n * sizeof(Attribute), sizeof(Attribute)).data());
    if (name == cooperative) is_cooperative = value[0] != 0;
    if (name > waiting && name != priority && value[0] != 0)
      call.refuse(fmt::format("launched a kernel with the cudaLaunchAttributeID {}", name));
  }
  return launch(call, symbol, {given.grid, given.block, given.shared_size, given.stream}, arguments,
                is_cooperative);
}

}  // namespace

Buffer* variable_named_by(const Call& call, Word symbol) {
  const auto found = call.session.symbols.find(symbol);
  if (found == call.session.symbols.end()) return nullptr;
  const Binary& binary = *found->second.binary;
  if (!binary.module) {
    call.fail(Fault::Type::limit, fmt::format("used the variable {}, but {}",
                                              ptx::plain_name(found->second.name), binary.trouble));
  }
  const ptx::Variable* variable = binary.module->variable(found->second.name);
  return variable == nullptr
             ? nullptr
             : call.device.memory.with(binary.module->address_of(*variable).value_or(0));
}

const Kernel& kernel_named_by(const Call& call, Word symbol) {
  const auto found = call.session.symbols.find(symbol);
  if (found == call.session.symbols.end())
    call.refuse("used a kernel that is in a shared library, or is none");
  auto& [binary, name, most_shared_size] = found->second;
  const ptx::Function* entry = binary->module ? binary->module->function(name) : nullptr;
  if (entry == nullptr) {
    call.fail(Fault::Type::limit,
              fmt::format("used the kernel {}, but {}", ptx::plain_name(name),
                          binary->module ? "its PTX lacks it" : binary->trouble));
  }
  return binary->kernels.try_emplace(name, *entry).first->second;
}

Functions launch_functions() {
  return {{"__cudaRegisterFatBinary", served_by<register_binary>},
          {"__cudaRegisterFatBinaryEnd", ignored},
          {"__cudaUnregisterFatBinary", served_by<unregister_binary>},
          {"__cudaRegisterFunction", served_by<register_symbol>},
          {"__cudaRegisterVar", served_by<register_symbol>},
          {"__cudaRegisterManagedVar", served_by<register_managed>},
          {"__cudaRegisterHostVar", ignored},
          {"__cudaInitModule", served_by<initialise_module>},
          {"__cudaPushCallConfiguration", served_by<push_configuration>},
          {"__cudaPopCallConfiguration", served_by<pop_configuration>},
          {"__cudaGetKernel", served_by<get_kernel>},
          {"cudaGetKernel", served_by<get_kernel>},
          {"__cudaLaunchKernel", served_by<launch_as_given<false>>},
          {"cudaLaunchKernel", served_by<launch_as_given<false>>},
          {"cudaLaunchCooperativeKernel", served_by<launch_as_given<true>>},
          {"cudaLaunchKernelExC", served_by<launch_with_attributes>}};
}

}  // namespace heddle::cuda
