# Builds the tools into $(BUILD)/bin.
BUILD ?= build
CFLAGS ?= -O2 -g
VERSION := 0.1.0

PACKAGES := libelf libcjson zlib libzstd
PROJECT_CPPFLAGS := -I. -D_GNU_SOURCE -DJD2FF_VERSION='"$(VERSION)"' $(shell pkg-config --cflags $(PACKAGES))
PROJECT_CFLAGS := -std=gnu11 -pthread -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes
LIBRARIES := $(shell pkg-config --libs $(PACKAGES)) -liberty -lm

LIBRARY_SOURCES := $(sort $(shell find libsym formats -name '*.c'))
CLI_SOURCES := $(wildcard cmd/cli/*.c)
TOOLS := $(patsubst cmd/%.c,$(BUILD)/bin/%,$(wildcard cmd/*.c))
objects_of = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

.PHONY: all clean
.SECONDARY:
all: $(TOOLS) $(BUILD)/lib/libsym.a

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CPPFLAGS) $(CPPFLAGS) $(PROJECT_CFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/lib/libsym.a: $(call objects_of,$(LIBRARY_SOURCES))
	@mkdir -p $(@D)
	rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/bin/%: $(BUILD)/obj/cmd/%.o $(call objects_of,$(CLI_SOURCES)) $(BUILD)/lib/libsym.a
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CFLAGS) $(CFLAGS) $(LDFLAGS) $^ $(LIBRARIES) -o $@

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
