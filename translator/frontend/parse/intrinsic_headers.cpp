#include "frontend/parse/intrinsic_headers.h"

#include "frontend/parse/request.h"

namespace avx2cuda::frontend {
namespace {

constexpr llvm::StringRef kShadowDirectory = "/<avx2cuda>";
// A shadow declares `_mm_foo` under this prefix, which no user's or compiler's name has.
constexpr llvm::StringRef kShadowPrefix = "__avx2cuda";

// Those of Clang's headers that define some of the supported intrinsics as macros.
constexpr llvm::StringRef kShadowedHeaders[] = {
    "xmmintrin.h",  "emmintrin.h",       "tmmintrin.h",         "smmintrin.h",  "avxintrin.h",
    "avx2intrin.h", "f16cintrin.h",      "bmiintrin.h",         "bmi2intrin.h", "lzcntintrin.h",
    "ia32intrin.h", "__wmmintrin_aes.h", "__wmmintrin_pclmul.h"};

// Clang's own calls a built-in function that no intrinsic stands for.
constexpr llvm::StringRef kExtractFloat =
    "#undef _MM_EXTRACT_FLOAT\n"
    "#define _MM_EXTRACT_FLOAT(D, X, N) do { (D) = ((__m128)(X))[N]; } while (0)\n";

std::string redeclaration(const ir::IntrinsicInfo& intrinsic) {
  const std::string name(intrinsic.name);
  std::vector<std::string> parameters;
  for (const ir::IntrinsicType& parameter : intrinsic.parameters) {
    // The macros cast their pointers, so callers pass any kind.
    const bool is_pointer = parameter.kind == ir::IntrinsicType::Kind::Pointer;
    parameters.push_back(is_pointer ? "const void*" : parameter.spelling);
  }
  const std::string shadow = kShadowPrefix.str() + name;
  return "#ifdef " + name + "\n#undef " + name + "\n#define " + name + " " + shadow + "\n" +
         intrinsic.result.spelling + " " + shadow + "(" +
         (parameters.empty() ? "void" : llvm::join(parameters, ", ")) + ");\n#endif\n";
}

// Redeclares only what `original` itself defines, so that a user's own macros stay theirs.
std::string shadow_text(llvm::StringRef header, llvm::StringRef original) {
  const std::string guard = "__AVX2CUDA_" + header.drop_back(2).upper();
  std::string text =
      "#ifndef " + guard + "\n#define " + guard + "\n#include_next <" + header.str() + ">\n";
  std::set<llvm::StringRef> seen;
  for (llvm::StringRef line : llvm::split(original, '\n')) {
    if (!line.consume_front("#define ")) continue;
    const llvm::StringRef name =
        line.take_while([](char c) { return llvm::isAlnum(c) || c == '_'; });
    if (!seen.insert(name).second) continue;
    if (name == "_MM_EXTRACT_FLOAT") text += kExtractFloat;
    if (const ir::IntrinsicInfo* intrinsic = ir::find_intrinsic(name)) {
      text += redeclaration(*intrinsic);
    }
  }
  return text + "#endif\n";
}

}  // namespace

std::string IntrinsicHeaders::compiler_path() const {
  llvm::SmallString<128> path(resource_directory_ + "/../../../bin/clang");
  llvm::sys::path::remove_dots(path, /*remove_dot_dot=*/true);
  return std::string(path);
}

std::vector<std::string> IntrinsicHeaders::flags() const {
  return {"-resource-dir", resource_directory_, "-isystem", kShadowDirectory.str()};
}

FileSystem IntrinsicHeaders::overlay(FileSystem disk) const {
  const auto memory = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  const auto add = [&](llvm::StringRef name, llvm::StringRef text) {
    memory->addFile(kShadowDirectory + "/" + name, 0, llvm::MemoryBuffer::getMemBufferCopy(text));
  };
  for (const llvm::StringRef header : kShadowedHeaders) {
    if (const auto original = disk->getBufferForFile(resource_directory_ + "/include/" + header)) {
      add(header, shadow_text(header, (*original)->getBuffer()));
    }
  }
  add("omp.h", serial_openmp_header());
  const auto layers = llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(std::move(disk));
  layers->pushOverlay(memory);
  return layers;
}

bool IntrinsicHeaders::is_shadow(llvm::StringRef path) {
  return path.starts_with(kShadowDirectory);
}

bool IntrinsicHeaders::contains(const clang::SourceManager& sources,
                                clang::SourceLocation location) const {
  const llvm::StringRef path = sources.getFilename(sources.getSpellingLoc(location));
  const llvm::StringRef name = llvm::sys::path::filename(path);
  return (is_shadow(path) || path.starts_with(resource_directory_)) &&
         (name.contains("intrin") || name == "mm_malloc.h");
}

llvm::StringRef IntrinsicHeaders::intrinsic_name(const clang::FunctionDecl& function) const {
  llvm::StringRef name = plain_name(&function);
  if (!name.starts_with("_")) return {};
  if (name.consume_front(kShadowPrefix)) return name;
  if (name.starts_with("__builtin_ia32_")) {
    if (aliases_.empty()) aliases_ = read_builtin_aliases(resource_directory_ + "/include");
    return aliases_.contains(name) ? aliases_.at(name) : name;
  }
  // Clang declares a built-in function wherever it is first used.
  if (name.starts_with("__builtin_")) return {};
  const clang::SourceManager& sources = function.getASTContext().getSourceManager();
  const bool is_clangs = llvm::any_of(function.redecls(), [&](const clang::Decl* decl) {
    return contains(sources, sources.getExpansionLoc(decl->getLocation()));
  });
  return is_clangs ? name : llvm::StringRef();
}

}  // namespace avx2cuda::frontend
