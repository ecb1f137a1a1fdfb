# Builds the taps of a release, which run on any x86 Linux with glibc 2.17 or later. make dist uses it.
#
# zig compiles and links against that glibc's symbols. OpenSSL and nghttp2 are Debian 12's static
# libraries, so they have its security fixes as of the build. ZIG names a zig of your own.

BUILD   ?= ../build/portable
VERSION ?= devel
GLIBC   := 2.17

ZIG_VERSION := 0.15.2
ZIG_CACHE   := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/mvd/tools/zig-$(ZIG_VERSION)
ZIG         ?= $(ZIG_CACHE)/bin/zig

PACKAGES := libssl-dev libnghttp2-dev
SOURCES  := $(filter-out %/tls_none.c,$(wildcard ../src/*/*.c ../tap/*.c ../tap/*/*.c)) host.c
TAPS     := $(BUILD)/mvd-tap.so $(BUILD)/mvd-tap-i386.so

$(BUILD)/mvd-tap.so: PROCESSOR := Advanced Micro Devices X86-64
$(BUILD)/mvd-tap.so: DEBIAN := x86_64-linux-gnu
$(BUILD)/mvd-tap.so: TARGET := -target x86_64-linux-gnu.$(GLIBC)

# With SSE2, floats round as on x86-64. An old engine calls the tap with a stack that is not aligned for it.
$(BUILD)/mvd-tap-i386.so: PROCESSOR := Intel 80386
$(BUILD)/mvd-tap-i386.so: DEBIAN := i386-linux-gnu
$(BUILD)/mvd-tap-i386.so: BITS := -m32
$(BUILD)/mvd-tap-i386.so: TARGET := -target x86-linux-gnu.$(GLIBC) -mcpu=pentium4 -mstackrealign

# The system's headers come last, so that only OpenSSL's and nghttp2's are taken from there.
FLAGS = -std=c99 -O2 -fstack-protector-strong -fPIC -fvisibility=hidden -DMVD_VERSION=\"$(VERSION)\" \
	-I. -I../include -I../src -I../tap -idirafter /usr/include -idirafter /usr/include/$(DEBIAN) \
	-DOPENSSL_init_ssl=host_init_ssl -DSSL_CTX_set_default_verify_paths=host_trust_system \
	-shared -s -Wl,-z,nodelete -Wl,-z,defs -Wl,--version-script=exports.map

# zig's own runtime would bring a memcpy and a memcmp that are far slower than glibc's.
RUNTIME = -rtlib=none $(shell gcc $(BITS) -print-libgcc-file-name)

.PHONY: all install packages lint
.DELETE_ON_ERROR:

all: $(TAPS) $(BUILD)/NOTICES

install: all
	install -D -m 755 -t "$(DESTDIR)/lib/mvd" $(TAPS)
	install -m 644 $(BUILD)/NOTICES "$(DESTDIR)/lib/mvd"

packages:
	@../../../tools/install-packages gcc-multilib $(PACKAGES:%=%:amd64) $(PACKAGES:%=%:i386)
	@mkdir -p $(BUILD)

$(ZIG_CACHE)/bin/zig:
	@command -v micromamba >/dev/null || { echo "The portable taps need zig $(ZIG_VERSION). Install micromamba," \
		"or give zig's path as ZIG=, or leave them out with CROSS=0." >&2; exit 1; }
	micromamba create --quiet --yes --prefix '$(ZIG_CACHE)' --override-channels --channel conda-forge zig=$(ZIG_VERSION)

# This always runs, and zig's own cache makes it quick. Each library names one symbol that would stop
# the link, in code that the tap never runs: OpenSSL's kernel ciphers, and a debugging aid of nghttp2.
$(TAPS): packages $(filter $(ZIG_CACHE)/%,$(ZIG))
	objcopy --redefine-sym fcntl64=fcntl /usr/lib/$(DEBIAN)/libcrypto.a $@.crypto.a
	objcopy --redefine-sym stderr=host_no_stderr /usr/lib/$(DEBIAN)/libnghttp2.a $@.nghttp2.a
	$(ZIG) cc $(TARGET) $(FLAGS) $(SOURCES) /usr/lib/$(DEBIAN)/libssl.a $@.crypto.a $@.nghttp2.a $(RUNTIME) -o $@
	./check $@ '$(PROCESSOR)' $(GLIBC)

$(BUILD)/NOTICES: packages
	./notices >$@

lint:
	clang-format --dry-run --Werror host.c sys/random.h
	clang-tidy --quiet host.c -- -std=c99
