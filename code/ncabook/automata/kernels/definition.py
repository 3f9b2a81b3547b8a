"""Is a rule the one that the kernels, the browser and a file take its `spec` to describe?

No test on some states can clear an edit, which may show only at rare ones. So the kernels know the
definition that they were written for, by a digest of each part.
"""

import ast
import hashlib
import linecache
import sys
from collections.abc import Iterator
from functools import cache
from operator import attrgetter
from types import CodeType
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor, nn

from ncabook.automata.spec import Spec

# After an edit to one of these, bring cpu/, gpu/ and rule.js into line, and then its digest.
WRITTEN_FOR = {
    ("rule", "Rule.forward"): "1fd4065f",
    ("rule", "Rule.perceive"): "55846297",
    ("rule", "Rule.alive"): "2a98d8cc",
    ("rule", "Rule.bordered"): "0316abb7",
    ("rule", "ALPHA"): "4e074085",
    ("spec", "Spec.filters"): "3e703126",
    ("spec", "FILTERS"): "6f448776",
    ("rollout", "step_by_step"): "cae0ec22",
    ("rollout", "toss"): "a4b7c5a9",
    ("firing", "scramble"): "5b128fc5",
    ("firing", "CELL_STRIDE"): "c3476b53",
    ("firing", "LOW_32_BITS"): "f807212b",
}
_PLACES = [(f"ncabook.automata.{module}", attrgetter(name)) for module, name in WRITTEN_FOR]
_METHODS = ("forward", "perceive", "alive", "bordered", "run", "__call__")
_WITHOUT_EFFECT = ("annotation", "returns", "type_comment", "kind")
_OTHER_FILTERS = "its filters are not those that its arguments describe"
_verdicts: WeakKeyDictionary[nn.Module, tuple[Any, str | None]] = WeakKeyDictionary()


def departure(rule: Any) -> str | None:
    """How the rule differs from what its `spec` and weights describe, or None if it does not."""
    if type(getattr(rule, "spec", None)) is not Spec:
        return "it is not a Rule"
    if rule._buffers.get("stencils") is None:
        return _OTHER_FILTERS
    makeup, known = _makeup(rule), _verdicts.get(rule)
    if known is None or known[0] != makeup:
        _verdicts[rule] = known = makeup, _own_part(rule) or _edited_part()
    return known[1]


def weights_by_name(module: Any, prefix: str = "") -> dict[str, Tensor]:
    """As `named_parameters`, in a fifth of the time, and a shared weight under each name."""
    found = {prefix + name: each for name, each in module._parameters.items() if each is not None}
    for name, inner in module._modules.items():
        found |= {} if inner is None else weights_by_name(inner, f"{prefix}{name}.")
    return found


def digests() -> dict[tuple[str, str], str]:
    """Of the definition as it runs now."""
    return dict(zip(WRITTEN_FOR, map(_digest, _live_parts()), strict=True))


def _makeup(rule: Any) -> list[Any]:
    """What changes when a rule is edited in a live notebook, and not when it is trained."""
    stencils, kind = rule._buffers["stencils"], type(rule)
    found = [rule.spec, *rule.kinds, *_live_parts(), *[getattr(kind, name) for name in _METHODS]]
    if stencils.is_cpu:
        found.append(stencils.tolist())
    else:  # reading them would wait for the device
        found += id(stencils), stencils.is_inference() or stencils._version
    modules = [rule]
    for module in modules:
        modules += [each for each in module._modules.values() if each is not None]
        found += type(module), _is_hooked(module), vars(module).keys() & _METHODS
        found += [(name, getattr(each, "shape", 0)) for name, each in module._parameters.items()]
    return found


def _is_hooked(module: Any) -> bool:
    hooks = module._forward_hooks or module._forward_pre_hooks
    return bool(hooks or module._backward_hooks or module._backward_pre_hooks)


def _own_part(rule: Any) -> str | None:
    plain, spec = sys.modules["ncabook.automata.rule"].Rule, rule.spec
    for name in _METHODS:
        if name in vars(rule) or getattr(type(rule), name) is not getattr(plain, name):
            return f"it has its own `{name}`"
    shapes = {name: tuple(each.shape) for name, each in weights_by_name(rule).items()}
    if shapes != spec.shapes() or any(
        type(each) is not nn.Linear or "forward" in vars(each)
        for each in (rule.hidden, *rule.middle, rule.output)
    ):
        return "its layers are not those that its arguments describe"
    filters, stencils = spec.filters(), rule.stencils.detach().cpu()
    fixed = np.array([np.zeros((3, 3)) if isinstance(each, str) else each for each in filters])
    if list(rule.kinds) != [each if isinstance(each, str) else "" for each in filters] or (
        not stencils.float().equal(torch.from_numpy(fixed).to(stencils.dtype).float())
    ):
        return _OTHER_FILTERS
    return "it has hooks" if any(map(_is_hooked, rule.modules())) else None


def _edited_part() -> str | None:
    for (module, name), digest in digests().items():
        if digest != WRITTEN_FOR[module, name]:
            return f"`{name}` of automata/{module}.py has been edited"
    return None


def _live_parts() -> list[Any]:
    """A function by its code, which a notebook's autoreload replaces in place."""
    parts = [find(sys.modules[module]) for module, find in _PLACES]
    return [getattr(each, "__code__", each) for each in parts]


def _digest(part: Any) -> str:
    if isinstance(part, CodeType):
        part = _syntax_of(part, part.co_filename)
    elif isinstance(part, dict):
        part = {name: np.array(filters).tolist() for name, filters in part.items()}
    return hashlib.sha256(repr(part).encode()).hexdigest()[:8]


@cache
def _syntax_of(code: CodeType, file: str) -> Any:
    """A function's syntax tree, or None unless its file holds the very code that runs."""
    linecache.checkcache(file)
    try:
        node, module = _compiled("".join(linecache.getlines(file)))
        for name in code.co_qualname.split("."):
            node = {getattr(each, "name", None): each for each in node.body}[name]
    except (SyntaxError, KeyError):
        return None
    return _plain(node) if _behaviour(code) in map(_behaviour, _codes(module)) else None


@cache
def _compiled(text: str) -> tuple[Any, CodeType]:
    tree = ast.parse(text)
    return tree, compile(tree, "", "exec", dont_inherit=True)


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for each in code.co_consts:
        yield from _codes(each) if isinstance(each, CodeType) else ()


def _behaviour(code: CodeType) -> list[Any]:
    """Without line numbers, which move when a comment is added above."""
    return [
        (each.co_code, each.co_names, [c for c in each.co_consts if not isinstance(c, CodeType)])
        for each in _codes(code)
    ]


def _plain(node: Any) -> Any:
    """Without docstrings, annotations, and the empty fields that each new Python adds."""
    if isinstance(node, list):
        return [_plain(each) for each in node if not _is_docstring(each)]
    if not isinstance(node, ast.AST):
        return node
    fields = {name: each for name, each in ast.iter_fields(node) if name not in _WITHOUT_EFFECT}
    kept = sorted(name for name, each in fields.items() if each not in (None, []))
    return type(node).__name__, [(name, _plain(fields[name])) for name in kept]


def _is_docstring(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
