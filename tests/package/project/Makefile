AVX2CUDA := $(shell pkg-config --variable=avx2cuda avx2cuda)
CPPFLAGS += -Igen -DUSE_PORT_HEADER $(shell pkg-config --cflags avx2cuda-emulator)
LDLIBS += $(shell pkg-config --libs avx2cuda-emulator)

app: main.o gen/gain.o
	$(CC) $^ $(LDLIBS) -o $@

main.o: gen/gain.cu

gen/gain.o: gen/gain.cu
	$(CXX) $(CPPFLAGS) -x c++ -c $< -o $@

gen/gain.cu: gain.c
	$(AVX2CUDA) translate $< -o gen --depfile gen/gain.d -- -Iinclude -DFACTOR=7

-include gen/gain.d
