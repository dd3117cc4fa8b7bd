"""Reads a file with a tree-sitter grammar."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from gitmerge_lane.languages.bindings import load_grammar
from gitmerge_lane.languages.definitions import Language, regex
from gitmerge_lane.languages.nodes import Node, indent_at, trimmed

if TYPE_CHECKING:
    import tree_sitter

_KEPT_BYTES = 1 << 20  # of source. A tree takes thirty times as much.
_LEAST_BYTES = 1 << 13  # that a file counts for, so that tiny ones do not pile up
_kept: dict[tuple[Language, bytes], tree_sitter.Node] = {}  # the last used comes last


def _blank_groups(found: re.Match[bytes]) -> bytes:
    text = bytearray(found[0])
    for group in range(1, found.re.groups + 1):
        text[found.start(group) - found.start() : found.end(group) - found.start()] = b" " * len(found[group] or b"")
    return bytes(text)


def syntax_of(language: Language, source: bytes) -> tree_sitter.Node:
    """Several checks of one merge read the same text, so the last trees are kept."""
    if (tree := _kept.pop((language, source), None)) is None:
        size = len(source)
        for key in reversed(list(_kept)):
            if (size := size + max(len(key[1]), _LEAST_BYTES)) > _KEPT_BYTES:
                _kept.pop(key, None)
        tree = _syntax(language, source)
    _kept[language, source] = tree
    return tree


def _syntax(language: Language, source: bytes) -> tree_sitter.Node:
    from tree_sitter import Parser

    readable = regex(language.blank_out).sub(_blank_groups, source) if language.blank_out else source
    return Parser(load_grammar(language.grammar, f"{language.name}.toml")).parse(readable).root_node


def parse(language: Language, source: bytes) -> SyntaxNode:
    return SyntaxNode(language, source, syntax_of(language, source), *trimmed(source, 0, len(source)))


class SyntaxNode(Node):
    __slots__ = ("syntax",)

    def __init__(self, language: Language, source: bytes, syntax: tree_sitter.Node, start: int, end: int) -> None:
        super().__init__(language, source, syntax.type, start, end)
        self.syntax = syntax
        self.named = syntax.is_named

    def shape(self) -> str:
        return str(self.syntax)

    def select(self, path: str) -> list[tuple[int, int]]:
        found = [self.syntax]
        for step in path.split("/"):
            found = [match for node in found for match in _step(node, step)]
        return [node.byte_range for node in found]

    def errors(self) -> list[tuple[int, int]]:
        spans, pending = [], [self.syntax] if self.syntax.has_error else []
        while pending:
            node = pending.pop()
            inner = [child for child in node.children if child.has_error]
            if node.is_error or not inner:
                spans.append(node.byte_range)
            else:
                pending += inner
        return sorted(spans)

    def _read_children(self) -> list[Node]:
        if self.syntax.is_error or self.is_comment or not self.syntax.child_count:
            return []
        children: list[Node] = []
        position = self.start
        cursor = self.syntax.walk()
        more = cursor.goto_first_child()
        while more and (syntax := cursor.node):
            start, end = syntax.byte_range
            start, end = trimmed(self.source, max(start, position), min(end, self.end))
            if start < end:
                if position < start and not self.source[position:start].isspace():
                    children += self._unclaimed(position, start)
                child = SyntaxNode(self.language, self.source, syntax, start, end)
                child.field, child.parent = cursor.field_name, self.kind
                if not child.named and self.kind in self.language.chains:
                    child.kind = ","  # the operator separates its operands, as a comma would
                if self.language.stray_comment:
                    child._shed_stray_comments()
                chained = child.kind == self.kind and self.kind in self.language.chains
                children += child.children if chained else [child]
                position = child.end
            more = cursor.goto_next_sibling()
        return children + self._unclaimed(position, self.end)

    def _shed_stray_comments(self) -> None:
        """Some grammars leave the comment above the next key inside the block before it."""
        depth = len(indent_at(self.source, self.start))
        while (line := self.source.rfind(b"\n", self.start, self.end) + 1) > 0:
            start, _ = trimmed(self.source, line, self.end)
            if start - line > depth or not self.source.startswith(self.language.stray_comment.encode(), start):
                return
            last = self.syntax.descendant_for_byte_range(start, start + 1)
            if last is None or last.type not in self.language.comments:
                return
            self.end = trimmed(self.source, self.start, line)[1]

    def _unclaimed(self, start: int, end: int) -> list[Node]:
        """Text that no child covers, a node for each line: shed comments, and tokens that the grammar hides."""
        nodes = []
        for found in regex(r"\S(?:.*\S)?").finditer(self.source, start, end):
            is_comment = bool(self.language.stray_comment) and found[0].startswith(self.language.stray_comment.encode())
            kind = (*self.language.comments, "text")[0] if is_comment else "," if found[0] == b"," else "text"
            node = Node(self.language, self.source, kind, *found.span())
            node.named, node.parent = kind != ",", self.kind
            nodes.append(node)
        return nodes


def _step(node: tree_sitter.Node, step: str) -> list[tree_sitter.Node]:
    """One step of a rule's path. The first of its `|` alternatives that leads anywhere is taken."""
    for choice in step.split("|"):
        if choice == ".":
            return [node]
        if choice.endswith("+"):
            found = _innermost(node, choice[:-1])
        elif choice.lstrip("-").isdigit():
            named = [child for child in node.named_children if not child.is_extra]
            found = named[int(choice) :][:1]
        else:
            found = node.children_by_field_name(choice) or [
                child for child in node.named_children if choice in ("*", child.type) and not child.is_extra
            ]
        if found:
            return found
    return []


def _innermost(node: tree_sitter.Node, field: str) -> list[tree_sitter.Node]:
    """Follow a field as far as it goes, as from a C declaration through its pointers to the name."""
    inner = node.children_by_field_name(field)
    if field == "parameters" and not inner:
        return [
            found for child in node.named_children if "declarator" in child.type for found in _innermost(child, field)
        ]
    if not inner and node.type.endswith(f"_{field}"):
        inner = node.named_children[-1:]
    return [last for child in inner for last in _innermost(child, field) or [child]]
