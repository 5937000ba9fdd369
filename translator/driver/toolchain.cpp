#include "driver/toolchain.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Parallel.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/Program.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <mutex>
#include <thread>

#include "driver/gpu_probe.h"
#include "driver/progress.h"

namespace avx2cuda::driver {
namespace {

using llvm::StringRef;

std::string environment(StringRef name) { return llvm::sys::Process::GetEnv(name).value_or(""); }

std::optional<std::string> find_program(const std::vector<std::string>& candidates) {
  for (const std::string& name : candidates) {
    if (name.empty()) continue;
    const auto path = llvm::sys::findProgramByName(name);
    if (path && llvm::sys::fs::can_execute(*path)) return *path;
  }
  return std::nullopt;
}

// nvcc finds the toolkit from its own path, so links to it are resolved.
llvm::Expected<std::string> find_nvcc() {
  std::vector<std::string> candidates = {environment("CUDACXX")};
  if (candidates.front().empty()) {
    candidates = {"nvcc"};
    for (const std::string& root :
         {environment("CUDA_HOME"), environment("CUDA_PATH"), std::string("/usr/local/cuda")}) {
      if (!root.empty()) candidates.push_back(root + "/bin/nvcc");
    }
  }
  llvm::SmallString<256> real;
  const auto found = find_program(candidates);
  if (found && !llvm::sys::fs::real_path(*found, real)) {
    return llvm::sys::path::filename(real) == "nvcc" ? real.str().str() : *found;
  }
  return llvm::createStringError(
      "cannot find nvcc; put it on PATH, set CUDACXX to it, or use --backend emulator");
}

std::string find_static_cudart(StringRef nvcc) {
  const StringRef toolkit = llvm::sys::path::parent_path(llvm::sys::path::parent_path(nvcc));
  for (const StringRef root : {toolkit, StringRef("/usr/local/cuda")}) {
    for (const char* folder :
         {"/lib64", "/lib", "/targets/x86_64-linux/lib", "/lib/x86_64-linux-gnu"}) {
      std::string path = (root + folder + "/libcudart_static.a").str();
      if (llvm::sys::fs::exists(path)) return path;
    }
  }
  return "-lcudart_static";
}

llvm::Expected<std::vector<std::string>> choose_architectures(std::vector<std::string> chosen,
                                                              StringRef listing) {
  llvm::SmallVector<StringRef> known;
  llvm::SplitString(listing, known);
  const auto is_unknown = [&](StringRef name) {
    return !llvm::is_contained(known, name.rtrim("af"));
  };
  if (const auto bad = llvm::find_if(chosen, is_unknown); bad != chosen.end()) {
    return llvm::createStringError("this nvcc cannot compile for " + *bad + "; it knows " +
                                   llvm::join(known, ", "));
  }
  if (chosen.empty()) chosen = present_architectures();
  if (chosen.empty() || llvm::any_of(chosen, is_unknown)) chosen = {"sm_75", "sm_80", "sm_90"};
  llvm::erase_if(chosen, is_unknown);
  llvm::sort(chosen, [](StringRef a, StringRef b) { return a.compare_numeric(b) < 0; });
  chosen.erase(llvm::unique(chosen), chosen.end());
  return chosen;
}

}  // namespace

llvm::Expected<std::string> find_clang() {
  const std::string name = "clang-" + std::to_string(LLVM_VERSION_MAJOR);
  if (auto path = find_program({name, AVX2CUDA_LLVM_TOOLS_DIR "/clang"})) return *path;
  return llvm::createStringError("cannot find " + name + ", which compiles the original");
}

llvm::Expected<Toolchain> Toolchain::create(Backend backend,
                                            std::vector<std::string> architectures) {
  auto installation = find_installation();
  if (!installation) return installation.takeError();
  Toolchain toolchain;
  if (auto error = ScratchDirectory::create().moveInto(toolchain.scratch_)) return error;
  const auto compiler = find_program({environment("CXX"), "g++", "c++", "clang++"});
  if (!compiler)
    return llvm::createStringError("cannot find a C++ compiler; install g++ or set CXX");
  toolchain.host_compiler_ = *compiler;
  if (auto error = backend == Backend::Cuda
                       ? toolchain.set_up_cuda(*installation, std::move(architectures))
                       : toolchain.set_up_emulator(*installation)) {
    return error;
  }
  return toolchain;
}

llvm::Error Toolchain::set_up_emulator(const Installation& installation) {
  runtime_ = installation.library_directory + "/libavx2cuda-emulator.a";
  runtime_dependencies_ = {installation.library_directory + "/libboost_context.a"};
  if (!llvm::sys::fs::exists(runtime_))
    return llvm::createStringError("cannot find '" + runtime_ + "'");
  compile_command_ = {host_compiler_,
                      "-std=c++17",
                      "-O1",
                      "-fPIC",
                      "-fvisibility=hidden",
                      "-fno-strict-aliasing",
                      "-ffp-contract=off",
                      "-fwrapv",
                      "-I" + installation.include_directory,
                      "-x",
                      "c++"};
  return llvm::Error::success();
}

llvm::Error Toolchain::set_up_cuda(const Installation& installation,
                                   std::vector<std::string> architectures) {
  auto nvcc = find_nvcc();
  if (!nvcc) return nvcc.takeError();
  runtime_ = installation.library_directory + "/libavx2cuda-cuda.a";
  runtime_dependencies_ = {find_static_cudart(*nvcc)};
  if (!llvm::sys::fs::exists(runtime_)) {
    return llvm::createStringError(
        "this avx2cuda was built without nvcc, so it has no GPU back end; build it again, or use "
        "--backend emulator");
  }
  // nvcc hands its arguments to a shell, so it sees the headers through a link with a plain name.
  const std::string headers = scratch_->file("include");
  if (const auto problem = llvm::sys::fs::create_link(installation.include_directory, headers)) {
    return llvm::createFileError(headers, problem);
  }
  auto listing = run({*nvcc, "--list-gpu-code"});
  if (!listing) return listing.takeError();
  auto chosen = choose_architectures(std::move(architectures), *listing);
  if (!chosen) return chosen.takeError();

  compile_command_ = {*nvcc,          "-std=c++17", "-O2", "-Xcompiler=-fPIC,-fvisibility=hidden",
                      "-I" + headers, "--threads=0"};
  for (const std::string& architecture : *chosen) {
    // The newest also goes in as PTX, which later GPUs can run.
    const std::string ptx = "compute" + architecture.substr(2);
    const bool is_newest = &architecture == &chosen->back();
    compile_command_.push_back("-gencode=arch=" + ptx + ",code=" +
                               (is_newest ? "[" + architecture + "," + ptx + "]" : architecture));
  }
  return llvm::Error::success();
}

std::string Toolchain::new_file(const std::string& extension) {
  static std::atomic<unsigned> files_made;
  // nvcc names a few symbols after the file, so the names differ from run to run.
  return scratch_->file(llvm::sys::path::filename(scratch_->path()).str() + "-" +
                        std::to_string(files_made++) + extension);
}

llvm::Expected<std::string> Toolchain::run(const std::vector<std::string>& command) const {
  const std::string temporary = "TMPDIR=" + scratch_->path();
  std::vector<StringRef> variables = {temporary};
  for (char** variable = environ; *variable != nullptr; ++variable) {
    if (!StringRef(*variable).starts_with("TMPDIR=")) variables.emplace_back(*variable);
  }
  llvm::SmallString<128> log;
  llvm::sys::fs::createUniquePath(scratch_->file("%%%%%%%%%%%%.log"), log, /*MakeAbsolute=*/false);
  std::string problem;
  const int status = llvm::sys::ExecuteAndWait(
      command.front(), std::vector<StringRef>(command.begin(), command.end()), variables,
      {StringRef(), StringRef(log), StringRef(log)}, 0, 0, &problem);
  // A signal to all the processes of a job may end the compiler before it reaches this one.
  if (status < 0) std::this_thread::sleep_for(std::chrono::milliseconds(500));
  halt_if_interrupted();
  auto printed = read_file(log.str().str());
  if (status == 0) return printed;
  if (printed) {
    problem += "\n" + *printed;
  } else {
    llvm::consumeError(printed.takeError());
  }
  return llvm::createStringError("'" + command.front() + "' failed: " + problem);
}

llvm::Expected<std::vector<std::string>> Toolchain::compile(const std::vector<std::string>& texts,
                                                            const std::vector<std::string>& flags) {
  std::vector<std::string> sources;
  std::vector<std::string> objects;
  for (const std::string& text : texts) {
    sources.push_back(new_file(".cu"));
    objects.push_back(new_file(".o"));
    if (auto error = write_file(sources.back(), text)) return error;
  }
  std::mutex mutex;
  Progress progress(texts.size());
  llvm::Error errors = llvm::Error::success();
  llvm::parallelFor(0, texts.size(), [&](std::size_t i) {
    std::vector<std::string> command = compile_command_;
    llvm::append_range(command, flags);
    command.insert(command.end(), {"-c", sources[i], "-o", objects[i]});
    std::unique_lock lock(mutex);
    progress.begin_item("compiling");
    lock.unlock();
    llvm::Error error = run(command).takeError();
    lock.lock();
    errors = llvm::joinErrors(std::move(errors), std::move(error));
  });
  if (errors) return errors;
  return objects;
}

llvm::Expected<std::string> Toolchain::link(const std::vector<std::string>& inputs,
                                            Product product) {
  const std::string output = new_file(".out");
  std::vector<std::string> command = {host_compiler_, "-o", output};
  llvm::append_range(command, inputs);
  if (product == Product::Object) {
    command.insert(command.end(), {"-r", "-nostdlib"});
  } else {
    if (product == Product::SharedLibrary)
      command.insert(command.end(), {"-shared", "-Wl,-z,defs"});
    // The whole archive, so that all of <avx2cuda/host.h> is exported.
    command.insert(command.end(), {"-Wl,--whole-archive", runtime_, "-Wl,--no-whole-archive"});
    llvm::append_range(command, runtime_dependencies_);
    command.insert(command.end(), {"-Wl,-z,noexecstack", "-pthread", "-ldl", "-lrt"});
    if (!StringRef(AVX2CUDA_SANITIZER_FLAG).empty()) command.emplace_back(AVX2CUDA_SANITIZER_FLAG);
  }
  if (auto error = run(command).takeError()) return error;
  return output;
}

}  // namespace avx2cuda::driver
