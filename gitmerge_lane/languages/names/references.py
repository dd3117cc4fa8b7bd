"""Which definitions a use refers to. Without types that is a guess, so there is a sure answer and a generous one."""

from gitmerge_lane.languages.definitions import regex
from gitmerge_lane.languages.names.mentions import File, Mention
from gitmerge_lane.languages.names.suspects import holds, words_in

_FARTHEST_MAKER = 300
# `Cart c`, `struct cart *c`, `Cart $c`
_TYPE_BEFORE = r"\b(\w++)\??[ *&]++\$?\Z"
# `c: &mut Cart`, `c *shop.Cart`; `c = new Cart(`, `c := &Cart{`, `c = Cart.new`
_TYPE_AFTER = (
    r"(?:: ?| )[&*]?(?:mut )?(?:\w+(?:\.|::))*(\w++)(?!\[)"
    r"| :?= (?:new |&)?(?:\w+(?:\.|::))*?(\w++)(?:\.new|::new)?(?:\([^()]*\)|(?<=new)| ?\{[^{}]*\})[;\n]"
)
# `Cart().`, and the keys of `Cart{`
_MADE_BEFORE = r"\b(\w++)\([^()]*\)\)?(?:\.|->)\Z|\b(\w++) ?\{(?:[^{}]*,)?\s*\Z"


def in_scope(use: Mention) -> list[Mention]:
    """The definitions of a bare name in the nearest scope of its own file that has any."""
    if use.qualifier is not None or use.statement:
        return []
    return _nearest(use, use.word)


def _nearest(use: Mention, word: bytes) -> list[Mention]:
    found = [each for each in use.file.definitions(word) if use.is_in_scope_of(each)]
    if use.file.names.bare_members and use.call and not use.file.names.bare_calls and word == use.word:
        found = [each for each in found if each.signature or each.statement] or found  # methods have their own names
    start = max((each.scope.start_byte - (each.scope == use.file.root) for each in found), default=0)
    return [each for each in found if each.scope.start_byte - (each.scope == use.file.root) == start]


def _route(use: Mention) -> set[bytes]:
    """The words that name the module in which the use looks for its name."""
    if use.statement:
        return words_in([use.statement]) - {use.word} | {use.qualifier or b""} - {b""}
    if use.qualifier is None:
        return {word for each in in_scope(use) if each.statement and each.uses for word in _route(each)}
    if not use.qualifier or use.is_on_self:
        return set()
    bound = _nearest(use, use.qualifier)
    if any(not each.statement and not each.is_global for each in bound):
        return set()
    return {use.qualifier} | words_in(each.statement for each in bound if not each.uses)


def _leads_to(use: Mention, file: File) -> bool:
    if use.file.names.reach == "folder" and file.folder:
        path = file.folder.encode(errors="surrogateescape") + b'"'
        return use.qualifier is not None and any(path in each.statement for each in _nearest(use, use.qualifier))
    if use.statement and _is_telling(use.word) and regex(file.names.root).search(file.path.encode(errors="replace")):
        return True
    return file.module in _route(use) and file.path != use.file.path


def _shares_names(user: File, file: File) -> bool:
    reach = user.names.reach
    if reach == "folder":
        return (user.folder, user.package) == (file.folder, file.package)
    return reach == "project" or (reach == "package" and user.package == file.package)


def _is_telling(word: bytes) -> bool:
    """Whether a library is unlikely to have the same name by chance."""
    return len(word) >= 8 and _is_compound(word)


def _is_compound(word: bytes) -> bool:
    return bool(regex(r"[a-z0-9][A-Z]|[^_]_+[^_]").search(word))


def _is_bare(use: Mention) -> bool:
    return use.qualifier is None and not use.statement and not any(each.statement for each in in_scope(use))


def _is_imported(use: Mention) -> bool:
    """Whether an import defines the word before its dot."""
    return any(each.statement for each in _nearest(use, use.qualifier or b""))


def _is_exact(use: Mention, member: Mention) -> bool:
    """Whether the use says which type it looks in, and that is the member's."""
    is_own = use.is_on_self or _is_bare(use)
    return bool(member.owner) and member.owner == (use.owner if is_own else use.qualifier)


