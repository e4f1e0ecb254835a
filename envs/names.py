"""The text form of a GAME or a PLAYER: a name, then options in brackets."""

import ast
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from envs.errors import UserError

OPENSPIEL, GYMNASIUM = "openspiel:", "gymnasium:"

_WORDS = {"true": True, "false": False, "none": None, "inf": math.inf}
_FILE_FACTORY = re.compile(r"\.py:[\w.]+\s*(?=\(|$)")


def split_options(text: str) -> tuple[str, dict[str, Any]]:
    """Parse `kuhn(players=3)`. Values are Python literals, or bare words that stand for strings."""
    text = text.strip()
    if "(" not in text:
        return text, {}
    # A path may have brackets of its own, and then the options follow the function's name.
    for start in text.index("("), *(found.end() for found in _FILE_FACTORY.finditer(text)):
        with suppress(SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
            return text[:start].rstrip(), _options(
                ast.parse(f"f{text[start:] or '()'}", mode="eval").body
            )
    raise UserError(f"Cannot read the options in '{text}'. Name each once, as in kuhn(players=3).")


def join_options(name: str, options: Mapping[str, Any]) -> str:
    """Return the one spelling of a name with options that `split_options` reads back."""
    listed = ",".join(f"{key}={_text(options[key])}" for key in sorted(options))
    return f"{name}({listed})" if options else name


def _options(call: ast.expr) -> dict[str, Any]:
    if not isinstance(call, ast.Call) or not isinstance(call.func, ast.Name) or call.args:
        raise SyntaxError
    options = {item.arg: _value(item.value) for item in call.keywords if item.arg}
    if len(options) != len(call.keywords):
        raise SyntaxError
    return options


def _value(node: ast.expr) -> Any:
    if isinstance(node, ast.Name):
        return _WORDS.get(node.id.lower(), node.id)
    if isinstance(node, ast.List | ast.Tuple):
        items = [_value(item) for item in node.elts]
        return items if isinstance(node, ast.List) else tuple(items)
    if isinstance(node, ast.Dict):
        if None in node.keys:
            raise SyntaxError
        pairs = zip(node.keys, node.values, strict=True)
        return {_value(key): _value(value) for key, value in pairs if key}
    if isinstance(node, ast.Call):  # A game within a game, as OpenSpiel writes it.
        return join_options(ast.unparse(node.func), _options(node))
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        return -_value(node.operand)
    return ast.literal_eval(node)


def _text(value: Any) -> str:
    return repr(value.tolist() if hasattr(value, "tolist") else value)
