// Times the ports of samples/carried on resident data, as whole calls, and checks their results.
#include <cmath>
#include <cstdio>
#include <memory>
#include <random>

#include "carried/carried.h"
#include "carried_lauto_cuda.h"
#include "chains_lauto_cuda.h"
#include "cub_baselines.h"
#include "timing.h"

namespace bench {
namespace {

constexpr int kCount = 1 << 26;
constexpr int kDim = 128;

template <class T>
struct Array {
  template <class Make>
  Array(std::size_t n, Make make) : host(n) {
    std::ranges::generate(host, make);
    check(cudaMalloc(&device, bytes()));
    check(cudaMemcpy(device, host.data(), bytes(), cudaMemcpyDefault));
  }
  explicit Array(std::size_t n) : Array(n, [] { return T{}; }) {}
  Array(const Array&) = delete;
  Array& operator=(const Array&) = delete;
  ~Array() { cudaFree(device); }

  [[nodiscard]] std::size_t bytes() const { return host.size() * sizeof(T); }
  [[nodiscard]] bool is_alike_on_both_sides() const {
    std::vector<T> copy(host.size());
    check(cudaMemcpy(copy.data(), device, bytes(), cudaMemcpyDefault));
    return copy == host;
  }

  std::vector<T> host;
  T* device = nullptr;
};

class Benchmark {
 public:
  bool run() {
    std::puts("| Loop | Yardstick | Its µs | Port, µs | Ratio |\n| --- | --- | --- | --- | --- |");
    float_sums();
    scan_and_checksums();
    select();
    histogram();
    searches();
    scatters();
    serial_parts();
    return is_right_;
  }

 private:
  void time(const char* name, const char* yardstick, int rounds, const Action& baseline,
            const Action& port) {
    const auto waited = [&] {
      baseline();
      check(cudaDeviceSynchronize());
    };
    const Times times = time_both(waited, port, rounds);
    std::printf("| %s | %s | %.0f | %.0f | %.3f |\n", name, yardstick, times.baseline, times.port,
                times.port / times.baseline);
    std::fflush(stdout);
  }

  void expect(bool is_same, const char* name) {
    if (!is_same) std::printf("%s differs from the CPU\n", name);
    is_right_ &= is_same;
  }

  template <class Original, class Port>
  void against_one_core(const char* name, const Original& original, const Port& port) {
    decltype(port()) results[2] = {};
    time(name, "one core", 3, [&] { results[0] = original(); }, [&] { results[1] = port(); });
    expect(results[0] == results[1], name);
  }

  float zero_mean() { return static_cast<float>(static_cast<std::int32_t>(random_())) * 0x1p-31F; }

  void float_sums() {
    const auto dot = [&](const char* name, const Array<float>& a, const Array<float>& b) {
      against_one_core(
          name, [&] { return ordered_dot(a.host.data(), b.host.data(), kCount); },
          [&] { return ordered_dot_lauto(a.device, b.device, kCount); });
    };
    const auto positive = [&] { return std::abs(zero_mean()); };
    const Array<float> b(kCount, positive);
    dot("Dot product, one sign", {kCount, positive}, b);
    dot("Dot product, zero mean", {kCount, [&] { return zero_mean(); }}, b);
    // No chunk of these can be passed over.
    const Array<float> seesaw(kCount,
                              [k = 0]() mutable { return k++ / 32 % 2 == 0 ? 1.0F : -1.0F; });
    dot("Dot product, sums that cancel", seesaw, {kCount, [] { return 1.0F; }});
    const Array<double> x(kCount, [&] { return zero_mean(); });
    against_one_core(
        "Squares of doubles, 4 chains", [&] { return sum_of_squares(x.host.data(), kCount); },
        [&] { return sum_of_squares_lauto(x.device, kCount); });
  }

