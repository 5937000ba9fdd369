#include "intrinsics/edge_values.h"

#include <bit>
#include <map>
#include <sstream>
#include <stdexcept>

namespace avx2cuda::differential {

extern const char* const kEdgeValueText;  // CMake embeds edge_values.txt.

namespace {

using Bytes = std::vector<std::uint8_t>;

std::uint64_t parse_number(const std::string& type, const std::string& word) {
  static const std::map<std::string, std::uint64_t> kNans = {{"qA", 0x7fc00111},
                                                             {"qB", 0xffc00222},
                                                             {"qC", 0x7fc00333},
                                                             {"sA", 0x7f800444},
                                                             {"sB", 0xff800555}};
  if (kNans.contains(word)) return kNans.at(word);
  if (type.starts_with('i') || word.starts_with("0x")) return std::stoull(word, nullptr, 0);
  const double value = std::stod(word);
  return type == "f64" ? std::bit_cast<std::uint64_t>(value)
                       : std::bit_cast<std::uint32_t>(static_cast<float>(value));
}

Bytes parse_values(std::istream& words) {
  std::string type;
  words >> type;
  const unsigned size = std::stoul(type.substr(1)) / 8;
  Bytes bytes;
  const auto append = [&](const std::string& word) {
    bytes.resize(bytes.size() + size);
    write_bits(&bytes[bytes.size() - size], size, parse_number(type, word));
  };
  for (std::string word; words >> word;) {
    if (const std::size_t dots = word.find(".."); dots != std::string::npos) {
      for (int i = std::stoi(word); i <= std::stoi(word.substr(dots + 2)); ++i)
        append(std::to_string(i));
    } else if (const std::size_t star = word.find('*'); star != std::string::npos) {
      for (int i = std::stoi(word.substr(star + 1)); i > 0; --i) append(word.substr(0, star));
    } else {
      append(word);
    }
  }
  return bytes;
}

void parse_operand(EdgeValue& value, unsigned parameter, const std::string& text) {
  const ir::IntrinsicType& type = value.row->parameters.at(parameter);
  if (type.kind == Kind::Immediate) {
    value.immediate = std::stoi(text, nullptr, 0);
    return;
  }
  std::istringstream words(text);
  std::uint8_t* operand = value.call.bytes + offset_of(*value.row, parameter);
  if (type.kind == Kind::Pointer) {
    std::string offset;
    words >> offset;
    value.memory = parse_values(words);
    write_bits(operand, 8, kMemoryBytes - value.memory.size() + std::stoul(offset.substr(1)));
    return;
  }
  const Bytes bytes = parse_values(words);
  for (unsigned at = 0; at < type.bytes; ++at) operand[at] = bytes[at % bytes.size()];
}

EdgeValue parse_line(const std::string& line) {
  EdgeValue value;
  value.text = line;
  value.holds_on_every_host = line[0] == '_';
  value.is_exact_in_strict = line[0] != '~';
  const std::size_t start = line.find('_');
  const std::size_t open = line.find('(');
  const std::size_t close = line.find(") =");
  value.row = ir::find_intrinsic(line.substr(start, open - start));
  if (value.row == nullptr || close == std::string::npos) {
    throw std::runtime_error("cannot read the edge value " + line);
  }
  std::istringstream operands(line.substr(open + 1, close - open - 1));
  unsigned parameter = 0;
  for (std::string text; std::getline(operands, text, ',');)
    parse_operand(value, parameter++, text);
  std::istringstream result(line.substr(close + 3));
  value.result = parse_values(result);
  const std::size_t room =
      value.row->result.kind == Kind::Void ? value.memory.size() : value.row->result.bytes;
  if (parameter != value.row->parameters.size() || value.result.empty() ||
      value.result.size() > room) {
    throw std::runtime_error("the edge value does not fit its intrinsic: " + line);
  }
  return value;
}

}  // namespace

const std::vector<EdgeValue>& edge_values() {
  static const std::vector<EdgeValue> values = [] {
    std::vector<EdgeValue> parsed;
    std::istringstream text(kEdgeValueText);
    for (std::string line; std::getline(text, line);) {
      if (!line.empty() && line[0] != '#') parsed.push_back(parse_line(line));
    }
    return parsed;
  }();
  return values;
}

}  // namespace avx2cuda::differential
