VERSION := 1.0.0
BUILD ?= build
CFLAGS ?= -O2 -g
-include local.mk

PACKAGES := glib-2.0 gio-2.0 gio-unix-2.0 jansson sqlite3 inih libcurl libesmtp-1.0 gmime-3.0 openssl \
	libmicrohttpd munge libsystemd
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla
# RHEL 9, where most clusters run, has GLib 2.68.
QBOT_CPPFLAGS := -I. -D_GNU_SOURCE -DQBOT_VERSION='"$(VERSION)"' \
	-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_68 -DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_68 \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES)))
QBOT_LIBS := $(shell pkg-config --libs $(PACKAGES)) -lslurm -lm
COMPILE = $(CC) -std=gnu11 $(WARNINGS) $(QBOT_CPPFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP

SOURCES := $(filter-out bot/main.c,$(wildcard bot/*/*.c notifiers/*.c))
RESOURCES := $(sort $(shell find templates bot -name '*.mustache' -o -name '*.sql'))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/resources.o
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))
UNIT_HELPERS := $(patsubst %.c,$(BUILD)/%.o,$(filter-out tests/unit/test_%,$(wildcard tests/unit/*.c)))

.PHONY: all unit-tests clean FORCE
.SECONDARY:

all: $(BUILD)/qbot
unit-tests: $(UNIT_TESTS)

$(BUILD)/qbot: $(BUILD)/bot/main.o $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(QBOT_LIBS)

$(BUILD)/tests/unit/test_%: $(BUILD)/tests/unit/test_%.o $(UNIT_HELPERS) $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(QBOT_LIBS)

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<

# templates/a/b.mustache is built in as the resource /qbot/templates/a/b.mustache.
$(BUILD)/resources.xml: FORCE
	@mkdir -p $(@D)
	@{ echo '<gresources><gresource prefix="/qbot">'; printf '<file>%s</file>\n' $(RESOURCES); \
		echo '</gresource></gresources>'; } >$@.new
	@cmp -s $@.new $@ || cp $@.new $@

$(BUILD)/resources.c: $(BUILD)/resources.xml $(RESOURCES)
	glib-compile-resources --generate-source --c-name qbot --target $@ $<

$(BUILD)/resources.o: $(BUILD)/resources.c
	$(CC) $(QBOT_CPPFLAGS) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