def _is_declared_as(use: Mention, owner: bytes) -> bool:
    """Whether the text gives that type to the object in which the use looks: where it is declared, or made."""
    if not owner or use.qualifier is None or use.is_on_self or owner not in use.file.source:
        return False
    if not use.qualifier:
        found = regex(_MADE_BEFORE).search(use.file.source, max(0, use.start - _FARTHEST_MAKER), use.start)
        return bool(found and owner in found.groups())
    bound = [each for each in _nearest(use, use.qualifier) if not each.statement]
    return bool(bound) and all(owner in _types_beside(each) for each in bound)


def _types_beside(variable: Mention) -> set[bytes]:
    source, start = variable.file.source, variable.start
    before = regex(_TYPE_BEFORE).search(source, source.rfind(b"\n", 0, start) + 1, start)
    after = regex(_TYPE_AFTER).match(source, start + len(variable.word))
    return {name for found in (before, after) if found for name in found.groups() if name}


def surely_means(use: Mention, definition: Mention) -> bool:
    """For a definition that is not in the use's own scope."""
    names, word = use.file.names, use.word
    if definition.is_local:
        return False
    if definition.is_member:
        if not names.types and definition.qualifier and _leads_to(use, definition.file):
            return True  # in a language without types, a module is the table that its file fills
        if definition.qualifier is not None and not (definition.is_on_self or definition.signature):
            return False  # set on an object that is defined elsewhere
        if word == definition.owner and definition.signature:  # a constructor is called by its type's name
            return any(surely_means(use, each) for each in definition.file.definitions(word) if each.names_a_type)
        if _is_bare(use) and not names.bare_members:
            return False
        if _is_exact(use, definition) or _is_declared_as(use, definition.owner):
            return True
        if _is_bare(use) and definition.owner and b".%s.*" % definition.owner in use.file.source:
            return True  # all of the type's members are imported
        if use.is_on_self or _is_bare(use):
            inherits = names.bare_calls or regex(names.inherits).search(use.type_header)
            return bool(inherits) and (_is_telling(word) or holds(use.type_header, definition.owner or word))
        if use.qualifier is None or use.statement:
            return definition.owner in _route(use)
        if names.reach == "file" and definition.qualifier and _leads_to(use, definition.file):
            return True  # exported by assignment
        is_type = use.qualifier[:1].isupper() and not use.qualifier.isupper()
        if is_type:
            return False
        if _is_imported(use):  # an object from the member's own module, or else perhaps a library's module
            statements = (each.statement for each in _nearest(use, use.qualifier))
            return _is_telling(word) and definition.file.module in words_in(statements)
        knows_type = definition.owner and not definition.qualifier and holds(use.file.source, definition.owner)
        return _is_telling(word) or bool(knows_type and (_is_compound(word) or use.file.path == definition.file.path))
    if definition.statement and (names.reach != "file" or _is_bare(use)):
        return False
    if _is_bare(use):
        if names.reach == "project" and len(word) < 4 and word.islower() and use.file.path != definition.file.path:
            return False  # more likely a variable that a macro or the grammar hides
        return _shares_names(use.file, definition.file) or (use.file.has_wildcard and _is_telling(word))
    if _leads_to(use, definition.file):
        return True
    # It may come through a module that exports another's names.
    folders = words_in([definition.file.folder.encode(errors="surrogateescape")])
    if names.reach == "file" and use.qualifier in folders and not definition.statement and _is_imported(use):
        return _is_compound(word)
    is_ours = regex(names.own_import).match(use.statement) or _route(use) & folders
    return names.reach == "file" and not definition.statement and bool(use.statement and is_ours)


def could_replace(other: Mention, lost: Mention, use: Mention, *, reexports: bool = False) -> bool:
    """Whether the use, which meant `lost`, may mean `other` now. `reexports` is said of the module that had `lost`."""
    names = use.file.names
    if other.is_local or (other.file is use.file and other.start == use.start):
        return False
    if other.statement and not other.is_member and (names.reach != "file" or _is_bare(use)):
        return False
    if lost.is_member:
        if other.is_member and other.owner != lost.owner and _is_exact(use, lost):
            return bool(regex(names.inherits).search(lost.type_header) or regex(names.shared).match(other.type_header))
        return other.is_member or not (use.is_on_self or other.statement)
    if _is_bare(use):
        if other.is_member:
            return names.bare_members
        return (
            use.file.has_wildcard
            or _shares_names(use.file, other.file)
            or (names.reach == "package" and not other.file.package)
        )
    if other.is_member:
        return other.owner == use.qualifier or (other.qualifier is not None and not other.is_on_self)
    if _leads_to(use, lost.file) and not reexports:
        return _leads_to(use, other.file)
    return not other.statement or _leads_to(use, other.file)