  void scan_and_checksums() {
    const Array<std::uint32_t> in(kCount, std::ref(random_));
    Array<std::uint32_t> out(kCount);
    time(
        "Prefix sum", "CUB `DeviceScan`", 15,
        [&] { cub_scan(scratch(), in.device, out.device, kCount); },
        [&] { prefix_sum_lauto(in.device, out.device, kCount); });
    check(cudaMemset(out.device, 0, out.bytes()));
    prefix_sum_lauto(in.device, out.device, kCount);
    prefix_sum(in.host.data(), out.host.data(), kCount);
    expect(out.is_alike_on_both_sides(), "prefix_sum");

    constexpr int kSide = 1 << 13;
    const Array<std::uint8_t> pixels(kCount, std::ref(random_));
    Array<std::uint32_t> sums(kCount + kSide);
    time(
        "Integral image", "CUB `DeviceScan`", 15,
        [&] { cub_scan(scratch(), in.device, out.device, kCount); },
        [&] { integral_image_lauto(pixels.device, sums.device, kSide, kSide); });
    integral_image(pixels.host.data(), sums.host.data(), kSide, kSide);
    expect(sums.is_alike_on_both_sides(), "integral_image");

    const auto copy = [&] {
      check(cudaMemcpyAsync(out.device, in.device, in.bytes(), cudaMemcpyDefault));
    };
    std::uint32_t result = 0;
    time("Fletcher sums", "a copy", 15, copy, [&] { result = fletcher_lauto(in.device, kCount); });
    expect(result == fletcher(in.host.data(), kCount), "fletcher");
    const Array<std::uint64_t> words(kCount / 2, std::ref(random_));
    time("CRC-32C of as many bytes", "a copy", 15, copy,
         [&] { result = crc32c_lauto(words.device, kCount / 2); });
    expect(result == crc32c(words.host.data(), kCount / 2), "crc32c");
    const auto bytes = [](const std::uint32_t* data) {
      return reinterpret_cast<const std::uint8_t*>(data);
    };
    time("Adler-32 of as many bytes", "a copy", 15, copy,
         [&] { result = adler32_lauto(bytes(in.device), in.bytes()); });
    expect(result == adler32(bytes(in.host.data()), in.bytes()), "adler32");
  }

  void select() {
    const Array<float> in(kCount, [&] { return zero_mean(); });
    const Array<float> cubs(kCount);
    const Array<int> cubs_count(1);
    Array<float> out(kCount);
    std::size_t count = 0;
    time(
        "Left-packing of half", "CUB `DeviceSelect`", 15,
        [&] { cub_select(scratch(), in.device, cubs.device, cubs_count.device, kCount, 0); },
        [&] { count = keep_above_lauto(in.device, out.device, kCount, 0); });
    expect(count == keep_above(in.host.data(), out.host.data(), kCount, 0) &&
               out.is_alike_on_both_sides(),
           "keep_above");
  }

  void histogram() {
    const Array<std::uint8_t> bytes(kCount, [&] { return static_cast<std::uint8_t>(random_()); });
    const Array<std::uint32_t> sums(256);
    time(
        "Histogram of bytes", "CUB `DeviceHistogram`", 15,
        [&] { cub_histogram(scratch(), bytes.device, sums.device, kCount); },
        [&] { count_bytes_lauto(bytes.device, kCount, sums.device); });
    Array<std::uint32_t> counts(256);
    count_bytes(bytes.host.data(), kCount, counts.host.data());
    count_bytes_lauto(bytes.device, kCount, counts.device);
    expect(counts.is_alike_on_both_sides(), "count_bytes");
  }

  void searches() {
    constexpr std::uint32_t kLast = kCount - 1;
    const Array<std::uint32_t> values(kCount, [k = 0U]() mutable { return k++; });
    const Array<std::uint32_t> sum(1);
    std::size_t found = 0;
    time(
        "Search, hit at the end", "a read, by CUB `DeviceReduce`", 15,
        [&] { cub_sum(scratch(), values.device, sum.device, kCount); },
        [&] { found = find_value_lauto(values.device, kCount, kLast); });
    expect(found == kLast, "find_value");
    time(
        "Search, early hit", "a read of 1,000 values", 15,
        [&] { cub_sum(scratch(), values.device, sum.device, 1000); },
        [&] { found = find_value_lauto(values.device, kCount, 1000); });
    expect(found == 1000, "find_value");

    const Array<std::uint8_t> text(std::size_t{4} * kCount, [&] { return random_() % 128; });
    Array<std::uint8_t> out(text.bytes());
    const auto copy = [&] {
      check(cudaMemcpyAsync(out.device, text.device, text.bytes(), cudaMemcpyDefault));
    };
    const auto port = [&] { found = copy_ascii_lauto(text.device, out.device, text.bytes()); };
    port();
    expect(found == copy_ascii(text.host.data(), out.host.data(), text.bytes()) &&
               out.is_alike_on_both_sides(),
           "copy_ascii");
    time("Copy while ASCII", "a copy", 15, copy, port);
  }

