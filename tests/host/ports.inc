// The schedules of the ports, for whichever back end this file is compiled for.
#include <avx2cuda/port.h>

#include <array>
#include <atomic>
#include <utility>

#include "host/kernels.h"

namespace host_test {
namespace {

using namespace avx2cuda::indexing;
using avx2cuda::Launcher;
using avx2cuda::Schedule;

struct Hook {
  int skipped = 0;
  void (*action)(void*) = nullptr;
  void* argument = nullptr;
};

std::atomic<Count> pass_count = 0;
thread_local Hook hook;

void count_pass() {
  ++pass_count;
  if (hook.action != nullptr && hook.skipped-- == 0) {
    std::exchange(hook.action, nullptr)(hook.argument);
  }
}

template <class Returned, class Description>
struct Port {
  static constexpr const char* name = "test_port";
  using Arguments = Description;
  using Result = Returned;

  static void schedule(Schedule& s, const Description& describe) {
    count_pass();
    describe(s);
  }
};

template <class Result = void, class Description>
Result call(const Description& describe) {
  return avx2cuda::call<Port<Result, Description>>(describe);
}

template <class Result = void, class Description>
avx2cuda_status enqueue(const Description& describe, void* result, avx2cuda_stream stream) {
  return avx2cuda::enqueue<Port<Result, Description>>(describe, result, stream);
}

// Here and below, `make` gives a body for a launcher.
template <class Make>
auto on_one_group(const Make& make) {
  return [=](Launcher& l) {
    count_pass();
    l.on_one_group(make(l));
  };
}

template <class Make>
auto in_order(const Make& make, Count first, Count end) {
  return on_one_group([=](Launcher& l) { return InOrder<decltype(make(l))>{{}, make(l), first, end}; });
}

template <class Launches>
void parallel(Schedule& s, const Index& count, Schedule::LoopBody footprint, const Launches& launches) {
  s.parallel("test.c:1", count, footprint, [=](Launcher& l) {
    if (l.runs()) count_pass();
    launches(l);
  });
}

template <class Make>
void spread(Schedule& s, const Index& count, Schedule::LoopBody footprint, const Make& make) {
  parallel(s, count, footprint, [=](Launcher& l) { l.for_each(make(l)); });
}

auto describe_add(const Word* a, const Word* b, Word* out, Count n) {
  return [=](Schedule& s) {
    const std::array roots{s.pointer("a", a), s.pointer("b", b), s.pointer("out", out)};
    const auto touch = [&](const Index& first, Count size) {
      s.read(roots[0] + first * 4, size * 4);
      s.read(roots[1] + first * 4, size * 4);
      s.write(roots[2] + first * 4, size * 4);
    };
    const auto add = [&](Count block) {
      return [=](Launcher& l) {
        return Add{{}, l.address<Word>(roots[0]), l.address<Word>(roots[1]), l.address<Word>(roots[2]), block};
      };
    };
    const Count tail = n > 0 ? n % kBlock : 0;
    s.whole(in_order(add(1), 0, n));
    spread(s, n / kBlock, [&](const Index& i) { touch(i * kBlock, kBlock); }, add(kBlock));
    s.serial([&] { touch(n - tail, tail); }, in_order(add(1), n - tail, n), false);
  };
}

auto describe_checksum(const Word* in, Count n) {
  return [=](Schedule& s) {
    const Pointer root = s.pointer("in", in);
    parallel(
        s, n, [&](const Index& i) { s.read(root + i * 4, 4); },
        [=](Launcher& l) { l.reduce(Checksum{{}, l.address<Word>(root), l.result<std::uint64_t>()}); });
  };
}

int misbehave(std::uintptr_t address) {
  return call<int>([=](Schedule& s) {
    s.serial([] {}, on_one_group([=](Launcher& l) { return Misbehave{{}, address, l.result<int>()}; }), true);
  });
}

}  // namespace

avx2cuda_backend backend() {
  return AVX2CUDA_GPU ? AVX2CUDA_BACKEND_CUDA : AVX2CUDA_BACKEND_EMULATOR;
}

Count passes() { return pass_count; }

void before_pass(int skipped, void (*action)(void*), void* argument) {
  hook = {skipped, action, argument};
}

void add(const Word* a, const Word* b, Word* out, Count n) { call(describe_add(a, b, out, n)); }

avx2cuda_status add_async(const Word* a, const Word* b, Word* out, Count n,
                          avx2cuda_stream stream) {
  return enqueue(describe_add(a, b, out, n), nullptr, stream);
}

std::uint64_t checksum(const Word* in, Count n) {
  return call<std::uint64_t>(describe_checksum(in, n));
}

avx2cuda_status checksum_async(const Word* in, Count n, std::uint64_t* result,
                               avx2cuda_stream stream) {
  return enqueue<std::uint64_t>(describe_checksum(in, n), result, stream);
}

void copy_box(const Byte* in, Pitches in_pitches, Byte* out, Pitches out_pitches, Box box) {
  call([=](Schedule& s) {
    const Pointer from = s.pointer("in", in);
    const Pointer to = s.pointer("out", out);
    const auto body = [=](Launcher& l) { return CopyRow{{}, l.address<Byte>(from), l.address<Byte>(to), in_pitches, out_pitches, box}; };
    const auto footprint = [&](const Index& row) {
      s.loop(box.tiles, [&](const Index& tile) {
        s.read(from + row * in_pitches.row + tile * in_pitches.tile, box.width);
        s.write(to + row * out_pitches.row + tile * out_pitches.tile, box.width);
      });
    };
    s.whole(in_order(body, 0, box.rows));
    spread(s, box.rows, footprint, body);
  });
}

void copy_where(const Byte* mask, const Byte* in, Byte* out, Count n) {
  call([=](Schedule& s) {
    const std::array roots {s.pointer("mask", mask), s.pointer("in", in), s.pointer("out", out)};
    const auto body = [=](Launcher& l) { return CopyWhere{{}, l.address<Byte>(roots[0]), l.address<Byte>(roots[1]), l.address<Byte>(roots[2])}; };
    const auto footprint = [&](const Index& i) {
      s.read(roots[0] + i, 1);
      s.read(roots[1] + i, 1, Maybe);
      s.write(roots[2] + i, 1, Maybe);
    };
    s.whole(in_order(body, 0, n));
    spread(s, n, footprint, body);
  });
}

void diffuse(Word* from, Word* to, Count n, int steps) {
  call([=](Schedule& s) {
    Pointer source = s.pointer("from", from);
    Pointer target = s.pointer("to", to);
    const auto footprint = [&](const Index& i) {
      s.read(source + i * 4, 4);
      s.read(source + i * 4 + 8, 4);
      s.write(target + i * 4 + 4, 4);
    };
    const std::size_t rounds = s.begin_rounds();
    for (int step = 0; step < steps && s.next_round(rounds); ++step) {
      spread(s, n - 2, footprint, [=](Launcher& l) { return Diffuse{{}, l.address<Word>(source), l.address<Word>(target)}; });
      std::swap(source, target);
    }
  });
}

void look_up(const Word* table, const Word* index, Word* out, Count n) {
  call([=](Schedule& s) {
    const std::array roots {s.pointer("table", table), s.pointer("index", index),
                             s.pointer("out", out)};
    const auto body = [=](Launcher& l) { return LookUp{{}, l.address<Word>(roots[0]), l.address<Word>(roots[1]), l.address<Word>(roots[2])}; };
    const auto footprint = [&](const Index& i) {
      s.read_anywhere(roots[0]);
      s.read(roots[1] + i * 4, 4);
      s.write(roots[2] + i * 4, 4);
    };
    s.whole(on_one_group([=](Launcher& l) { return LookUpInOrder{{}, body(l), n}; }));
    spread(s, n, footprint, body);
  });
}

const Byte* find_byte(const Byte* text, Count bound, Byte wanted) {
  return call<const Byte*>([=](Schedule& s) {
    const Pointer root = s.pointer("text", text);
    s.serial([&] { s.read(root, bound, Maybe); },
             on_one_group([=](Launcher& l) { return FindByte{{}, l.address<Byte>(root), bound, wanted, l.result<const Byte*>()}; }), true);
  });
}

Count zeros_before(const Byte* end, Count bound) {
  return call<Count>([=](Schedule& s) {
    const Pointer root = s.pointer("end", end);
    // One byte more than it can read, as a footprint that is not exact may say.
    s.serial([&] { s.read(root - bound, bound + 1, Maybe); },
             on_one_group([=](Launcher& l) { return ZerosBefore{{}, l.address<Byte>(root), bound, l.result<Count>()}; }), true);
  });
}

void brighten(Image* image) {
  call([=](Schedule& s) {
    const Pointer root = s.pointer("image", image);
    const Pointer pixels = s.peek_pointer("image->pixels", root + offsetof(Image, pixels));
    const Index size = s.peek<Count>(root + offsetof(Image, size));
    const auto update = [&](const Pointer& at, int bytes) {
      s.read(at, bytes);
      s.write(at, bytes);
    };
    spread(s, size, [&](const Index& i) { update(pixels + i * 4, 4); }, [=](Launcher& l) { return Brighten{{}, l.address<Image>(root)}; });
    s.serial([&] { update(root + offsetof(Image, visits), 8); }, on_one_group([=](Launcher& l) { return CountVisit{{}, l.address<Image>(root)}; }), false);
  });
}

void brighten_through_frame(Word* pixels, Count n) {
  call([=](Schedule& s) {
    const Pointer root = s.pointer("pixels", pixels);
    s.use_frame<Image>();
    s.frame_holds_pointers();
    const auto footprint = [&](const Index& i) {
      s.read(root + i * 4, 4);
      s.write(root + i * 4, 4);
    };
    s.serial([] {}, on_one_group([=](Launcher& l) { return KeepPointer{{}, l.address<Word>(root), l.frame<Image>()}; }), true);
    spread(s, n, footprint, [=](Launcher& l) { return Brighten{{}, l.frame<Image>()}; });
  });
}

PointerFacts inspect(const Byte* begin, const Byte* end) {
  return call<PointerFacts>([=](Schedule& s) {
    const Pointer root = s.pointer("begin", begin);
    const Pointer last = s.pointer("end", end);
    s.same_object(root, last);
    s.serial([&] { s.read(root, 1); }, on_one_group([=](Launcher& l) { return Inspect{{}, l.address<Byte>(root), l.address<Byte>(last), l.result<PointerFacts>()}; }), true);
  });
}

Word sum_firsts(const Word* const* rows, Count n) {
  return call<Word>([=](Schedule& s) {
    const Pointer root = s.pointer("rows", rows);
    s.holds_pointers(root);
    s.serial([&] { s.read(root, n * 8); s.read_through_loaded_pointer(); }, on_one_group([=](Launcher& l) { return SumFirsts{{}, l.address<const Word*>(root), n, l.result<Word>()}; }), true);
  });
}

int fail_in_kernel() { return misbehave(0); }

int store_at(std::uintptr_t address) { return misbehave(address); }

}  // namespace host_test
