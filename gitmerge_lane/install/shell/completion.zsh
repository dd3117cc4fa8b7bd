# Zsh's completion of git calls _git-lane for `git lane`.

_git-lane() {
	local -a choices
	choices=(${(f)"$(git lane completion --words -- "${(@Q)words[2,CURRENT]}" 2>/dev/null)"})
	case $choices[1] in
	:refs) __git_commits ;;
	:files) _files ;;
	*) compadd -a choices ;;
	esac
}

_git-merge-resolve() {
	_git-lane
}
