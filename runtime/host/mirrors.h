// Finding mirrors, and reaching their bytes from the host.
#pragma once

#include "host/backend.h"
#include "host/process.h"

namespace avx2cuda::detail {

// Both give an empty one if there is none.
Mirror mirror_at(Address address);
Mirror first_mirror_in(Range addresses);

inline bool has_mirrors() { return !first_mirror_in({0, kAddressLimit}).host.empty(); }

// Calls visit(mirror, its part of the addresses), in ascending order.
template <class Visit>
void for_each_mirror(Range addresses, const Visit& visit) {
  for (Mirror mirror = first_mirror_in(addresses); !mirror.host.empty();
       mirror = first_mirror_in({mirror.host.end, addresses.end}))
    visit(mirror, common(mirror.host, addresses));
}

// `copy` holds the host's bytes at these addresses. Those in mirrors are replaced by the device's.
void overlay_mirrors(Backend& backend, std::byte* copy, Range addresses, Tally* tally);

// Pages that stay the same are not written, since they may be a read-only mapping.
void store_changed_pages(Range host, const std::byte* now);

// Writes bytes that all lie in the mirror, and waits.
void write_mirror(Backend& backend, const Mirror& mirror, Range addresses, const std::byte* from,
                  Tally* tally);

}  // namespace avx2cuda::detail
