"""Loads a profile with Mozilla's own loader."""

import json
import os
import re
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.live.recording import peer, run

QUERY = "thread functions --json --limit 0 --include-idle"


def install():
    """The folder of node, and the loader. Call it before several threads load profiles."""
    return peer("node"), peer("profiler-cli") / "profiler-cli"


def when_ready(ask, *command):
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        with suppress(RuntimeError):
            return ask(*command)
        time.sleep(0.5)
    return ask(*command)


@contextmanager
def loaded(profile: Path):
    """Gives a function that puts a query to the loader."""
    node, loader = install()
    with tempfile.TemporaryDirectory(prefix="jd2ff-loader-") as sessions:
        environment = {
            "PATH": f"{node}{os.pathsep}{os.environ['PATH']}",
            "PROFILER_CLI_NO_SYMBOLICATE": "1",
            "PROFILER_CLI_SESSION_DIR": sessions,
            "NODE_COMPILE_CACHE": str(profile.parent / "compiled"),
        }

        def ask(*command):
            return run(loader, *command, folder=profile.parent, environment=environment)

        try:
            try:
                ask("load", profile.name, "--session", "live")
            except RuntimeError as error:
                # The loader waits half a second for its daemon, which on a busy machine starts later.
                if "did not become ready" not in str(error):
                    raise
                when_ready(ask, "profile", "info", "--session", "live")
            yield lambda *query: ask(*query, "--session", "live")
        finally:
            with suppress(RuntimeError):
                ask("stop", "live")


def functions(profile: Path, thread="t-0"):
    """The loader's rows for the functions of one thread: with None, the one that it picks."""
    with loaded(profile) as ask:
        return json.loads(ask(*QUERY.split(), *(["--thread", thread] if thread else [])))["functions"]


def upgrade(profile: Path):
    """The profile in the loader's newest format. The loader exports nothing, so a copy calls its upgrader in
    place of its main function."""
    node, loader = install()
    source = loader.resolve().read_text()
    upgrader = re.search(r"function (\w+)\(e,t\)\{[^{]*\{meta:n\}=e;[^{]*preprocessedProfileVersion", source)[
        1
    ]
    call = f"""console.log(JSON.stringify(
        {upgrader}(JSON.parse(require("fs").readFileSync(process.argv[2])), {{}}),
        (key, value) => ArrayBuffer.isView(value) ? [...value] : value));"""
    main = list(re.finditer(r"\w+\(\)\.catch\(e=>\{console.error\(`Fatal error.*?\}\);", source))[-1]
    script = profile.with_name("upgrade.cjs")
    script.write_text(source[: main.start()] + call)
    return json.loads(run(node / "node", script, profile))
