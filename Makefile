# docs/install.md and docs/development.md describe the targets and the variables.
VERSION := 1.1.0
BUILD ?= build$(SANITIZE:%=/%)
CFLAGS ?= -O2 -g -D_FORTIFY_SOURCE=2 -fstack-protector-strong -fstack-clash-protection -fPIE
LDFLAGS ?= -pie -Wl,-z,relro,-z,now
-include local.mk

ifdef SANITIZE
SANITIZERS_address := address,undefined,fuzzer-no-link
SANITIZERS_thread := thread
CC := clang
CFLAGS := -O1 -g -fPIE -fno-omit-frame-pointer -fno-sanitize-recover=all \
	-fsanitize=$(or $(SANITIZERS_$(SANITIZE)),$(error SANITIZE must be address or thread))
endif

# Slurm has no pkg-config file.
PACKAGES := glib-2.0 gio-2.0 gio-unix-2.0 jansson sqlite3 inih libcurl gmime-3.0 openssl libmicrohttpd munge \
	libsystemd
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla \
	-Wno-missing-field-initializers $(if $(WERROR),-Werror)
# RHEL 9, where most clusters run, has GLib 2.68.
QBOT_CPPFLAGS := -I. -D_GNU_SOURCE -DQBOT_VERSION='"$(VERSION)"' \
	-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_68 -DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_68 \
	$(patsubst -I%,-isystem %,$(shell pkg-config --silence-errors --cflags $(PACKAGES)))
QBOT_LIBS := -pthread -Wl,--export-dynamic-symbol=topo_conf \
	-Wl,--as-needed $(shell pkg-config --silence-errors --libs $(PACKAGES)) -lslurm -lm

ifdef SLURM_PREFIX
SLURM_LIBDIR ?= $(patsubst %/libslurm.so,%,$(firstword $(wildcard $(SLURM_PREFIX)/lib*/libslurm.so)))
QBOT_CPPFLAGS += -isystem $(SLURM_PREFIX)/include
QBOT_LIBS += $(SLURM_LIBDIR:%=-L%) $(SLURM_LIBDIR:%=-Wl,-rpath,%)
endif

QBOT_CFLAGS := -std=gnu11 $(WARNINGS) $(QBOT_CPPFLAGS)
LINK = $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(QBOT_LIBS)

SOURCES := $(sort $(shell find bot notifiers -name '*.c' ! -path bot/main.c))
RESOURCES := $(sort $(shell find $(wildcard templates) bot -name '*.mustache' -o -name '*.sql'))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
# Nothing calls into resources.o, so the linker would not take it from an archive.
QBOT := $(BUILD)/resources.o $(BUILD)/libqbot.a
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))
UNIT_HELPERS := $(patsubst %.c,$(BUILD)/%.o,$(filter-out tests/unit/test_%,$(wildcard tests/unit/*.c)))
DRIVERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/drivers/*.c))
FUZZERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/fuzz_*.c))

.PHONY: all unit-tests fuzzers check-libraries print-cflags clean FORCE
.SECONDARY:
.DELETE_ON_ERROR:

all: $(BUILD)/qbot
unit-tests: $(UNIT_TESTS) $(DRIVERS)
fuzzers: $(FUZZERS)

$(BUILD)/qbot: $(BUILD)/bot/main.o $(QBOT)
	$(LINK)

$(UNIT_TESTS) $(DRIVERS): %: %.o $(BUILD)/libhelpers.a $(QBOT)
	$(LINK)

$(FUZZERS): %: %.o $(QBOT)
	$(LINK) -fsanitize=fuzzer

$(BUILD)/libqbot.a: $(OBJECTS)
$(BUILD)/libhelpers.a: $(UNIT_HELPERS)
$(BUILD)/%.a:
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/%.o: %.c | check-libraries
	@mkdir -p $(@D)
	$(CC) $(QBOT_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# templates/a/b.mustache is built in as the resource /qbot/templates/a/b.mustache.
$(BUILD)/resources.xml: FORCE | check-libraries
	@mkdir -p $(@D)
	@{ echo '<gresources><gresource prefix="/qbot">'; printf '<file>%s</file>\n' $(RESOURCES); \
		echo '</gresource></gresources>'; } >$@.new
	@cmp -s $@.new $@ || cp $@.new $@

$(BUILD)/resources.c: $(BUILD)/resources.xml $(RESOURCES)
	glib-compile-resources --generate-source --c-name qbot --target $@ $<

$(BUILD)/resources.o: $(BUILD)/resources.c
	$(CC) $(QBOT_CPPFLAGS) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

has_header = $(CC) $(QBOT_CPPFLAGS) $(CPPFLAGS) -E -include $(1) -xc /dev/null >/dev/null 2>&1

check-libraries:
	@pkg-config --exists $(PACKAGES) || { \
		echo "qbot needs a C compiler, pkg-config, and the development files of:" \
			$$(for package in $(PACKAGES); do pkg-config --exists $$package || echo $$package; done); \
		echo "On Debian, run scripts/install-deps build. For other systems, see docs/install.md."; exit 1; } >&2
	@$(call has_header,slurm/slurm_errno.h) || { \
		echo "qbot needs Slurm's headers. Install libslurm-dev or slurm-devel to match your Slurm,"; \
		echo "or say where it is: make SLURM_PREFIX=/opt/slurm"; exit 1; } >&2

# For clang-tidy and editors.
print-cflags:
	@printf '%s\n' $(QBOT_CFLAGS)

clean:
	rm -rf $(BUILD)

-include packaging/install.mk
-include $(shell find $(wildcard $(addprefix $(BUILD)/,bot notifiers tests)) /dev/null -name '*.d')
