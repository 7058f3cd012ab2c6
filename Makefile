# Builds the tools into $(BUILD)/bin. docs/testing.md describes the other targets; V=1 shows each command.
BUILD ?= build
CFLAGS ?= -O2 -g
PYTHON ?= python3
PACKAGE_GROUPS ?= build test
VERSION := 0.1.0

.DEFAULT_GOAL := all
MAKEFLAGS += --no-print-directory --no-builtin-rules
ifndef V
.SILENT:
endif
say = printf '  %-6s %s\n' $(1) $(2)

# Asks pkg-config on first use, which is after `make deps` has installed the packages.
once = $(eval $(1) := $$(shell $(2)))$($(1))
MODULES := libelf libcjson zlib libdeflate libzstd liblzma
TEST_MODULES := check libdw
# The tools take only dwarf.h from libdw. The tests link it, to compare with it.
MODULE_CPPFLAGS = $(call once,MODULE_CPPFLAGS,pkg-config --cflags $(MODULES) libdw)
MODULE_LIBRARIES = $(call once,MODULE_LIBRARIES,pkg-config --libs $(MODULES))
TEST_CPPFLAGS = $(call once,TEST_CPPFLAGS,pkg-config --cflags $(TEST_MODULES))
TEST_LIBRARIES = $(call once,TEST_LIBRARIES,pkg-config --libs $(TEST_MODULES))

PROJECT_CPPFLAGS = -I. -D_GNU_SOURCE -DJD2FF_VERSION='"$(VERSION)"' $(MODULE_CPPFLAGS)
PROJECT_CFLAGS := -std=gnu11 -pthread -fPIC -fno-semantic-interposition -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes
LIBRARIES = $(MODULE_LIBRARIES) -liberty -lm $(LDLIBS)
SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

