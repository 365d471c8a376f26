BUILD ?= build
CFLAGS ?= -O2 -g
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
PKG_CONFIG ?= pkg-config
# libclc as SPIR-V, which is built into the library.
LIBCLC ?= /usr/lib/clc/spirv64-mesa3d-.spv
# Debian's own interpreter, which is the one that python3-pytest installs into.
PYTHON ?= /usr/bin/python3
# Whose spirv-val and lavapipe the tests use: debian, or current (which tests/setup fetches).
TOOLSET ?= debian

VERSION := $(shell sed -n 's/^\#define SPVL_VERSION "\(.*\)"/\1/p' include/spvlegalize.h)
SONAME = libspvlegalize.so.0

DEPENDENCY_CFLAGS := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags SPIRV-Tools SPIRV-Headers libcjson))
# SPIRV-Tools' own list of libraries adds the optimizer and the linker, which we do not use.
DEPENDENCY_LIBS := $(shell $(PKG_CONFIG) --libs-only-L SPIRV-Tools) -lSPIRV-Tools $(shell $(PKG_CONFIG) --libs libcjson)

WARNINGS = -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes
DEFINES = -D_POSIX_C_SOURCE=200809L -DSPVL_LIBCLC='"$(LIBCLC)"'
SOURCE_FLAGS = -std=c11 $(DEFINES) -I. -Iinclude -I$(BUILD) $(DEPENDENCY_CFLAGS) $(CPPFLAGS) $(WARNINGS)
COMPILE = $(CC) $(SOURCE_FLAGS) -fPIC -fvisibility=hidden -ffunction-sections -fdata-sections $(CFLAGS)
LINK = $(CC) $(CFLAGS) $(LDFLAGS) -Wl,--gc-sections
LIBS = $(DEPENDENCY_LIBS) -lstdc++ -lm
# Loading the C++ runtime would take longer than legalizing a small module.
COMMAND_LIBS = $(DEPENDENCY_LIBS) -l:libstdc++.a -static-libgcc -lm

