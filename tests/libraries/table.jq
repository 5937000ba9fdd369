# Turns the reports of `scan` and `verify` into Markdown. See scripts/libraries.
#   $scans     [{library, functions: [scan's entries]}]
#   $tried     the names that were given to `verify`
#   $verdicts  verify's entries

def table($title; $columns; rows):
  "", "### \($title)", "",
  (($columns, ($columns | map("---")), rows) | "| " + (map(tostring) | join(" | ")) + " |");

def count(condition): map(select(condition)) | length;
def percent: "\(. * 1000 | round / 10)%";

def ported: .status != "unsupported";
# On plain host pointers, with no --extent.
def parallel: .status == "parallel" and all(.pointers[]; .extent_known);
def verified: .verdict == "passed";
def failed: .tried and (verified | not);

def first_id($severity): first(.diagnostics[] | select(.severity == $severity) | .id) // "no reason";
def why_not_parallel: if .status == "parallel" then "unknown-extent" else first_id("warning") end;
def tally: group_by(.) | sort_by(-length) | map("\(length) `\(.[0])`") | join(", ");
def with_reasons: if length == 0 then "0" else "\(length) (\(tally))" end;

def library_row:
  .library as $library | .functions
  | [$library, length,
     "\(count(verified))" + (if count(.tried) < count(ported) then " of \(count(.tried)) tried" else "" end),
     count(parallel),
     (map(select(ported and (parallel | not)) | why_not_parallel) | with_reasons),
     (map(select(ported | not) | first_id("error")) | with_reasons)];

def target($what; $share; $least):
  [$what, ($share | percent), ($least | percent), (if $share >= $least then "met" else "**missed**" end)];

# Unlike a sum, a map writes about as much as it reads. Its share is of a device copy's bandwidth.
def maps:
  map(select(parallel) | .name as $name | .timings[]? | select(.bytes_written * 100 >= .bytes_read)
      | . + {$name, share: (.copy_us / .device_us)})
  | sort_by(.share);

def volk_targets:
  (if count(.tried) == count(ported)
   then target("port and pass `verify`"; count(verified) / length; 0.98)
   else target("port"; count(ported) / length; 0.98) end),
  target("run in parallel"; count(parallel) / length; 0.9),
  (maps | select(length > 0)
   | target("bandwidth of the median of \(length) maps, against a device copy's";
            .[length / 2 | floor].share; 0.85));

($verdicts | INDEX(.name)) as $by_name
| ($tried | INDEX(.)) as $is_tried
| $scans
| map(.functions |= map(. + ($by_name[.name] // {} | {verdict, message, timings})
                          + {tried: ($is_tried[.name] != null)}))
| table("Libraries"; ["Library", "Functions", "Verified", "Parallel", "Not parallel", "Refused"];
        .[] | library_row),
  (.[] | select(.library == "VOLK") | .functions
   | table("VOLK's targets"; ["Share", "Measured", "At least", "Verdict"]; volk_targets),
     (maps | select(length > 0)
      | table("VOLK's slowest maps"; ["Function", "µs", "Device copy, µs", "Share of its bandwidth"];
              .[:10][] | ["`\(.name)`", (.device_us | round), (.copy_us | round), (.share | percent)]))),
  ([.[].functions[] | select(failed)] | select(length > 0)
   | table("Ported but not verified"; ["Function", "Verdict", "Cause"];
           .[] | ["`\(.name)`", .verdict // "no report", (.message // "" | split("\n")[0] // "")]))
