#include "host/mirrors.h"

#include <cstring>

namespace avx2cuda::detail {

Mirror first_mirror_in(Range addresses) {
  const Mirror next = process().mirrors().first_ending_after(addresses.begin);
  return next.host.overlaps(addresses) ? next : Mirror{};
}

Mirror mirror_at(Address address) {
  return is_plausible(address) ? first_mirror_in({address, address + 1}) : Mirror{};
}

void overlay_mirrors(Backend& backend, std::byte* copy, Range addresses, Tally* tally) {
  for_each_mirror(addresses, [&](const Mirror& mirror, Range part) {
    backend.copy(copy + (part.begin - addresses.begin), mirror.on_device(part.begin), part.size());
    backend.wait();
    if (tally != nullptr) tally->bytes_to_host += part.size();
  });
}

void store_changed_pages(Range host, const std::byte* now) {
  for (Address page = round_down(host.begin, kPageBytes); page < host.end; page += kPageBytes) {
    const Range bytes = common({page, page + kPageBytes}, host);
    const std::byte* own = now + (bytes.begin - host.begin);
    if (std::memcmp(bytes_at(bytes.begin), own, bytes.size()) != 0)
      std::memcpy(bytes_at(bytes.begin), own, bytes.size());
  }
}

void write_mirror(Backend& backend, const Mirror& mirror, Range addresses, const std::byte* from,
                  Tally* tally) {
  process().mirrors().note_write(addresses, false);
  backend.copy(mirror.on_device(addresses.begin), from, addresses.size());
  backend.wait();
  if (tally != nullptr) tally->bytes_to_device += addresses.size();
}

MemoryKind Backend::kind_of(Address address) {
  const Mirror mirror = mirror_at(address);
  if (mirror.host.empty()) return native_kind_of(address);
  return native_kind_of(address + mirror.distance) == MemoryKind::Device ? MemoryKind::Mirrored
                                                                         : MemoryKind::Foreign;
}

Range Backend::allocation(Address address) {
  const Mirror mirror = mirror_at(address);
  return mirror.host.empty() ? native_allocation(address) : mirror.host;
}

Range Backend::mapped(Address address, Range wanted) {
  const Mirror mirror = mirror_at(address);
  return mirror.host.empty() ? native_mapped(address, wanted) : mirror.host;
}

}  // namespace avx2cuda::detail