LIB_SOURCES = $(sort $(wildcard api/*.c core/*/*.c passes/*.c passes/*/*.c))
CLI_SOURCES = $(sort $(wildcard cli/*.c))
UNIT_SOURCES = $(wildcard tests/unit/*.c)
LIB_OBJECTS = $(LIB_SOURCES:%.c=$(BUILD)/%.o)
CLI_OBJECTS = $(CLI_SOURCES:%.c=$(BUILD)/%.o)
UNIT_TESTS = $(UNIT_SOURCES:%.c=$(BUILD)/%)

all: $(BUILD)/spirv-legalize $(BUILD)/libspvlegalize.a $(BUILD)/libspvlegalize.so

# libspirv.h 2023.1 defines kDefaultMaxIdBound, which in C clashes between files unless each has a name of its own.
$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -DkDefaultMaxIdBound=spvl_id_bound_$(subst /,_,$*) -MMD -MP -c $< -o $@

# Lists of {value, "Name"} for the enumerants that start with a prefix.
SPIRV_HEADERS = $(shell $(PKG_CONFIG) --variable=includedir SPIRV-Headers)/spirv/unified1
NAME_LISTS = $(patsubst %,$(BUILD)/generated/%.inc,SpvCapability SpvStorageClass SpvBuiltIn OpenCLstd_)
$(NAME_LISTS): $(BUILD)/generated/%.inc:
	@mkdir -p $(@D)
	sed -n 's/^ *$*\([A-Za-z0-9_]*\) *= *\([0-9]*\),.*/{\2, "\1"},/p' \
	    $(SPIRV_HEADERS)/spirv.h $(SPIRV_HEADERS)/OpenCL.std.h > $@
$(BUILD)/core/report/spirv_names.o: $(NAME_LISTS)

# The manual's page on diagnostics is also the text of --explain.
$(BUILD)/generated/catalog.inc: docs/diagnostics.md core/report/catalog.awk
	@mkdir -p $(@D)
	awk -f core/report/catalog.awk $< > $@
$(BUILD)/core/report/catalog.o: $(BUILD)/generated/catalog.inc

$(BUILD)/passes/opencl/library_words.o: $(LIBCLC)
# A link-time optimizer does not see symbols that assembly text defines.
$(BUILD)/passes/opencl/library_words.o: override CFLAGS += -fno-lto

$(BUILD)/libspvlegalize.a: $(LIB_OBJECTS)
	@rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/libspvlegalize.so: $(LIB_OBJECTS) packaging/exports.map
	$(LINK) -shared -Wl,-soname,$(SONAME) -Wl,--version-script=packaging/exports.map $(LIB_OBJECTS) $(LIBS) -o $@
	ln -sf $(@F) $(BUILD)/$(SONAME)

$(BUILD)/spirv-legalize: $(CLI_OBJECTS) $(BUILD)/libspvlegalize.a
	$(LINK) $^ $(COMMAND_LIBS) -o $@

clean:
	rm -rf $(BUILD)

# ---- Installing and packaging ----

FILL_IN = sed -i -e 's|@VERSION@|$(VERSION)|g; s|@SONAME@|$(SONAME)|g; s|@LIBS@|$(strip $(LIBS))|g' \
    -e 's|@BINDIR@|$(BINDIR)|g; s|@LIBDIR@|$(LIBDIR)|g; s|@INCLUDEDIR@|$(INCLUDEDIR)|g'
install_template = install -Dm644 packaging/$(1).in "$(DESTDIR)$(2)/$(1)" && $(FILL_IN) "$(DESTDIR)$(2)/$(1)"

install: all
	install -Dm755 $(BUILD)/spirv-legalize "$(DESTDIR)$(BINDIR)/spirv-legalize"
	install -Dm644 include/spvlegalize.h "$(DESTDIR)$(INCLUDEDIR)/spvlegalize.h"
	install -Dm644 $(BUILD)/libspvlegalize.a "$(DESTDIR)$(LIBDIR)/libspvlegalize.a"
	install -Dm644 $(BUILD)/libspvlegalize.so "$(DESTDIR)$(LIBDIR)/libspvlegalize.so.$(VERSION)"
	ln -sf libspvlegalize.so.$(VERSION) "$(DESTDIR)$(LIBDIR)/$(SONAME)"
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/libspvlegalize.so"
	install -Dm644 packaging/spirv-legalize.bash "$(DESTDIR)$(DATADIR)/bash-completion/completions/spirv-legalize"
	$(call install_template,spirv-legalize.1,$(DATADIR)/man/man1)
	$(call install_template,spvlegalize.pc,$(LIBDIR)/pkgconfig)
	$(call install_template,spvlegalizeConfig.cmake,$(LIBDIR)/cmake/spvlegalize)
	$(call install_template,spvlegalizeConfigVersion.cmake,$(LIBDIR)/cmake/spvlegalize)

uninstall:
	rm -f "$(DESTDIR)$(BINDIR)/spirv-legalize" "$(DESTDIR)$(INCLUDEDIR)/spvlegalize.h" \
	    "$(DESTDIR)$(LIBDIR)"/libspvlegalize.* "$(DESTDIR)$(LIBDIR)/pkgconfig/spvlegalize.pc" \
	    "$(DESTDIR)$(DATADIR)/man/man1/spirv-legalize.1" \
	    "$(DESTDIR)$(DATADIR)/bash-completion/completions/spirv-legalize"
	rm -rf "$(DESTDIR)$(LIBDIR)/cmake/spvlegalize"

dist:
	@mkdir -p $(BUILD)
	git archive --prefix=spirv-legalize-$(VERSION)/ -o $(BUILD)/spirv-legalize-$(VERSION).tar.gz HEAD

deb: all
	rm -rf $(BUILD)/deb
	$(MAKE) install DESTDIR=$(BUILD)/deb/debian/spirv-legalize PREFIX=/usr \
	    LIBDIR=/usr/lib/$(shell dpkg-architecture -qDEB_HOST_MULTIARCH)
	packaging/build-deb $(BUILD)/deb $(VERSION) $(BUILD)

# ---- Examples ----

# Programs that load a Vulkan driver are built without CFLAGS: a sanitizer would report on the driver, not on us.
COMPILE_VULKAN_PROGRAM = $(CC) $(SOURCE_FLAGS) $(filter -Werror,$(CFLAGS)) -O2
EXAMPLES = $(addprefix $(BUILD)/examples/,host rewrites between_optimizers)

$(BUILD)/examples/host: examples/host.c
	@mkdir -p $(@D)
	$(COMPILE_VULKAN_PROGRAM) $< -lvulkan -lcjson -o $@

$(BUILD)/examples/rewrites: %: %.o $(BUILD)/libspvlegalize.a
	$(LINK) $^ $(LIBS) -o $@

$(BUILD)/examples/between_optimizers: examples/between_optimizers.cpp $(BUILD)/libspvlegalize.a
	@mkdir -p $(@D)
	$(CXX) -std=c++17 -Wall -Wextra -Iinclude $(DEPENDENCY_CFLAGS) $(CFLAGS) $(LDFLAGS) $^ \
	    $(shell $(PKG_CONFIG) --libs SPIRV-Tools) $(LIBS) -o $@

demo: $(BUILD)/spirv-legalize $(BUILD)/examples/host $(BUILD)/examples/rewrites
	@examples/demo.sh $(BUILD)

# ---- Tests, benchmarks and linters ----

CACHE = $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/spvl-conformance
FUZZ_FLAGS ?= -max_total_time=300
# In an hour the corpus and ASan's own records come near libFuzzer's default limit.
FUZZ_MEMORY = -rss_limit_mb=4096 -malloc_limit_mb=2048
FUZZ_CFLAGS = -O1 -gline-tables-only -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-coverage=trace-cmp \
    -fno-sanitize-recover=all -DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
CONFORM = SPVL_BUILD=$(BUILD) $(PYTHON) tests/conform

$(BUILD)/vkrun: $(wildcard tests/vkrun*.c tests/vkrun*.h)
	@mkdir -p $(@D)
	$(COMPILE_VULKAN_PROGRAM) $(filter %.c,$^) -lvulkan -o $@

$(UNIT_TESTS): %: %.o $(BUILD)/libspvlegalize.a
	$(LINK) $^ $(LIBS) -lcmocka -pthread -o $@

$(BUILD)/tests/unit/out_of_memory: override LDFLAGS += \
    -Wl,--wrap=malloc,--wrap=calloc,--wrap=free,--wrap=realloc,--wrap=strdup,--wrap=mmap,--wrap=munmap

harness: $(BUILD)/spirv-legalize $(BUILD)/vkrun

test: all harness $(UNIT_TESTS) $(EXAMPLES)
	set -e; for unit in $(UNIT_TESTS); do $$unit; done
	SPVL_BUILD=$(BUILD) SPVL_TOOLSET=$(TOOLSET) $(PYTHON) -m pytest -n auto $(PYTEST_FLAGS)

conformance: harness
	tests/setup all
	$(CONFORM) shader cxx beyond csmith --flags=--variable-pointers=never
	$(CONFORM) shader cxx beyond csmith piglit builtins apps

# A fuzzer is built where CFLAGS has the sanitizers and libFuzzer's coverage; the mutator must not add to that coverage.
$(BUILD)/tests/fuzz/mutator.o: override CFLAGS = -O2
$(BUILD)/fuzzer: $(BUILD)/tests/fuzz/target.o $(BUILD)/tests/fuzz/mutator.o $(BUILD)/libspvlegalize.a
	$(LINK) -fsanitize=fuzzer $^ $(LIBS) -o $@

fuzz:
	$(MAKE) BUILD=$(BUILD)/fuzz CC=clang CFLAGS='$(FUZZ_CFLAGS)' $(BUILD)/fuzz/fuzzer
	PYTHONPATH=tests $(PYTHON) tests/fuzz/seed.py $(BUILD)/fuzz/corpus
	$(BUILD)/fuzz/fuzzer -max_len=12288 -timeout=25 -entropic_scale_per_exec_time=1 $(FUZZ_MEMORY) $(FUZZ_FLAGS) \
	    -artifact_prefix=$(BUILD)/fuzz/ $(BUILD)/fuzz/corpus $(wildcard testdata/findings)

coverage:
	rm -f $(LIB_SOURCES:%.c=$(BUILD)/coverage/%.gcda)
	$(MAKE) test BUILD=$(BUILD)/coverage CC=gcc CFLAGS='-O0 --coverage' PYTEST_FLAGS=--ignore=tests/test_install.py
	gcov --no-output $(LIB_SOURCES:%.c=$(BUILD)/coverage/%.o) | grep -v '^$$' | paste - -

$(BUILD)/bench/measure: %: %.o
	$(LINK) $^ -o $@

$(BUILD)/bench/library: %: %.o $(filter-out %/main.o,$(CLI_OBJECTS)) $(BUILD)/libspvlegalize.a
	$(LINK) $^ $(COMMAND_LIBS) -o $@

bench: harness $(BUILD)/bench/measure $(BUILD)/bench/library
	tests/setup
	SPVL_BUILD=$(BUILD) SPVL_TOOLSET=current PYTHONPATH=tests $(PYTHON) -m bench $(BENCH_FLAGS)

C_FILES = $(LIB_SOURCES) $(CLI_SOURCES) $(UNIT_SOURCES) $(wildcard tests/*.c tests/fuzz/*.c bench/*.c examples/*.c)
HEADERS = $(wildcard include/*.h api/*.h cli/*.h core/*/*.h passes/*.h passes/*/*.h tests/*.h)

# The object stands for the file, its headers and whatever is generated for it.
$(BUILD)/%.tidy: %.c $(BUILD)/%.o .clang-tidy
	clang-tidy --quiet $< -- $(SOURCE_FLAGS) -fno-caret-diagnostics
	@touch $@

$(CACHE)/lint:
	micromamba create -y -q -p $@ -c conda-forge ruff mypy

lint: $(C_FILES:%.c=$(BUILD)/%.tidy) | $(CACHE)/lint
	clang-format --dry-run -Werror $(C_FILES) $(HEADERS) examples/*.cpp
	$(CACHE)/lint/bin/ruff format --check --quiet
	$(CACHE)/lint/bin/ruff check --quiet
	$(CACHE)/lint/bin/mypy

.PHONY: all clean install uninstall dist deb demo harness test conformance fuzz coverage bench lint
.DELETE_ON_ERROR:
.SECONDARY:
-include $(C_FILES:%.c=$(BUILD)/%.d)
