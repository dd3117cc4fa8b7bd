# shellcheck shell=bash disable=SC2154 # Git's completion sets words, cword and cur.
# Git's own completion calls _git_lane for `git lane`, in bash and in the zsh wrapper that git ships.

_git_lane() {
	local choices
	choices=$(git lane completion --words -- "${words[@]:$((${__git_cmd_idx:-1} + 1)):$((cword - ${__git_cmd_idx:-1} - 1))}" "$cur" 2>/dev/null)
	case $choices in
	:refs) __git_complete_refs ;;
	:files) ;;
	*) __gitcomp_nl "$choices" ;;
	esac
}

_git_merge_resolve() {
	_git_lane
}
