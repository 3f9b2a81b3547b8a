"""A notebook's cells as an experiment: what they print, and the values that they leave."""

from __future__ import annotations

import ast
import io
import json
import tempfile
from collections.abc import Mapping
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from types import CodeType, SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from ncabook.lab import InputError, Output, Result, Runtime


def run(settings: Mapping[str, Any], upstream: Mapping[str, Result], runtime: Runtime) -> Output:
    """`cells` holds each cell's code, and `kept` the variables to store after it."""
    names: dict[str, Any] = {"__name__": "__main__", "env": SimpleNamespace(result=upstream.get)}
    tables: dict[str, pd.DataFrame] = {}
    arrays: dict[str, np.ndarray] = {}

    def pack(value: Any, name: str) -> list[Any]:
        place = f"value{len(tables) + len(arrays)}"
        match value.item() if isinstance(value, np.generic) else value:
            case None | bool() | int() | float() | str() as plain:
                return ["plain", plain]
            case np.ndarray():
                arrays[place] = value.copy()
                return ["array", place]
            case pd.DataFrame() if value.index.names == [None]:
                tables[place] = value.copy()
                return ["table", place]
            case dict():
                return ["dict", [pack(item, name) for item in value.items()]]
            case list() | tuple():
                kind = "list" if isinstance(value, list) else "tuple"
                return [kind, [pack(item, name) for item in value]]
        raise InputError(
            f"a later cell uses the lab's `{name}`, whose type is {type(value).__name__}. Leave it "
            "numbers, text, numpy arrays, DataFrames with no index, or lists and dicts of those."
        )

    rows = []
    with tempfile.TemporaryDirectory() as folder, chdir(folder), redirect_stderr(io.StringIO()):
        for number, code in enumerate(settings["cells"]):
            with redirect_stdout(io.StringIO()) as printed:
                exec(capped(code, settings["mostUpdates"], f"lab cell {number + 1}"), names)
            kept = {n: pack(names[n], n) for n in settings["kept"][number] if n in names}
            rows.append(json.dumps({"printed": printed.getvalue(), "kept": kept}))
    return Output(
        metrics={n: v for n, v in names.items() if isinstance(v, int | float | np.number)},
        tables={"cells": pd.DataFrame({"cell": rows}), **tables},
        arrays={"values": arrays} if arrays else {},
    )


def replay(folder: str, number: int) -> dict[str, Any]:
    """Print what a cell printed, and return the variables that it left."""
    result = Result(folder, Path(folder))

    def unpack(kind: str, content: Any) -> Any:
        if kind in ("dict", "list", "tuple"):
            container = {"dict": dict, "list": list, "tuple": tuple}[kind]
            return container(unpack(*item) for item in content)
        if kind == "table":
            return result.table(content)
        return result.arrays("values")[content] if kind == "array" else content

    cell = json.loads(result.table("cells")["cell"][number])
    print(cell["printed"], end="")
    return {name: unpack(*packed) for name, packed in cell["kept"].items()}


def capped(code: str, most: int | None, label: str) -> CodeType:
    """Compiled, with `UPDATES`, however it is assigned, and every `updates=...` held to `most`."""

    class Cap(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> Any:
            match self.generic_visit(node):
                case ast.keyword(arg="updates") as given:
                    arguments = [given.value, ast.Constant(most)]
                    given.value = ast.Call(ast.Name("min", ast.Load()), arguments, [])
                case ast.Assign() | ast.AugAssign() | ast.AnnAssign(value=ast.expr()) if any(
                    isinstance(part, ast.Name)
                    and part.id == "UPDATES"
                    and isinstance(part.ctx, ast.Store)
                    for part in ast.walk(node)
                ):
                    return [node, *ast.parse(f"UPDATES = min(UPDATES, {most})").body]
            return node

    tree = ast.parse(code, label)
    return compile(ast.fix_missing_locations(Cap().visit(tree) if most else tree), label, "exec")
