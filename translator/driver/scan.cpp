// `scan`: each function's verdict, as text or JSON.
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Format.h>
#include <llvm/Support/JSON.h>

#include <map>
#include <set>

#include "driver/commands.h"
#include "driver/diagnostic_printer.h"
#include "driver/units.h"

namespace avx2cuda::driver {
namespace {

using report::InexactCall, report::Report, report::Status;

constexpr std::size_t kCausesShown = 3;

struct Blocker {
  std::string id;
  Status status = Status::Serial;  // Of the functions that it blocks.
  std::size_t functions = 0;
  std::map<std::string, std::size_t> functions_by_message{};
};

const char* status_name(Status status) {
  constexpr const char* kNames[] = {"parallel", "serial", "device-only", "unsupported"};
  return kNames[static_cast<std::size_t>(status)];
}

const char* direction_name(const report::PointerReport& pointer) {
  if (pointer.is_read) return pointer.is_written ? "read and written" : "read";
  return pointer.is_written ? "written" : "unused";
}

std::string counted(std::size_t count, const std::string& noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

// Those that stop the most functions come first.
std::vector<Blocker> find_blockers(const std::vector<Unit>& units) {
  std::map<std::pair<std::string, bool>, Blocker> found;
  for (const Unit& unit : units) {
    for (const Report& report : unit.reports) {
      const bool refuses = report.status == Status::Unsupported;
      if (!refuses && report.status != Status::Serial) continue;
      std::map<std::string, std::set<std::string>> messages;
      for (const ir::Diagnostic& diagnostic : report.diagnostics) {
        if (diagnostic.severity >= (refuses ? ir::Severity::Error : ir::Severity::Warning)) {
          messages[diagnostic.id].insert(diagnostic.message);
        }
      }
      for (const auto& [id, texts] : messages) {
        Blocker& blocker =
            found.try_emplace({id, refuses}, Blocker{id, report.status}).first->second;
        ++blocker.functions;
        for (const std::string& text : texts) ++blocker.functions_by_message[text];
      }
    }
  }
  std::vector<Blocker> blockers;
  llvm::append_range(blockers, llvm::make_second_range(found));
  std::ranges::stable_sort(blockers, std::greater{}, &Blocker::functions);
  return blockers;
}

void print_report(const Report& report, floats::Math math, DiagnosticPrinter& printer) {
  llvm::raw_ostream& out = llvm::outs();
  const ir::Entry& entry = *report.entry;
  out << printable(entry.location.file) << ":" << entry.location.line << ": "
      << printable(entry.source_name) << ": " << status_name(report.status);
  if (!report.ports.empty()) out << ", " << counted(report.lanes, "lane");
  out << "\n";
  for (const report::LoopReport& loop : report.loops) {
    out << "  loop at " << line_within(entry.location, loop.location) << ": "
        << counted(loop.lanes, "lane") << (loop.reason.empty() ? "" : " (" + loop.reason + ")")
        << "\n    launched " << loop.launches << "\n";
    std::vector<std::string> others;
    for (const ir::Location& other : loop.fused_with)
      others.push_back(line_within(entry.location, other));
    if (!others.empty()) out << "    fused with " << llvm::join(others, ", ") << "\n";
    if (!loop.description.empty()) out << "    runs " << loop.description << ", where that pays\n";
    if (!loop.why_plain.empty())
      out << "    runs an iteration in each group, since " << printable(loop.why_plain) << "\n";
    for (const std::string& cause : loop.fallback_causes)
      out << "    falls back if " << printable(cause) << "\n";
  }
  for (const report::PointerReport& pointer : report.pointers) {
    out << "  " << printable(pointer.name) << ": " << direction_name(pointer) << ", extent "
        << (pointer.has_extent ? "known" : "unknown") << "\n";
  }
  if (!entry.host_work.empty() && !report.ports.empty())
    out << "  has no _async form, since " << printable(entry.host_work) << "\n";
  for (const InexactCall& call : report::inexact_calls(entry, math))
    out << "  " << describe(call, entry) << "\n";
  for (const ir::Diagnostic& diagnostic : report.diagnostics) printer.print(diagnostic);
  out << "\n";
}

void print_blockers(const std::vector<Blocker>& blockers) {
  llvm::raw_ostream& out = llvm::outs();
  if (!blockers.empty()) out << "\nWhat blocks the most functions:\n";
  for (const Blocker& blocker : blockers) {
    out << llvm::format("%6zu  ", blocker.functions) << blocker.id << " ("
        << status_name(blocker.status) << ")\n";
    std::vector<std::pair<std::string, std::size_t>> causes(blocker.functions_by_message.begin(),
                                                            blocker.functions_by_message.end());
    std::ranges::stable_sort(causes, std::greater{}, [](const auto& each) { return each.second; });
    for (const auto& [message, count] : llvm::ArrayRef(causes).take_front(kCausesShown)) {
      out << llvm::format("%12zu  ", count) << printable(message) << "\n";
    }
  }
}

void print_text(const std::vector<Unit>& units, const std::vector<UnreadFile>& unread,
                floats::Math math) {
  std::map<Status, std::size_t> counts;
  std::size_t total = 0;
  for (const Unit& unit : units) {
    DiagnosticPrinter printer(llvm::outs(), unit.source.working_directory);
    for (const Report& report : unit.reports) {
      print_report(report, math, printer);
      ++counts[report.status];
      ++total;
    }
  }
  std::vector<std::string> parts;
  for (const auto& [status, count] : counts) {
    parts.push_back(std::to_string(count) + " " + status_name(status));
  }
  llvm::outs() << counted(total, "function") << " in " << counted(units.size(), "file") << ": "
               << (total == 0 ? "none uses vectors; name others with --function"
                              : llvm::join(parts, ", "))
               << "\n";
  if (!unread.empty()) llvm::outs() << counted(unread.size(), "file") << " could not be parsed\n";
  print_blockers(find_blockers(units));
}

class JsonReport {
 public:
  explicit JsonReport(floats::Math math) : math_(math) {}

  void write(const std::vector<Unit>& units, const std::vector<UnreadFile>& unread) {
    json_.object([&] {
      json_.attribute("version", 1);
      json_.attributeArray("functions", [&] {
        for (const Unit& unit : units) {
          for (const Report& report : unit.reports) json_.object([&] { write_report(report); });
        }
      });
      write_list("blockers", find_blockers(units), [&](const Blocker& blocker) {
        json_.attribute("id", blocker.id);
        json_.attribute("status", status_name(blocker.status));
        json_.attribute("functions", blocker.functions);
      });
      write_list("unread", unread, [&](const UnreadFile& file) {
        json_.attribute("file", utf8(file.path));
        json_.attribute("message", utf8(file.problem));
      });
    });
    llvm::outs() << "\n";
  }

 private:
  template <class Items, class Write>
  void write_list(llvm::StringRef key, const Items& items, Write write_item) {
    json_.attributeArray(key, [&] {
      for (const auto& item : items) json_.object([&] { write_item(item); });
    });
  }

  void write_location(const ir::Location& location) {
    json_.attribute("file", utf8(location.file));
    json_.attribute("line", location.line);
  }

  void write_diagnostic(const ir::Diagnostic& diagnostic) {
    json_.attribute("id", diagnostic.id);
    json_.attribute("severity", severity_name(diagnostic.severity));
    write_location(diagnostic.location);
    json_.attribute("column", diagnostic.location.column);
    json_.attribute("message", utf8(diagnostic.message));
    json_.attribute("remedy", utf8(diagnostic.remedy));
    write_list("call_chain", diagnostic.call_chain, [&](const ir::CallSite& call) {
      json_.attribute("caller", utf8(call.caller));
      write_location(call.location);
    });
  }

  void write_report(const Report& report) {
    json_.attribute("name", utf8(report.entry->source_name));
    write_location(report.entry->location);
    json_.attribute("status", status_name(report.status));
    json_.attribute("lanes", report.lanes);
    json_.attribute("needs_host_because", utf8(report.entry->host_work));
    json_.attributeObject("intrinsics", [&] {
      for (const auto& [name, count] : report.entry->intrinsics) json_.attribute(name, count);
    });
    write_list("loops", report.loops, [&](const report::LoopReport& loop) {
      write_location(loop.location);
      json_.attribute("lanes", loop.lanes);
      json_.attribute("reason", utf8(loop.reason));
      json_.attribute("launches", loop.launches);
      json_.attribute("form", loop.form);
      json_.attribute("plain_because", utf8(loop.why_plain));
      write_list("fused_with", loop.fused_with,
                 [&](const ir::Location& other) { write_location(other); });
      json_.attribute("falls_back_if",
                      llvm::json::Array(llvm::map_range(loop.fallback_causes, utf8)));
    });
    write_list("pointers", report.pointers, [&](const report::PointerReport& pointer) {
      json_.attribute("name", utf8(pointer.name));
      json_.attribute("read", pointer.is_read);
      json_.attribute("written", pointer.is_written);
      json_.attribute("extent_known", pointer.has_extent);
    });
    write_list("inexact_calls", report::inexact_calls(*report.entry, math_),
               [&](const InexactCall& call) {
                 json_.attribute("name", call.name);
                 write_location(call.location);
                 json_.attribute("column", call.location.column);
                 json_.attribute("ulps", call.ulps);
               });
    write_list("diagnostics", report.diagnostics,
               [&](const ir::Diagnostic& diagnostic) { write_diagnostic(diagnostic); });
  }

  floats::Math math_;
  llvm::json::OStream json_{llvm::outs(), 2};
};

// A function in a header is listed for the first source that includes it, unless a later one, with
// other macros, gets another verdict.
void drop_repeated_helpers(std::vector<Unit>& units) {
  using Listing = std::tuple<llvm::sys::fs::UniqueID, unsigned, std::string, Status>;
  std::map<Listing, const Unit*> first_units;
  for (Unit& unit : units) {
    std::erase_if(unit.reports, [&](const Report& report) {
      const ir::Entry& entry = *report.entry;
      llvm::sys::fs::UniqueID file{};
      if (llvm::sys::fs::getUniqueID(
              resolve_path(unit.source.working_directory, std::string(entry.location.file)), file))
        return false;
      const Listing listing{file, entry.location.line, entry.source_name, report.status};
      return first_units.try_emplace(listing, &unit).first->second != &unit;
    });
  }
}

}  // namespace

llvm::Expected<ExitStatus> run_scan(const Options& options) {
  std::vector<UnreadFile> unread;
  auto units = load_units(options, options.dump.value_or(Stage::Configure), &unread);
  if (!units) return units.takeError();
  drop_repeated_helpers(*units);
  if (!options.dump && options.format == Format::Json) {
    JsonReport(options.math).write(*units, unread);
  } else if (!options.dump) {
    print_text(*units, unread, options.math);
  }
  // A whole project usually has some file that Clang cannot parse; one named outright is an error.
  return unread.empty() || options.sources.empty() ? ExitStatus::Done : ExitStatus::BadInput;
}

}  // namespace avx2cuda::driver
