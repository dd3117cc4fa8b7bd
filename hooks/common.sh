# shellcheck shell=sh disable=SC2034
# What the hooks share. `git lane install` copies it into each, so that they outlive the installation.

python='@PYTHON@'
newline='
'
set -f

# ask_lane EVENT INPUT returns 0 to allow and 77 to refuse. Anything else, such as Python's own 1, is a
# broken installation. Its traceback is held back, and $cause has the reason where Merge Lane itself gave one.
ask_lane() {
	question=$2
	set -- hook "$1"
	program=$python cause=''
	if [ -x "$program" ]; then set -- -P -m gitmerge_lane "$@"; else program=$(command -v git-lane); fi
	[ -s "$program" ] || return 127 # a program that a crash has left empty would allow everything
	{ errors=$(printf %s "$question" 2>/dev/null | "$program" "$@" 2>&1 >&3); } 3>&2
	answer=$?
	[ -z "${LANE_DEBUG-}" ] || [ -z "$errors" ] || printf '%s\n' "$errors" >&2
	case $errors in
	'error: internal'*) ;;
	'error: '*) errors=${errors#error: } && cause=" (${errors%%"$newline"*})" ;;
	esac
	return "$answer"
}

# One command gets one such line.
warn_unjudged() {
	[ -n "${has_warned-}" ] ||
		printf '%s\n' "warning: Merge Lane could not run$cause, so this $1 was not classified; see 'git lane doctor'" >&2
	has_warned=yes
}

find_git_dirs() {
	git_dir=${GIT_DIR:-.git}
	[ -f "$git_dir/HEAD" ] || git_dir=$(git rev-parse --git-dir 2>/dev/null)
	common_dir=${GIT_COMMON_DIR:-$git_dir}
	if [ -f "$git_dir/commondir" ]; then
		read -r common_dir <"$git_dir/commondir"
		case $common_dir in /*) ;; *) common_dir=$git_dir/$common_dir ;; esac
	fi
}

# A repository's own installation, a server's too, takes the place of the user's.
is_superseded() {
	[ -n "${global-}" ] && [ -f "$common_dir/lane/install.json" ]
}

is_null() {
	case $1 in *[!0]*) return 1 ;; esac
}

# Prints one line for each revision on standard input: its id, or words that end in "missing".
look_up() {
	git --no-replace-objects cat-file --batch-check='%(objectname)' 2>/dev/null
}

# protection REF POLICY_ID sets $protection to sealed, guard, no or unknown, from the globs that Python noted for that
# policy. The note's last line repeats the rest, and a note in which the two differ is not believed.
protection() {
	policy_id=$2
	[ ! -f "$common_dir/lane/policy.toml" ] || policy_id=$(git hash-object --no-filters "$common_dir/lane/policy.toml")
	protection=no
	case $policy_id in '' | *missing) return ;; esac
	protection=unknown noted=no proof=$policy_id
	[ -f "$common_dir/lane/protected-1/$policy_id" ] || return 0
	while IFS=' ' read -r mode glob; do
		[ "$mode $glob" != "end $proof" ] || protection=$noted
		proof=$proof:$mode:$glob
		# shellcheck disable=SC2254 # It is meant as a pattern.
		case $1 in $glob) [ "$noted" = sealed ] || noted=$mode ;; esac
	done 2>/dev/null <"$common_dir/lane/protected-1/$policy_id"
}

# Git leaves out two things without stopping: a commit that a strategy such as `ours` has emptied, and whatever was
# written in a merge commit.
skipped_unasked() {
	{ read -r onto <"$state/onto" && read -r start <"$state/orig-head"; } 2>/dev/null || return 1
	if [ -s "$state/strategy" ] || [ -s "$state/strategy_opts" ]; then
		[ "$(git rev-list --count "$onto..HEAD" --)" -ge "$(grep -c '^p' "$state/done")" ] || return 0
	fi 2>/dev/null
	[ -n "$(GIT_NO_LAZY_FETCH=1 git log --merges --max-count=50 --cc --format= --no-textconv --no-show-signature \
		"$onto..$start" -- 2>/dev/null)" ]
}

# Judges a rebase that may have lost something, once. The apply backend writes down `onto` only when it has to stop.
report_rebase() {
	state=$git_dir/rebase-merge
	[ -d "$state" ] || state=$git_dir/rebase-apply
	[ ! -f "$state/lane-judged" ] || return 0
	{ true >"$state/lane-judged"; } 2>/dev/null
	[ -f "$state/lane-conflict" ] || [ -f "$git_dir/rebase-apply/onto" ] || skipped_unasked || return 0
	ask_lane rebased '' || warn_unjudged rebase
}
