BUILD ?= build
CFLAGS ?= -O2 -g
WARNINGS = -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes
ALL_CFLAGS = -std=c11 -D_POSIX_C_SOURCE=200809L -I. -Iinclude -I$(BUILD) $(WARNINGS) $(CFLAGS)
LIBS = -lSPIRV-Tools -lcjson -lstdc++ -lm

LIB_SOURCES = $(sort $(wildcard api/*.c core/*/*.c passes/*.c passes/*/*.c))
LIB_OBJECTS = $(LIB_SOURCES:%.c=$(BUILD)/%.o)
CLI_OBJECTS = $(patsubst %.c,$(BUILD)/%.o,$(wildcard cli/*.c))

all: $(BUILD)/spirv-legalize

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -MMD -MP -c $< -o $@

# Lists of {value, "Name"} for the enumerants that start with a prefix.
SPIRV_HEADERS = $(shell pkg-config --variable=includedir SPIRV-Headers)/spirv/unified1
NAME_LISTS = $(patsubst %,$(BUILD)/generated/%.inc,SpvCapability SpvStorageClass SpvBuiltIn OpenCLstd_)
$(NAME_LISTS): $(BUILD)/generated/%.inc:
	@mkdir -p $(@D)
	sed -n 's/^ *$*\([A-Za-z0-9_]*\) *= *\([0-9]*\),.*/{\2, "\1"},/p' \
	    $(SPIRV_HEADERS)/spirv.h $(SPIRV_HEADERS)/OpenCL.std.h > $@
$(BUILD)/core/report/spirv_names.o: $(NAME_LISTS)

$(BUILD)/libspvlegalize.a: $(LIB_OBJECTS)
	rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/spirv-legalize: $(CLI_OBJECTS) $(BUILD)/libspvlegalize.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

clean:
	rm -rf $(BUILD)

.PHONY: all clean
-include $(LIB_OBJECTS:.o=.d) $(CLI_OBJECTS:.o=.d)
