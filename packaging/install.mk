# make install, dist, deb and rpm.
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
DOCDIR ?= $(DATADIR)/doc/qbot
UNITDIR ?= $(PREFIX)/lib/systemd/system
SYSUSERSDIR ?= $(PREFIX)/lib/sysusers.d
# An install under a prefix of its own writes nothing outside it.
SYSCONFDIR ?= $(if $(filter /usr /usr/local,$(PREFIX:%/=%)),,$(PREFIX))/etc

DIST := qbot-$(VERSION)
DIST_FILES := $(wildcard Makefile LICENSE README.md pytest.ini bot docs etc man notifiers packaging scripts systemd \
	templates tests)

.PHONY: install dist deb rpm

install: $(BUILD)/qbot
	install -D -m 755 $< "$(DESTDIR)$(BINDIR)/qbot"
	test -e "$(DESTDIR)$(SYSCONFDIR)/qbot/qbot.ini" || install -D -m 644 -t "$(DESTDIR)$(SYSCONFDIR)/qbot" etc/qbot.ini
	for unit in qbot.service qbot@.service; do \
		sed -e 's|/usr/bin/qbot|$(BINDIR)/qbot|' -e 's|/etc/qbot/|$(SYSCONFDIR)/qbot/|' systemd/$$unit | \
			install -D -m 644 /dev/stdin "$(DESTDIR)$(UNITDIR)/$$unit" || exit; \
	done
	install -D -m 644 systemd/qbot.sysusers "$(DESTDIR)$(SYSUSERSDIR)/qbot.conf"
	install -D -m 644 -t "$(DESTDIR)$(DATADIR)/man/man1" man/qbot.1
	install -D -m 644 -t "$(DESTDIR)$(DATADIR)/man/man5" man/qbot.ini.5
	install -D -m 644 packaging/completion.bash "$(DESTDIR)$(DATADIR)/bash-completion/completions/qbot"
	find templates -type f -exec install -D -m 644 {} "$(DESTDIR)$(DATADIR)/qbot/{}" \;
	cd packaging && find . -name '*.y*ml' -exec install -D -m 644 {} "$(abspath $(DESTDIR)$(DATADIR))/qbot/{}" \;
	install -D -m 644 -t "$(DESTDIR)$(DATADIR)/qbot" packaging/nginx.conf
	install -D -m 755 -t "$(DESTDIR)$(DATADIR)/qbot/examples" packaging/examples/qbot-apprise
	sed -e 's|"/usr/bin"|"$(BINDIR)"|' packaging/cli_filter.lua | \
		install -D -m 644 /dev/stdin "$(DESTDIR)$(DATADIR)/qbot/cli_filter.lua"
	install -D -m 644 -t "$(DESTDIR)$(DATADIR)/qbot/grafana" packaging/grafana/qbot.dashboard.json
	find $(wildcard README.md) docs -type f -exec install -D -m 644 {} "$(DESTDIR)$(DOCDIR)/{}" \;

dist:
	@mkdir -p $(BUILD)
	tar -czf $(BUILD)/$(DIST).tar.gz --exclude=__pycache__ --transform='s|^|$(DIST)/|S' $(DIST_FILES)

# Each package is built from a copy, with the distribution's own compiler flags.
deb: dist
	rm -rf $(BUILD)/deb
	mkdir $(BUILD)/deb
	tar -xf $(BUILD)/$(DIST).tar.gz -C $(BUILD)/deb
	cd $(BUILD)/deb/$(DIST) && mv packaging/debian . && env -u MAKEFLAGS -u MAKELEVEL -u BUILD -u SANITIZE \
		dpkg-buildpackage --build=binary --no-sign $(if $(SLURM_PREFIX),--no-check-builddeps)
	mv $(BUILD)/deb/qbot_*.deb $(BUILD)/

rpm: dist
	env -u MAKEFLAGS -u MAKELEVEL -u BUILD -u SANITIZE rpmbuild -bb $(RPMFLAGS) packaging/qbot.spec \
		--define '_topdir $(abspath $(BUILD))/rpm' --define '_sourcedir $(abspath $(BUILD))' \
		$(if $(SLURM_PREFIX),--define 'slurm_prefix $(SLURM_PREFIX)')
	mv $(BUILD)/rpm/RPMS/*/qbot-$(VERSION)-*.rpm $(BUILD)/
