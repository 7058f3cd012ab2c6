"""Finds the commands, options and settings that the messages and the manual name."""

import functools
import re
from collections.abc import Iterator

from tests.live.recording import ROOT

TERM = re.compile(
    r"""(?<![\w%/.<!-])(?:
        --[a-z][a-z-]+ | -X\ \w+ | -XX:\+\w+ | -f[a-z]+-[a-z-]+ | -[a-zA-Z]\b
        | [A-Z]\w+=\d | [A-Z]+_(?:URLS|DIR|PATH|CACHE)\b | TMPDIR
        | kernel\.(?:perf_|kptr_|yama\.)\w+ | coredump_filter
        | perf\ (?:inject|archive|buildid-cache) | jdpy\ (?:dump|record)
        | (?:jdfix|jdpack|jdtop|sudo|setcap|sysctl|iconv|ulimit|objcopy|chmod)(?=[ ;,`])
    )""",
    re.VERBOSE,
)
C_TOKEN = re.compile(
    r"""/\*.*?\*/ | '(?:\\.|[^'\\])' | \#include[^\n]*
    | (?P<text>(?:"(?:\\.|[^"\\\n])*"(?:\s|\\\n|PRI\w+)*)+)""",
    re.VERBOSE | re.DOTALL,
)
USAGE_CHECK = re.compile(r"^(?:static )?int (?:each_)?check_\w+\(.*?^}", re.MULTILINE | re.DOTALL)
# test_manual.py runs these.
EXAMPLES = re.compile(r'\.examples =(?:\s*".*")+')
CODE_SPAN = re.compile(r"`([^`]+)`")
CONTRIBUTORS_PAGES = ("architecture.md", "performance.md", "testing.md")


def terms_of(text: str) -> set[str]:
    return set(TERM.findall(text))


def texts_in(source: str) -> Iterator[str]:
    for token in C_TOKEN.finditer(source):
        text = "".join(re.findall(r'"((?:\\.|[^"\\])*)"', token["text"] or ""))
        yield text.replace(r"\n", " ").replace(r"\"", '"')


@functools.cache
def messages() -> set[str]:
    """The product's texts. A tool's usage checks only state rules, unless a semicolon adds a cure."""
    found: set[str] = set()
    for folder in ("cmd", "libsym", "formats"):
        for path in (ROOT / folder).rglob("*.[ch]"):
            source = EXAMPLES.sub("", path.read_text())
            checks = "".join(USAGE_CHECK.findall(source)) if folder == "cmd" else ""
            found |= {*texts_in(source)} - {text for text in texts_in(checks) if "; " not in text}
    return {text for text in found if " " in text or text.startswith(("-f", "kernel."))}


def lines_of(page: str) -> list[str]:
    return (ROOT / page).read_text().splitlines()


def recipes() -> Iterator[str]:
    """The manual's commands that run perf."""
    for path in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        if path.name not in CONTRIBUTORS_PAGES:
            lines = path.read_text().splitlines()
            yield from (line.strip() for line in lines if re.match(r" {4}[^#]*\bperf \w+ ", line))


def manual_spans() -> Iterator[str]:
    """The code spans in the page on recording, and in the cure of each warning."""
    rows = (
        (ROOT / "docs/report.md").read_text().partition("\n## Warnings")[2].partition("\n## ")[0].splitlines()
    )
    for line in (*lines_of("docs/recording.md"), *(row.rstrip("| ").rpartition("|")[2] for row in rows)):
        yield from (f"`{span}`" for span in CODE_SPAN.findall(line))


def command_in(page: str, start: str) -> str:
    """The first indented command of a page that starts so, without its comment."""
    return next(line for line in lines_of(page) if line.startswith(f"    {start}")).partition("#")[0].strip()


def commands_of(runtime: str) -> list[str]:
    """The code spans that the manual's table gives as a runtime's command."""
    row = next(line for line in lines_of("docs/recording.md") if line.startswith(f"| {runtime} |"))
    return CODE_SPAN.findall(row.split("|")[2])
