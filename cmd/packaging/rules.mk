# The public libraries, the manual pages, and the targets that install and package them.
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
LIBEXECDIR ?= $(PREFIX)/libexec
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
OBJCOPY ?= objcopy

PACKAGING := cmd/packaging
TOOL_NAMES := $(notdir $(TOOLS))
STATIC_LIBRARY := $(BUILD)/lib/libsym.a
SONAME := libsym.so.0
SHARED_LIBRARY := $(BUILD)/lib/libsym.so.$(VERSION)
MANUALS := $(TOOL_NAMES:%=$(BUILD)/man/%.1)
API_OBJECTS := $(call objects_of,$(wildcard libsym/api/*.c))
COMPLETIONS := $(DATADIR)/bash-completion/completions
# jdsym speaks LLVM's protocol under this name. The link is kept off the PATH, where it would hide LLVM's tool.
SYMBOLIZER := $(LIBEXECDIR)/jd2ff/llvm-symbolizer

.PHONY: install uninstall dist deb
all: $(STATIC_LIBRARY) $(SHARED_LIBRARY) $(MANUALS)

$(BUILD)/obj/exports.txt: $(PACKAGING)/exports.map
	mkdir -p $(@D)
	sed -n 's/^ *\([a-z0-9_]*\);$$/\1/p' $< >$@

# One object of all that the interface needs, libiberty included, in which only its own names are global.
$(BUILD)/obj/libsym.o: $(API_OBJECTS) $(LIBRARY) $(BUILD)/obj/exports.txt
	$(call say,LINK,$@)
	$(CC) -r -nostdlib $(API_OBJECTS) $(LIBRARY) $$($(CC) $(LDFLAGS) -print-file-name=libiberty.a) -o $@
	$(OBJCOPY) --keep-global-symbols=$(BUILD)/obj/exports.txt $@

$(STATIC_LIBRARY): $(BUILD)/obj/libsym.o
	$(call say,AR,$@)
	mkdir -p $(@D)
	rm -f $@
	$(AR) qcs $@ $<

$(SHARED_LIBRARY): $(API_OBJECTS) $(LIBRARY) $(PACKAGING)/exports.map
	$(call say,LINK,$@)
	$(CC) -shared $(PROJECT_CFLAGS) $(CFLAGS) $(LDFLAGS) -Wl,-soname,$(SONAME) \
		-Wl,--version-script=$(PACKAGING)/exports.map $(API_OBJECTS) $(LIBRARY) $(LIBRARIES) -o $@

# Each release's program, built with that release's header and today's libraries.
RELEASES := $(patsubst testdata/releases/%/sym.h,%,$(wildcard testdata/releases/*/sym.h))
build_client = $(CC) -pthread $(CFLAGS) $(LDFLAGS) -I $(<D) $^
test-programs: $(RELEASES:%=$(BUILD)/tests/client-%.shared) $(RELEASES:%=$(BUILD)/tests/client-%.static)

$(BUILD)/tests/client-%.shared: testdata/releases/%/client.c $(SHARED_LIBRARY)
	$(call say,LINK,$@)
	mkdir -p $(@D)
	$(build_client) -o $@

$(BUILD)/tests/client-%.static: testdata/releases/%/client.c $(STATIC_LIBRARY)
	$(call say,LINK,$@)
	mkdir -p $(@D)
	$(build_client) $(MODULE_LIBRARIES) -lm $(LDLIBS) -o $@

$(BUILD)/man/%.1: $(BUILD)/bin/% $(PACKAGING)/manual.awk
	$(call say,MAN,$@)
	mkdir -p $(@D)
	$< --help | awk -v version=$(VERSION) -v tools='$(TOOL_NAMES)' \
		-v summary="$$(sed -n '1s|^/\* $*: \([^.,:]*\).*|\1|p' cmd/$*.c)" -f $(PACKAGING)/manual.awk >$@

install: all
	install -D -t '$(DESTDIR)$(BINDIR)' $(TOOLS)
	install -d '$(DESTDIR)$(LIBEXECDIR)/jd2ff'
	ln -sfnr '$(DESTDIR)$(BINDIR)/jdsym' '$(DESTDIR)$(SYMBOLIZER)'
	install -D -m 644 -t '$(DESTDIR)$(LIBDIR)' $(STATIC_LIBRARY) $(SHARED_LIBRARY)
	ln -sf $(notdir $(SHARED_LIBRARY)) '$(DESTDIR)$(LIBDIR)/$(SONAME)'
	ln -sf $(SONAME) '$(DESTDIR)$(LIBDIR)/libsym.so'
	install -D -m 644 -t '$(DESTDIR)$(INCLUDEDIR)' libsym/include/sym.h
	sed -e 's|@LIBDIR@|$(LIBDIR)|; s|@INCLUDEDIR@|$(INCLUDEDIR)|; s|@VERSION@|$(VERSION)|; s|@MODULES@|$(MODULES)|' \
		$(PACKAGING)/libsym.pc.in | install -D -m 644 /dev/stdin '$(DESTDIR)$(LIBDIR)/pkgconfig/libsym.pc'
	install -D -m 644 -t '$(DESTDIR)$(DATADIR)/man/man1' $(MANUALS)
	install -D -m 644 -t '$(DESTDIR)$(DATADIR)/doc/jd2ff' README.md CONTRIBUTING.md
	install -D -m 644 -t '$(DESTDIR)$(DATADIR)/doc/jd2ff/docs' $(wildcard docs/*.*)
	for tool in $(TOOL_NAMES); do \
		install -D -m 644 $(PACKAGING)/completion.bash '$(DESTDIR)$(COMPLETIONS)'/$$tool || exit; done
	echo 'Installed in $(DESTDIR)$(PREFIX)'

uninstall:
	rm -f $(foreach tool,$(TOOL_NAMES),'$(DESTDIR)$(BINDIR)/$(tool)' '$(DESTDIR)$(COMPLETIONS)/$(tool)' \
		'$(DESTDIR)$(DATADIR)/man/man1/$(tool).1') '$(DESTDIR)$(INCLUDEDIR)/sym.h' \
		$(foreach file,libsym.a libsym.so $(SONAME) $(notdir $(SHARED_LIBRARY)) pkgconfig/libsym.pc, \
		'$(DESTDIR)$(LIBDIR)/$(file)')
	rm -rf '$(DESTDIR)$(DATADIR)/doc/jd2ff' '$(DESTDIR)$(LIBEXECDIR)/jd2ff'

dist:
	mkdir -p $(BUILD)
	git archive --prefix=jd2ff-$(VERSION)/ -o $(BUILD)/jd2ff-$(VERSION).tar.gz HEAD
	echo 'Wrote $(BUILD)/jd2ff-$(VERSION).tar.gz'

deb: all | needs-deb
	rm -rf $(BUILD)/deb
	$(MAKE) install DESTDIR=$(BUILD)/deb/debian/jd2ff PREFIX=/usr \
		LIBDIR=/usr/lib/$$(dpkg-architecture -qDEB_HOST_MULTIARCH) >/dev/null
	$(PACKAGING)/make-deb $(BUILD)/deb $(VERSION)
