"""`git-lane-driver`: the program that git runs for each file that both sides changed.

Its start is most of its time, so it imports a module only on the path that needs it.
"""

import gc
import os
import sys

from gitmerge_lane.git.caller import calling_command
from gitmerge_lane.git.line_merge import Method, Three, merge_paths
from gitmerge_lane.merge.driver import STAGED
from gitmerge_lane.merge.driver.options import Options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmerge_lane.merge.driver.lookahead import Lookahead

USAGE = """\
usage: git-lane-driver BASE OURS THEIRS MARKER_SIZE PATH [BASE_LABEL OUR_LABEL THEIR_LABEL]

Merges three versions of PATH into the file OURS. Exits 0 if that is clean, and 1 if not.
Git runs it once you have run: git lane install"""

Result = tuple[bytes, bool, str]  # the content, whether it is clean, and what to say

_FILES_BEFORE_LOOKAHEAD = 3  # most merges have no more
_failures: set[str] = set()  # each is said once


class Call:
    def __init__(self, arguments: list[str], options: Options) -> None:
        base, ours, theirs, size, self.path = arguments[:5]
        self.options, self.files = options, (base, ours, theirs)
        self.marker_size = int(size) if size.isdecimal() and int(size) else 7
        self.texts = (_read(base), _read(ours), _read(theirs))
        given = [*arguments[5:], "", "", ""]
        self.labels = (given[0] or "base", given[1] or "ours", given[2] or "theirs")
        # Git before 2.44 passes the placeholders as they are. Only a conflict repays looking for the labels.
        self._has_stand_ins = self.labels == ("%S", "%X", "%Y")
        self._has_labels = any(given) and not self._has_stand_ins
        if self._has_stand_ins:
            self.labels = (os.urandom(12).hex(), os.urandom(12).hex(), os.urandom(12).hex())
        self._found: Three | None = None

    def labelled(self, content: bytes) -> bytes:
        if self._has_stand_ins and self.labels[1].encode() in content:
            from gitmerge_lane.merge.driver.labels import find_labels

            self._found = self._found or find_labels(self.options.arguments, self.path, self.texts)
            for stand_in, label in zip(self.labels, self._found, strict=True):
                content = content.replace(stand_in.encode(), os.fsencode(label))
        return content

    @property
    def is_for_rerere(self) -> bool:
        """It merges a recorded resolution into a conflict, and its base is a conflict whose markers have no labels."""
        if self._has_labels or self.options.is_for_git_alone or not self.options.arguments.command:
            return False
        markers = [b"\n" + sign * self.marker_size + b"\n" for sign in (b"<", b"=", b">")]
        return all(marker in b"\n" + text for marker in markers for text in self.texts[:2])


def _read(file: str) -> bytes:
    with open(file, "rb") as stream:
        return stream.read()


def _line(message: str) -> str:
    if not message.isprintable():
        from gitmerge_lane.text.display import one_line

        message = one_line(message)
    return message and f"lane: {message}"


def _once(cause: str, message: str) -> str:
    is_new = cause not in _failures
    _failures.add(cause)
    return message if is_new else ""


def _improve(call: Call, content: bytes, clean: bool) -> Result:
    from gitmerge_lane.languages.definitions import language_name

    language, only = language_name(call.path), os.environ.get("LANE_DRIVER_ONLY")
    if language is None or (only and language not in only.split(",")):
        return content, clean, ""

    from gitmerge_lane.merge.entry import merge_file

    markers = (call.options.method.style, call.marker_size, call.labels)
    merged = merge_file(call.path, *call.texts, by_git=(content, clean), markers=markers)
    if merged.content != content:
        from gitmerge_lane.merge.driver.records import keep_record

        shown = merged._replace(content=call.labelled(merged.content))
        keep_record(call.path, call.texts, call.labelled(content), shown)
    if merged.doubts and (doubt := merged.doubts[0][0]) in ("time-limit", "failure"):
        what, colon, cause = merged.reason.partition(":")
        message = f"{what} on {call.path}, so git merged it{colon}{cause}"
        return content, clean, _once("import", message) if doubt == "failure" and _is_import(cause) else message
    if merged.clean:
        return merged.content, True, "" if clean else f"resolved {call.path} (review: git lane driver review)"
    return merged.content, False, f"conflict in {call.path}: {merged.reason}"


