BUILD ?= build
CFLAGS ?= -O2 -g
PREFIX ?= /usr/local
PKG_CONFIG ?= pkg-config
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
SOURCE_FLAGS = -std=c11 -D_POSIX_C_SOURCE=200809L -I. -Iinclude -I$(BUILD) $(DEPENDENCY_CFLAGS) $(CPPFLAGS) $(WARNINGS)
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

# ---- Tests ----

HARNESS = SPVL_BUILD=$(BUILD) SPVL_TOOLSET=$(TOOLSET)

# Built without CFLAGS: a sanitizer would report on the Vulkan driver, not on us.
$(BUILD)/vkrun: tests/vkrun.c
	@mkdir -p $(@D)
	$(CC) $(SOURCE_FLAGS) -O2 $< -lvulkan -o $@

$(UNIT_TESTS): %: %.o $(BUILD)/libspvlegalize.a
	$(LINK) $^ $(LIBS) -lcmocka -pthread -o $@

harness: $(BUILD)/spirv-legalize $(BUILD)/vkrun

test: all harness $(UNIT_TESTS)
	set -e; for unit in $(UNIT_TESTS); do $$unit; done
	$(HARNESS) $(PYTHON) -m pytest -n auto $(PYTEST_FLAGS)

.PHONY: all clean harness test
.DELETE_ON_ERROR:
-include $(LIB_OBJECTS:.o=.d) $(CLI_OBJECTS:.o=.d) $(UNIT_TESTS:=.d)
