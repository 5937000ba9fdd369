#include "driver/toolchain.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Parallel.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Program.h>
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstring>
#include <mutex>
#include <thread>

#include "driver/architectures.h"
#include "driver/interruption.h"
#include "driver/progress.h"

namespace avx2cuda::driver {
namespace {

using llvm::StringRef;

// Why a program could not write its files, if that is what it says. Else empty.
std::string shortage_in(StringRef printed) {
  rlimit limit{};
  const bool is_limited = getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
  const std::string signal = "signal " + std::to_string(SIGXFSZ);  // As nvcc puts it.
  if (is_limited && (printed.contains(strsignal(SIGXFSZ)) || printed.contains(signal) ||
                     printed.contains(std::strerror(EFBIG)))) {
    return "the limit on file size (ulimit -f) is " + std::to_string(limit.rlim_cur) + " bytes";
  }
  return printed.contains(std::strerror(ENOSPC)) ? "the disk is full" : "";
}

}  // namespace

llvm::Expected<Toolchain> Toolchain::create(Backend backend, Words architectures) {
  Toolchain toolchain;
  if (auto error = find_installation().moveInto(toolchain.installation_)) return error;
  if (auto error = ScratchDirectory::create().moveInto(toolchain.scratch_)) return error;
  if (auto error = find_host_compiler().moveInto(toolchain.host_compiler_)) return error;
  if (auto error = backend == Backend::Cuda ? toolchain.set_up_cuda(std::move(architectures))
                                            : toolchain.set_up_emulator()) {
    return error;
  }
  return toolchain;
}

llvm::Error Toolchain::set_up_emulator() {
  runtime_ = installation_.library_directory + "/libavx2cuda-emulator.a";
  runtime_dependencies_ = {installation_.library_directory + "/libboost_context.a"};
  if (!llvm::sys::fs::exists(runtime_))
    return llvm::createStringError("cannot find '" + runtime_ + "'");
  compile_command_ = host_compiler_ + Words{"-std=c++17",
                                            "-O1",
                                            "-fPIC",
                                            "-fvisibility=hidden",
                                            "-fno-strict-aliasing",
                                            "-ffp-contract=off",
                                            "-fwrapv",
                                            "-I" + installation_.include_directory,
                                            "-x",
                                            "c++"};
  return llvm::Error::success();
}

llvm::Error Toolchain::set_up_cuda(Words architectures) {
  auto nvcc = find_nvcc();
  if (!nvcc) return nvcc.takeError();
  runtime_ = installation_.library_directory + "/libavx2cuda-cuda.a";
  runtime_dependencies_ = {find_static_cudart(*nvcc)};
  if (!llvm::sys::fs::exists(runtime_)) {
    return llvm::createStringError(
        "this avx2cuda was built without nvcc, so it has no GPU back end; build it again, or use "
        "--backend emulator");
  }
  // nvcc hands its arguments to a shell, so it sees the headers through a link with a plain name.
  const std::string headers = scratch_->file("include");
  if (const auto problem = llvm::sys::fs::create_link(installation_.include_directory, headers)) {
    return llvm::createFileError(headers, problem);
  }
  uses_nvcc_ = true;
  auto listing = run(*nvcc + Words{"--list-gpu-code"});
  if (!listing) return listing.takeError();
  auto code_flags = architecture_flags(std::move(architectures), *listing);
  if (!code_flags) return code_flags.takeError();
  const Words flags = {"-std=c++17", "-O2", "-Xcompiler=-fPIC,-fvisibility=hidden", "-I" + headers,
                       "--threads=0"};
  compile_command_ = *nvcc + flags + *code_flags;
  return llvm::Error::success();
}

std::string Toolchain::new_file(const std::string& extension) {
  static std::atomic<unsigned> files_made;
  // nvcc names a few symbols after the file, so the names differ from run to run.
  return scratch_->file(llvm::sys::path::filename(scratch_->path()).str() + "-" +
                        std::to_string(files_made++) + extension);
}

llvm::Expected<std::string> Toolchain::run(const Words& command) const {
  const std::string temporary = "TMPDIR=" + scratch_->path();
  std::vector<StringRef> variables = {temporary};
  for (char** variable = environ; *variable != nullptr; ++variable) {
    if (!StringRef(*variable).starts_with("TMPDIR=")) variables.emplace_back(*variable);
  }
  llvm::SmallString<128> log;
  llvm::sys::fs::createUniquePath(scratch_->file("%%%%%%%%%%%%.log"), log, /*MakeAbsolute=*/false);
  std::string problem;
  std::unique_lock uninterrupted = defer_interruption();  // Or the new process might be missed.
  const llvm::sys::ProcessInfo process = llvm::sys::ExecuteNoWait(
      command.front(), std::vector<StringRef>(command.begin(), command.end()), variables,
      {StringRef(), StringRef(log), StringRef(log)}, 0, &problem);
  uninterrupted.unlock();
  const int status = process.Pid == llvm::sys::ProcessInfo::InvalidPid
                         ? -1
                         : llvm::sys::Wait(process, std::nullopt, &problem).ReturnCode;
  // A signal to all the processes of a job may end the compiler before it reaches this one.
  if (status < 0) std::this_thread::sleep_for(std::chrono::milliseconds(500));
  halt_if_interrupted();
  auto printed = read_file(log.str().str());
  if (status == 0) return printed;
  if (const auto text = llvm::expectedToOptional(std::move(printed))) problem += "\n" + *text;
  if (const std::string shortage = shortage_in(problem); !shortage.empty()) {
    return llvm::make_error<SetupError>("'" + command.front() + "' cannot write its files in '" +
                                        scratch_->path() + "': " + shortage);
  }
  return llvm::createStringError("'" + command.front() + "' failed: " + problem);
}

llvm::Error Toolchain::compile_text(const std::string& text, const Words& flags,
                                    const std::string& object) {
  const std::string source = new_file(".cu");
  if (auto error = write_file(source, text)) {
    return llvm::make_error<SetupError>(llvm::toString(std::move(error)));
  }
  return run(compile_command_ + flags + Words{"-c", source, "-o", object}).takeError();
}

llvm::Error Toolchain::check_compiler_works() {
  llvm::Error error = compile_text(
      "#if __NVCC__ && __CUDACC_VER_MAJOR__ < 12\n"
      "#error \"avx2cuda needs CUDA 12.0 or later\"\n#endif\n",
      {}, new_file(".o"));
  if (!error || error.isA<SetupError>()) return error;
  return llvm::make_error<SetupError>(
      (uses_nvcc_ ? "nvcc cannot compile even an empty file. If it rejects its host compiler, set "
                    "CUDAHOSTCXX to one that it supports.\n"
                  : "the C++ compiler cannot compile even an empty file; check CXX.\n") +
      llvm::toString(std::move(error)));
}

llvm::Expected<Words> Toolchain::compile(const Words& texts, const Words& flags) {
  Words objects(texts.size());
  for (std::string& object : objects) object = new_file(".o");
  std::mutex mutex;
  Progress progress(texts.size());
  llvm::Error errors = llvm::Error::success();
  llvm::parallelFor(0, texts.size(), [&](std::size_t i) {
    std::unique_lock lock(mutex);
    progress.begin_item("compiling");
    lock.unlock();
    llvm::Error error = compile_text(texts[i], flags, objects[i]);
    lock.lock();
    // What is wrong with the machine is said once, and nothing else.
    if (error.isA<SetupError>()) std::swap(errors, error);
    if (errors.isA<SetupError>()) return llvm::consumeError(std::move(error));
    errors = llvm::joinErrors(std::move(errors), std::move(error));
  });
  if (!errors) return objects;
  if (errors.isA<SetupError>()) return errors;
  llvm::Error cause = check_compiler_works();
  if (!cause) return errors;
  llvm::consumeError(std::move(errors));
  return cause;
}

llvm::Expected<std::string> Toolchain::link(const Words& inputs, Product product) {
  const std::string output = new_file(".out");
  Words command = host_compiler_ + Words{"-o", output} + inputs;
  if (product == Product::Object) {
    command.insert(command.end(), {"-r", "-nostdlib"});
  } else {
    if (product == Product::SharedLibrary) command.emplace_back("-shared");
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
