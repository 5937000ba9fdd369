#include "driver/generate.h"

#include "emit/format.h"
#include "emit/host_header.h"

namespace avx2cuda::driver {
namespace {

constexpr const char* kRuntimeIncludes =
    "#define AVX2CUDA_PORT_FORMAT 4\n#include <avx2cuda/port.h>\n#include "
    "<avx2cuda/port/abi.h>\n";

}  // namespace

std::string without_pragma_once(std::string header) {
  constexpr llvm::StringLiteral kPragma = "\n#pragma once";
  const std::size_t place = ("\n" + header).find(kPragma);
  return place == std::string::npos ? header : header.erase(place, kPragma.size());
}

GeneratedFiles generate(const Unit& unit, const Options& options, const std::string& directory) {
  GeneratedFiles files;
  files.host_header = emit::format_source(
      emit::print_host_header(unit.program(), unit.reports, options.suffix, directory));
  files.device_header = emit::format_source(unit.text.header);
  const std::string ports =
      kRuntimeIncludes + emit::format_source(unit.text.ports + unit.text.entry_points);
  files.standalone_source = without_pragma_once(files.device_header) + "\n" + ports;
  const bool can_be_included = unit.stem.find_first_of("\"\r\n") == std::string::npos;
  files.source = can_be_included ? emit::banner(unit.program()) + "#include \"" + unit.stem +
                                       "_cuda.cuh\"\n\n" + ports
                                 : files.standalone_source;
  return files;
}

}  // namespace avx2cuda::driver
