# shellcheck shell=bash
# For the fetch scripts: any suite and architecture of Debian, from the mirror that this machine
# uses. apt keeps its state for them in the cache, so the machine's own is left alone.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/tui-top
PATH=$PATH:/usr/sbin:/sbin
export LC_ALL=C

die() {
	echo "${0##*/}: $*" >&2
	exit 1
}

debian_mirror() {
	# shellcheck disable=SC2016 # apt's syntax
	apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sort -u | grep -m1 . ||
		die "apt has no package lists from Debian: this needs Debian, and apt-get update"
}

# use_archive SUITE ARCHITECTURE   From here on, apt sees that suite alone, and nothing installed.
use_archive() {
	local state=$cache/apt/$1-$2 mirror
	mirror=$(debian_mirror)
	mkdir -p "$state"/{lists/partial,archives/partial,empty}
	: >"$state/status"
	echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $1 main" \
		>"$state/sources.list"
	cat >"$state/apt.conf" <<-END
		APT::Architecture "$2"; APT::Architectures { "$2"; };
		APT::Sandbox::User "$(id -un)";
		Acquire::Languages "none";
		Dir::Etc::SourceList "$state/sources.list"; Dir::Etc::SourceParts "$state/empty";
		Dir::State::Lists "$state/lists"; Dir::State::status "$state/status";
		Dir::State::extended_states "$state/extended_states";
		Dir::Cache "$state";
	END
	export APT_CONFIG=$state/apt.conf
	flock "$state/update.lock" apt-get -qq update >&2
}
