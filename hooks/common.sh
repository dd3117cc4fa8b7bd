# shellcheck shell=sh disable=SC2034
# What both hooks share. `git lane install` copies it into each, so that they outlive the installation.

python='@PYTHON@'
newline='
'
set -f

# Returns 0 to allow and 77 to refuse. Anything else, such as Python's own 1, is a broken installation.
ask_lane() {
	if [ -x "$python" ]; then
		"$python" -P -m gitmerge_lane hook "$@"
	else
		git-lane hook "$@" 2>&1
	fi >&2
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

# Prints one line for each revision on standard input: its id, or words that end in "missing".
look_up() {
	git --no-replace-objects cat-file --batch-check='%(objectname)' 2>/dev/null
}

# protection REF POLICY_ID sets $protection to sealed, guard, no or unknown, from the globs that Python noted for that policy.
protection() {
	policy_id=$2
	[ ! -f "$common_dir/lane/policy.toml" ] || policy_id=$(git hash-object --no-filters "$common_dir/lane/policy.toml")
	protection=no
	case $policy_id in '' | *missing) return ;; esac
	protection=unknown
	[ -f "$common_dir/lane/protected-1/$policy_id" ] || return 0
	protection=no
	while IFS=' ' read -r mode glob; do
		# shellcheck disable=SC2254 # It is meant as a pattern.
		case $1 in $glob) [ "$protection" = sealed ] || protection=$mode ;; esac
	done <"$common_dir/lane/protected-1/$policy_id"
}