objects_of = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
OPEN_OBJECTS := $(call objects_of,$(wildcard cmd/open/*.c) $(addprefix cmd/sym/,answers.c catalog.c printer.c request.c))
LIBRARY := $(BUILD)/lib/internal.a
LIBRARY_OBJECTS := $(call objects_of,$(sort $(shell find libsym formats -name '*.c')))
CLI_OBJECTS := $(call objects_of,$(wildcard cmd/cli/*.c))
INFO_OBJECTS := $(call objects_of,$(wildcard cmd/info/*.c))
TOOLS := $(patsubst cmd/%.c,$(BUILD)/bin/%,$(wildcard cmd/*.c))
TEST_OBJECTS := $(call objects_of,$(sort $(wildcard tests/support/*.c tests/unit/*.c tests/cli/*.c)))
TEST_RUNNER := $(BUILD)/tests/run
SPECIMENS := $(addprefix $(BUILD)/tests/specimen,.pie .fixed .stripped .no-build-id)
SPECIMENS += $(addprefix $(BUILD)/tests/inlined.,2 3 4 5)
ALL_FUZZ_TARGETS := $(basename $(notdir $(wildcard tests/fuzz/*.c)))
FUZZ_TARGETS ?= $(ALL_FUZZ_TARGETS)
FUZZ_SECONDS ?= 300
FUZZ_CC ?= clang
DEMO := testdata/demo/python.tar.zst

.PHONY: all deps demo test test-programs sanitized-programs test-sanitize test-live test-versions
.PHONY: fuzzers fuzz linters lint bench python-layouts clean
.SECONDARY:
.DELETE_ON_ERROR:

all: $(TOOLS)

# Packages

packages = CC='$(CC)' CPPFLAGS='$(CPPFLAGS)' .ci/packages
deps:
	$(packages) install $(PACKAGE_GROUPS)

# When deps is among the goals, everything else waits for it, under -j too.
NEEDS := $(addprefix needs-,build test live bench lint fuzz deb)
.PHONY: $(NEEDS)
$(NEEDS): needs-%: $(filter deps,$(MAKECMDGOALS))
	$(packages) check $*

# The library and the tools

$(BUILD)/obj/%.o: %.c | needs-build
	$(call say,CC,$<)
	mkdir -p $(@D)
	$(CC) $(PROJECT_CPPFLAGS) $(CPPFLAGS) $(PROJECT_CFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(LIBRARY): $(LIBRARY_OBJECTS)
	$(call say,AR,$@)
	mkdir -p $(@D)
	rm -f $@
	$(AR) qcs $@ $^

$(addprefix $(BUILD)/bin/,jdpy jdrec): $(call objects_of,$(wildcard cmd/recorder/*.c))
$(addprefix $(BUILD)/bin/,jd2ff jdpy jdrec): $(OPEN_OBJECTS)
$(BUILD)/obj/formats/svg/write.o: formats/svg/flame.js formats/svg/flame.css
$(BUILD)/bin/jdinfo: $(INFO_OBJECTS)
$(BUILD)/bin/jdtop: $(call objects_of,$(wildcard cmd/top/*.c))
$(BUILD)/bin/jdpy: $(call objects_of,$(wildcard cmd/py/*.c))
$(BUILD)/bin/jdrec: $(call objects_of,$(wildcard cmd/rec/*.c))
$(BUILD)/bin/jdsym: $(call objects_of,$(wildcard cmd/sym/*.c))
$(BUILD)/bin/%: $(BUILD)/obj/cmd/%.o $(CLI_OBJECTS) $(LIBRARY)
	$(call say,LINK,$@)
	mkdir -p $(@D)
	$(CC) $(PROJECT_CFLAGS) $(CFLAGS) $(LDFLAGS) $(filter %.o,$^) $(LIBRARY) $(LIBRARIES) -o $@

show = printf '\n$$ %s\n' '$(1)' && $(1)
demo: $(TOOLS)
	$(call show,$(BUILD)/bin/jd2ff $(DEMO))
	$(call show,$(BUILD)/bin/jdtop --quiet --script-only --limit 5 profile.json.gz)
	echo
	echo 'That was a recording of a Python program. Next, open profile.json.gz: load it at'
	echo 'https://profiler.firefox.com, or run: $(BUILD)/bin/jd2ff $(DEMO) --open'
	echo 'To profile a program of your own, follow docs/guide.md.'

PYTHON_VERSIONS := 3.8 3.9 3.10 3.11 3.12 3.13 3.14 3.15
python-layouts:
	mkdir -p $(BUILD)
	$(PYTHON) -B libsym/python/generate_layouts.py \
		$$(.ci/peer $(PYTHON_VERSIONS:%=python-%) | sed 's|$$|/python|') >$(BUILD)/layout_tables.c
	mv $(BUILD)/layout_tables.c libsym/python/

include cmd/packaging/rules.mk

# Tests

$(BUILD)/obj/tests/%.o: tests/%.c | needs-build needs-test
	$(call say,CC,$<)
	mkdir -p $(@D)
	$(CC) $(PROJECT_CPPFLAGS) $(TEST_CPPFLAGS) $(CPPFLAGS) $(PROJECT_CFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(TEST_RUNNER): $(TEST_OBJECTS) $(LIBRARY)
	$(call say,LINK,$@)
	mkdir -p $(@D)
	$(CC) $(PROJECT_CFLAGS) $(CFLAGS) $(LDFLAGS) $^ $(TEST_LIBRARIES) $(LIBRARIES) -o $@

# The tests know these programs' shape, so CFLAGS do not apply.
SPECIMEN_FLAGS.pie := -fPIE -pie -Wl,--build-id -Wl,--export-dynamic
SPECIMEN_FLAGS.fixed := -fno-PIE -no-pie -Wl,--build-id
SPECIMEN_FLAGS.stripped := $(SPECIMEN_FLAGS.pie) -s
SPECIMEN_FLAGS.no-build-id := -fPIE -pie -Wl,--build-id=none
$(BUILD)/tests/specimen.%: testdata/programs/specimen.c | needs-build
	$(call say,CC,$@)
	mkdir -p $(@D)
	$(CC) -O0 -fno-omit-frame-pointer $(SPECIMEN_FLAGS.$*) $< -o $@

# The suffix is the version of DWARF.
$(BUILD)/tests/inlined.%: testdata/programs/inlined.c | needs-build
	$(call say,CC,$@)
	mkdir -p $(@D)
	$(CC) -O2 -gdwarf-$* -fPIE -pie -ffunction-sections -Wl,--gc-sections $< -o $@

# Programs whose main is run once for each of its allocations, which then fails.
STARVED := $(addprefix $(BUILD)/tests/starved-,jd2ff jd2fold jd2pprof jd2svg client)
STARVED_PARTS := $(call objects_of,tests/memory/starve.c tests/memory/allocator.c) $(LIBRARY)
$(BUILD)/obj/tests/memory/allocator.o: override CFLAGS += -fno-sanitize=all -fno-builtin
$(BUILD)/tests/starved-jd2ff: $(OPEN_OBJECTS)
$(BUILD)/tests/starved-client: $(BUILD)/obj/tests/memory/client.o
$(filter-out %-client,$(STARVED)): $(BUILD)/tests/starved-%: $(BUILD)/obj/cmd/%.o $(CLI_OBJECTS)
$(STARVED): $(STARVED_PARTS)
	$(call say,LINK,$@)
	mkdir -p $(@D)
	$(CC) $(PROJECT_CFLAGS) $(CFLAGS) $(LDFLAGS) -Wl,--wrap=main $(filter %.o,$^) $(LIBRARY) $(LIBRARIES) -o $@

test-programs: $(ALL_FUZZ_TARGETS:%=$(BUILD)/tests/replay-%) $(TEST_RUNNER) $(TOOLS) $(SPECIMENS) $(STARVED)

test: test-programs
	$(TEST_RUNNER)

SANITIZER_BUILD = BUILD=$(BUILD)/sanitize CFLAGS='-O1 -g $(SANITIZE)'
sanitized-programs: | needs-build needs-test
	$(MAKE) $(SANITIZER_BUILD) test-programs

test-sanitize: sanitized-programs
	$(MAKE) $(SANITIZER_BUILD) test

test-versions: test-programs
	.ci/other-versions elfutils $(TEST_RUNNER)
	+.ci/other-versions newest test

$(BUILD)/tests/derived-truth: $(BUILD)/obj/tests/live/derived_truth.o $(LIBRARY)
	$(call say,LINK,$@)
	mkdir -p $(@D)
	$(CC) $(PROJECT_CFLAGS) $(CFLAGS) $(LDFLAGS) $^ $(LIBRARIES) -o $@

test-live: $(TOOLS) $(BUILD)/tests/derived-truth | needs-live
	JD2FF_BIN=$(abspath $(BUILD)/bin) CC='$(CC)' $(PYTHON) -B -m tests.live $(TESTS)

bench: $(TOOLS) | needs-live needs-bench
	JD2FF_BIN=$(abspath $(BUILD)/bin) $(PYTHON) -B -m tests.bench $(BENCH_FLAGS)

# Fuzzing. `make test` links the same targets with a main that replays saved inputs.

FUZZ_WRAPPED := open stat opendir file_write_all file_map_descriptor file_map file_unmap file_release_pages
FUZZ_PARTS := $(BUILD)/obj/tests/fuzz/%.o $(BUILD)/obj/tests/fuzz/support/sandbox.o $(LIBRARY)
link_target = $(CC) $(PROJECT_CFLAGS) $(CFLAGS) $(LDFLAGS) $(FUZZ_WRAPPED:%=-Wl,--wrap=%) $^ $(LIBRARIES) -o $@

$(BUILD)/tests/replay-%: $(BUILD)/obj/tests/fuzz/support/replay.o $(FUZZ_PARTS)
	$(call say,LINK,$@)
	mkdir -p $(@D)
	$(link_target)

$(BUILD)/fuzzers/%: $(FUZZ_PARTS)
	$(call say,LINK,$@)
	mkdir -p $(@D)
	$(link_target) -fsanitize=fuzzer

fuzz-with-%: $(BUILD)/fuzzers/% $(BUILD)/tests/specimen.pie
	rm -rf $<.seeds
	tests/fuzz/support/seeds $* $<.seeds $(BUILD)/tests/specimen.pie
	tests/fuzz/support/run $< $(FUZZ_SECONDS) $(wildcard testdata/fuzz/$*) $(FUZZ_FLAGS)

FUZZ_BUILD = BUILD=$(BUILD)/fuzz CC=$(FUZZ_CC) CFLAGS='-O1 -g $(SANITIZE) -fsanitize=fuzzer-no-link'
fuzzers: | needs-build needs-test needs-fuzz
	$(MAKE) $(FUZZ_BUILD) $(FUZZ_TARGETS:%=$(BUILD)/fuzz/fuzzers/%)

fuzz: fuzzers
	$(MAKE) $(FUZZ_BUILD) $(FUZZ_TARGETS:%=fuzz-with-%)

linters: $(TOOLS) | needs-test needs-lint
	OBJECTS=$(BUILD)/obj .ci/lint $(PROJECT_CPPFLAGS) $(TEST_CPPFLAGS) $(PROJECT_CFLAGS)

lint: linters
	$(MAKE) BUILD=$(BUILD)/werror CFLAGS='-O2 -Werror' test-programs

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
