#include "verify/shard.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/MathExtras.h>

#include "driver/generate.h"
#include "emit/files.h"

namespace avx2cuda::verify {
namespace {

// Each shard pays for the runtime's headers and for the intrinsics that it instantiates.
constexpr std::size_t kSmallestShard = 6;

std::string schedule_function(const std::string& symbol, const std::string& port,
                              const std::vector<Slot>& slots) {
  std::vector<std::string> names;
  std::string copies;
  for (const Slot& slot : slots) {
    names.push_back("a" + std::to_string(names.size()));
    copies += llvm::formatv(
        "  __builtin_memcpy((void*)&{0}, static_cast<const char*>(frame) + {1}, sizeof {0});\n",
        names.back(), slot.offset);
  }
  const std::string binding =
      names.empty() ? "" : "  auto& [" + llvm::join(names, ", ") + "] = arguments;\n";
  return "void " + symbol +
         "([[maybe_unused]] const void* frame, avx2cuda::detail::PortUse use) {\n  " + port +
         "::Arguments arguments{};\n" + binding + copies + "  use(avx2cuda::detail::erase_port<" +
         port + ">(), &arguments);\n}\n\n";
}

}  // namespace

std::vector<Shard> make_shards(std::vector<Target>& targets, std::size_t wanted,
                               std::size_t largest) {
  const std::size_t total = llvm::count_if(targets, std::mem_fn(&Target::runs));
  const std::size_t count =
      wanted * std::max<std::size_t>(llvm::divideCeil(total / wanted, largest), 1);
  const std::size_t size =
      std::min(std::max(llvm::divideCeil(total, count), kSmallestShard), largest);
  std::vector<Shard> shards;
  for (const Shard& of_unit : running_by_unit(targets)) {
    for (std::size_t first = 0; first < of_unit.size(); first += size) {
      shards.push_back(llvm::ArrayRef(of_unit).drop_front(first).take_front(size));
    }
  }
  return shards;
}

std::string print_shard(const Shard& shard, floats::Math math) {
  std::vector<const ir::Entry*> entries;
  std::vector<outline::Port> ports;
  std::vector<std::pair<std::string, std::vector<Slot>>> schedules;
  for (const Target* target : shard) {
    entries.push_back(target->entry);
    for (const Variant& variant : target->variants) {
      std::vector<Slot> slots = target->frame.parameters;
      for (const outline::Port& port : variant.report.ports) {
        if (port.is_batch) llvm::append_range(slots, target->frame.batch_parameters);
        ports.push_back(port);
        schedules.emplace_back(target->schedule_symbol(variant, port.is_batch), slots);
      }
    }
  }
  ir::Program& program = shard[0]->unit->program();
  const emit::DeviceText text =
      emit::print_module(storage::place_values(program, entries, ports, math), program.source_path,
                         "shard" + std::to_string(shard[0]->number), "");
  std::string code =
      driver::without_pragma_once(text.header) + "\n#include <avx2cuda/port.h>\n\n" + text.ports;
  for (const auto& [schedule, port] : llvm::zip(schedules, text.port_names))
    code += schedule_function(schedule.first, port, schedule.second);
  return code;
}

}  // namespace avx2cuda::verify