  // Both sides run equally often, so their sums stay alike.
  void scatters() {
    constexpr int kCells = 1 << 20;
    const Array<float> x(kCount, [&] { return zero_mean(); });
    const Array<float> positions(kCount / 2, [&] { return std::abs(zero_mean()) * (kCells - 2); });
    Array<float> grid(kCells);
    time(
        "Deposit of 32 M points on 1 M cells", "one core", 3,
        [&] { deposit(positions.host.data(), x.host.data(), kCount / 2, grid.host.data()); },
        [&] { deposit_lauto(positions.device, x.device, kCount / 2, grid.device); });
    expect(grid.is_alike_on_both_sides(), "deposit");

    constexpr int kClusters = 256;
    constexpr int kRows = kCount / kDim;
    const Array<int> labels(kRows, [&] { return static_cast<int>(random_() % kClusters); });
    Array<float> sums(std::size_t{kClusters} * kDim);
    Array<int> counts(kClusters);
    time(
        "Sums of 256 clusters, rows of 128", "one core", 3,
        [&] {
          cluster_sums(x.host.data(), labels.host.data(), kRows, kDim, sums.host.data(),
                       counts.host.data());
        },
        [&] {
          cluster_sums_lauto(x.device, labels.device, kRows, kDim, sums.device, counts.device);
        });
    expect(sums.is_alike_on_both_sides() && counts.is_alike_on_both_sides(), "cluster_sums");
  }

  void serial_parts() {
    constexpr int kWanted = 10;
    const Array<float> x(kCount, [&] { return zero_mean(); });
    const Array<float> query(kDim, [&] { return zero_mean(); });
    const Array<float> none(kWanted, [] { return INFINITY; });
    Array<float> distances(kWanted, [] { return INFINITY; });
    Array<int> found(kWanted);
    const Array<std::uint32_t> sum(1);
    time(
        "10 nearest rows of 128", "a read, by CUB `DeviceReduce`", 15,
        [&] {
          cub_sum(scratch(), reinterpret_cast<const std::uint32_t*>(x.device), sum.device, kCount);
        },
        [&] {
          check(cudaMemcpy(distances.device, none.device, none.bytes(), cudaMemcpyDefault));
          nearest_rows_lauto(x.device, query.device, kCount / kDim, kDim, kWanted, distances.device,
                             found.device);
        });
    nearest_rows(x.host.data(), query.host.data(), kCount / kDim, kDim, kWanted,
                 distances.host.data(), found.host.data());
    expect(distances.is_alike_on_both_sides() && found.is_alike_on_both_sides(), "nearest_rows");

    Array<float> out(kCount);
    time(
        "Fade of 8 M frames", "one core", 1,
        [&] { fade(x.host.data(), out.host.data(), kCount, 0.1F, 1e-7F); },
        [&] { fade_lauto(x.device, out.device, kCount, 0.1F, 1e-7F); });
    expect(out.is_alike_on_both_sides(), "fade");
    time(
        "Biquad", "one core", 1, [&] { biquad(x.host.data(), out.host.data(), kCount); },
        [&] { biquad_lauto(x.device, out.device, kCount); });
    expect(out.is_alike_on_both_sides(), "biquad");
  }

  [[nodiscard]] CubScratch scratch() const { return {scratch_.device, scratch_.bytes()}; }

  std::mt19937_64 random_;
  Array<char> scratch_{16 << 20};
  bool is_right_ = true;
};

}  // namespace
}  // namespace bench

int main() try { return bench::Benchmark().run() ? 0 : 1; } catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