def _is_import(cause: str) -> bool:
    return cause.lstrip().startswith(("ImportError", "ModuleNotFoundError"))


def _is_off() -> bool:
    return os.environ.get("LANE_DRIVER", "").lower() in ("off", "0", "false", "no")


def _merge(call: Call) -> Result:
    method = call.options.method
    if is_for_rerere := call.is_for_rerere:
        method = Method()
        method.algorithm = "myers"
    merged = merge_paths(call.files, call.texts, method, call.marker_size, call.labels)
    if merged is None:
        from gitmerge_lane.text.lines import is_binary

        cause = "it is binary" if any(map(is_binary, call.texts)) else "'git merge-file' failed"
        return call.texts[1], False, f"cannot merge {call.path}: {cause}, so our version is left in place"
    if _is_off() or is_for_rerere or call.options.is_for_git_alone:
        return *merged, ""
    try:
        return _improve(call, *merged)
    except Exception as error:  # such as a bad language file of the user's
        return *merged, _once(str(error), f"the driver failed on {call.path}, so git merged it: {error}")


class Command:
    """Merges the files of one git command."""

    def __init__(self, options: Options) -> None:
        self._options, self._files = options, 0
        self._lookahead: Lookahead | None = None

    def stage(self, arguments: list[str]) -> tuple[bool, str]:
        """Writes the result beside our version, so that a full disk cannot cut that short."""
        call = Call(arguments, self._options)
        content, clean, message = self._foreseen(call) or _merge(call)
        content, staged = call.labelled(content), call.files[1] + STAGED
        stream = open(staged, "xb")  # noqa: SIM115
        try:
            with stream:
                os.chmod(staged, os.stat(call.files[1]).st_mode & 0o777)
                stream.write(content)
        except BaseException:
            os.unlink(staged)
            raise
        return clean, _line(message)

    def _foreseen(self, call: Call) -> Result | None:
        options, self._files = self._options, self._files + 1
        is_usual = options.method.algorithm == Method().algorithm and not (options.is_for_git_alone or _is_off())
        if self._files == _FILES_BEFORE_LOOKAHEAD and is_usual:
            from gitmerge_lane.merge.driver.lookahead import start_lookahead

            self._lookahead = start_lookahead()
        content = self._lookahead.result(call.path, call.texts) if self._lookahead else None
        return None if content is None or call.is_for_rerere else (content, True, "")

    def stop(self) -> None:
        if self._lookahead:
            self._lookahead.stop()
        if entry := sys.modules.get("gitmerge_lane.merge.entry"):
            entry.workers.stop()


def run(arguments: list[str]) -> int:
    if arguments in (["-h"], ["--help"]):
        print(USAGE, flush=True)
        return 0
    if not 5 <= len(arguments) <= 8:
        print(USAGE, file=sys.stderr, flush=True)
        return 1
    caller = calling_command(through_shells_only=True)
    command = Command(Options(caller))
    if folder := os.environ.pop("LANE_DRIVER_RESIDENT", ""):
        os.dup2(3, 2)  # the configured command has hidden Python's own complaints until now
        if folder.endswith(f"-{caller.pid}"):
            from gitmerge_lane.merge.driver.resident import hand_over

            hand_over(folder, caller.pid, arguments, command.stage, command.stop)
    ours = arguments[1] = os.path.realpath(arguments[1]) if os.path.islink(arguments[1]) else arguments[1]
    conflict = int(os.environ.get("LANE_DRIVER_CONFLICT_STATUS", 1))
    try:
        clean, said = command.stage(arguments)
        command.stop()
        os.replace(ours + STAGED, ours)
    except OSError as error:
        clean, said = False, _line(f"cannot merge {arguments[4]}, so our version is left in place: {error}")
    try:
        os.write(2, os.fsencode(said and f"{said}\n"))
    finally:  # the file is merged, and must not be merged again because nobody listens
        os._exit(0 if clean else conflict)


def main() -> None:
    # The process is short, so neither collecting garbage nor an orderly shutdown repays its time.
    gc.disable()
    try:
        os._exit(run(sys.argv[1:]))
    except KeyboardInterrupt:
        os._exit(1)
