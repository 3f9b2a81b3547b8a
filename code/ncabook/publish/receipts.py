"""The `receipts` directive: every check, experiment and setting behind the book."""

import html
import json
from collections.abc import Iterable, Mapping
from itertools import groupby
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective

from ncabook.i18n import message, translator
from ncabook.lab import Result
from ncabook.lab.errors import unknown
from ncabook.publish.evidence import Evidence, evidence_of
from ncabook.publish.problems import problem
from ncabook.publish.roles import against_bar, anchor, measured, metric_anchor, rounded

DIGEST_SHOWN = 12
_FACTS = {
    "seconds": message("Seconds"),
    "peak_memory_mb": message("Peak memory (MB)"),
    "processor": message("Device"),
    "backend": message("Back end"),
    "versions": message("Versions"),
}


def _code(value: object) -> str:
    return f"<code>{html.escape(_plain(value))}</code>"


def _plain(value: object) -> str:
    """A setting as a profile would spell it, and not as Python prints it."""
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_plain, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_plain(each)}" for key, each in value.items()) + "}"
    return value if isinstance(value, str) else json.dumps(value)


def _pairs(values: Mapping[str, Any]) -> str:
    return " ".join(_code(f"{key}={_plain(value)}") for key, value in values.items())


def _metrics(result: Result) -> str:
    """Each has an anchor, so that a number in the prose leads to itself."""
    items = []
    for name, value in result.metrics.items():
        text = html.escape(
            f"{name}={value:.6g}" if isinstance(value, float) else f"{name}={_plain(value)}"
        )
        items.append(f'<code id="{metric_anchor(result.name, name)}">{text}</code>')
    return " ".join(items)


def _fold(kind: str, summary: str, note: str, body: str, target: str = "") -> str:
    identity = f' id="{target}"' if target else ""
    head = f"<summary>{summary}<small>{html.escape(note)}</small></summary>"
    return f'<details class="{kind}"{identity}>{head}{body}</details>'


def _table(headings: Iterable[str], rows: Iterable[tuple[str, list[str]]]) -> str:
    """`rows` holds each row's anchor and its cells' HTML."""
    head = "".join(f'<th scope="col">{html.escape(heading)}</th>' for heading in headings)
    body = "".join(
        f'<tr id="{target}">{"".join(f"<td>{cell}</td>" for cell in cells)}</tr>'
        for target, cells in rows
    )
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"


def _receipt_link(name: str) -> str:
    return f'<a href="#{anchor("receipt", name)}">{_code(name)}</a>'


def checks(evidence: Evidence, lang: str) -> str:
    t = translator(lang)
    rows = []
    planned = evidence.plan.experiments
    declarers = {check: name for name in planned for check in planned[name].checks}
    for name, declarer in declarers.items():
        check, verdict = evidence.plan.checks[name], evidence.verdict(name)
        state, word = ("passed", t("passed")) if verdict.passed else ("failed", t("failed"))
        required = f" · {t('required')}" if name in evidence.profile.required else ""
        origin = f"{_code(name)} {_receipt_link(declarer)}{required}"
        cells = [
            f"{html.escape(check.claim(lang))}<br><small>{origin}</small>",
            measured(verdict, lang),
            against_bar(check, lang),
            f'<span class="verdict {state}">{word}</span>',
        ]
        rows.append((anchor("check", name), cells))
    return _table([t("Claim"), t("Value"), t("Bar"), t("Outcome")], rows)


def _receipt(result: Result, upstream: Iterable[str], lang: str) -> str:
    t = translator(lang)
    receipt = result.receipt
    files = {name: digest[:DIGEST_SHOWN] for name, digest in receipt["files"].items()}
    fields = {
        t("Key"): _code(receipt["key"][:DIGEST_SHOWN]),
        t("Settings"): _pairs(receipt["settings"]),
        t("Built on"): " ".join(map(_receipt_link, upstream)),
        t("Files"): _pairs(files),
    }
    body = "".join(f"<dt>{name}</dt><dd>{value}</dd>" for name, value in fields.items() if value)
    for key, label in _FACTS.items():
        fact = receipt[key]
        text = _pairs(fact) if isinstance(fact, dict) else html.escape(rounded(fact, lang))
        body += f'<dt>{t(label)}</dt><dd class="machine-fact">{text}</dd>'
    if result.metrics:
        body += f'<dt>{t("Numbers")}</dt><dd class="metrics" tabindex="0">{_metrics(result)}</dd>'
    target = anchor("receipt", result.name)
    return _fold("receipt", _code(result.name), "", f"<dl>{body}</dl>", target)


def experiments(evidence: Evidence, lang: str) -> str:
    t = translator(lang)
    groups = []
    planned = evidence.plan.experiments
    names = sorted(planned, key=lambda name: name.split("/"))
    for group, members in groupby(names, key=lambda name: "/".join(name.split("/")[:2])):
        receipts = [
            _receipt(evidence.result(name), planned[name].upstream.values(), lang)
            for name in members
        ]
        count = t("experiments: {count}", count=len(receipts))
        folded = _fold("receipts", _code(group), count, "".join(receipts))
        groups.append(folded if len(receipts) > 1 else receipts[0])
    return "".join(groups)


def settings(evidence: Evidence, lang: str) -> str:
    t = translator(lang)
    sections = []
    for section, values in evidence.profile.settings.items():
        rows = [
            (anchor("setting", f"{section}.{key}"), [_code(key), _code(value)])
            for key, value in values.items()
        ]
        table = _table([t("Setting"), t("Value")], rows)
        count = t("settings: {count}", count=len(rows))
        sections.append(_fold("receipts", _code(section), count, table))
    return "".join(sections)


class Receipts(SphinxDirective):
    required_arguments = 1

    def run(self) -> list[nodes.Node]:
        parts = {part.__name__: part for part in (checks, experiments, settings)}
        name = self.arguments[0]
        if name not in parts:
            error = unknown("part of the receipts", name, parts)
            return [nodes.paragraph("", "", problem(self, name, error))]
        markup = parts[name](evidence_of(self.env), self.config.language)
        return [nodes.raw("", markup, format="html")]


def setup(app: Sphinx) -> None:
    app.add_directive("receipts", Receipts)
