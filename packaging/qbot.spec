# For EL9, with EPEL and CRB enabled. "make rpm" builds it; docs/install.md says how far it has been tried.
Name:           qbot
Version:        1.1.0
Release:        1%{?dist}
Summary:        Tells the owner of a stuck Slurm job why, and how to fix it
License:        GPL-3.0-or-later
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  gcc make systemd-rpm-macros
BuildRequires:  pkgconfig(glib-2.0) >= 2.68
BuildRequires:  pkgconfig(jansson) pkgconfig(sqlite3) pkgconfig(inih) pkgconfig(libcurl)
BuildRequires:  pkgconfig(gmime-3.0) pkgconfig(openssl) pkgconfig(libmicrohttpd) pkgconfig(munge)
BuildRequires:  pkgconfig(libsystemd)
%if %{undefined slurm_prefix}
BuildRequires:  slurm-devel
%else
# That Slurm belongs to no package.
%global __requires_exclude ^libslurm
%global __brp_check_rpaths %{nil}
%endif
Requires:       tzdata
Requires(pre):  shadow-utils

%description
qbot watches a Slurm queue, works out what really keeps a job from starting,
and sends its owner an email, Slack or Teams message with a command that
fixes it. This package holds both the daemon and the command for login nodes.

%prep
%autosetup

%build
%set_build_flags
%make_build %{?slurm_prefix:SLURM_PREFIX=%{slurm_prefix}}

%install
%make_install %{?slurm_prefix:SLURM_PREFIX=%{slurm_prefix}} PREFIX=%{_prefix} SYSCONFDIR=%{_sysconfdir} \
    DOCDIR=%{_docdir}/qbot

%pre
getent group qbot >/dev/null || groupadd --system qbot
getent passwd qbot >/dev/null ||
    useradd --system --gid qbot --home-dir /var/lib/qbot --shell /sbin/nologin --comment "qbot daemon" qbot

%post
%systemd_post qbot.service

%preun
%systemd_preun qbot.service

%postun
%systemd_postun_with_restart qbot.service

%files
%license LICENSE
%doc %{_docdir}/qbot
%dir %{_sysconfdir}/qbot
%config(noreplace) %{_sysconfdir}/qbot/qbot.ini
%{_bindir}/qbot
%{_prefix}/lib/systemd/system/qbot.service
%{_prefix}/lib/systemd/system/qbot@.service
%{_prefix}/lib/sysusers.d/qbot.conf
%{_datadir}/qbot
%{_datadir}/bash-completion/completions/qbot
%{_mandir}/man1/qbot.1*
%{_mandir}/man5/qbot.ini.5*
