// Runs a step's inspector on the device: see <avx2cuda/port/device_inspection.h>.
#pragma once

#include <avx2cuda/port/device_inspection.h>

#include "host/buffer.h"

namespace avx2cuda::detail {

class InspectionRunner {
 public:
  explicit InspectionRunner(Backend& backend)
      : backend_(backend), findings_(backend, Space::Device), owners_(backend, Space::Device) {}

  // False if the host had better do it.
  bool run(const Inspect& inspect, std::int64_t count, Tally* tally,
           DeviceInspection::Findings& found);

 private:
  bool lay_out_owners(const DeviceInspection::Findings& found, DeviceInspection& job);

  Backend& backend_;
  Buffer findings_;
  Buffer owners_;
};

}  // namespace avx2cuda::detail
