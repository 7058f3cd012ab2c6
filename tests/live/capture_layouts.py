"""Writes one small capture in any processed format from 41 to 70, and reads the stacks of such a file."""

PID = 5000001
JIT_ADDRESS = 0x7F0000001000
PERF_MAP = f"{JIT_ADDRESS:x} 40 py::mapped:/app/m.py\n"
UNMAPPED = "0x7f0000009000"
UNKNOWN = {"text": 'a "b" \\ ]} \u00e9\U0001f600', "numbers": [1e-7, -2, 2**63], "stack": None}
PREFIXES = [None, 0, 1, 2, 3, 0, 5, 0]
FRAMES = [0, 1, 2, 3, 4, 1, 6, 5]
SAMPLES = [([4, 1, 3, None, 6, 7], [1, 2, 3, 4, 5, 6]), ([6, 4, 0], [7, 8, 9])]
MARKER_STACK = 4
ALLOCATION_STACKS = [6, 3]
TABLES = ("frameTable", "funcTable", "stackTable", "nativeSymbols", "resourceTable")


def table(**columns):
    """A column given as one value is repeated."""
    length = max(len(column) for column in columns.values() if isinstance(column, list))
    whole = {name: cells if isinstance(cells, list) else [cells] * length for name, cells in columns.items()}
    return whole | {"length": length}


def frame_names(address):
    return ["root", hex(address), "f:/app/f.py", "py::f:/app/f.py", hex(JIT_ADDRESS + 6), UNMAPPED, "leaf"]


def make_tables(version, address):
    rows = list(range(7))
    frames = table(func=rows, address=[-1, address, -1, -1, -1, -1, -1], inlineDepth=0, category=0)
    frames |= table(subcategory=0, nativeSymbol=None, innerWindowID=None, line=None, column=None, extra=rows)
    functions = table(name=rows, resource=[-1, 0, -1, -1, -1, -1, -1], isJS=False, relevantForJS=False)
    functions |= table(lineNumber=None, columnNumber=None, extra=rows)
    functions["source" if version >= 58 else "fileName"] = [None] * 6 + [0 if version >= 58 else 8]
    stacks = table(frame=FRAMES, prefix=PREFIXES, extra=FRAMES)
    resources = table(lib=[0], name=7, host=None, type=1)
    symbols = table(libIndex=[], address=[], name=[], **({"functionSize": []} if version >= 42 else {}))
    if version < 53:
        stacks |= table(category=[0] * len(FRAMES), subcategory=0)
        frames["implementation"] = [None] * 7
    if version >= 64:
        frames["originalLocation"] = functions["originalLocation"] = [None] * 7
    if version >= 66:
        parents = enumerate(stacks.pop("prefix"))
        stacks["prefixOffset"] = [0 if parent is None else row - parent for row, parent in parents]
    if version >= 70:
        del resources["lib"]
        frames["lib"] = functions["resource"]
    return dict(zip(TABLES, (frames, functions, stacks, symbols, resources), strict=True))


def make_thread(version, number):
    stacks, weights = SAMPLES[number]
    times = {"timeDeltas": 1.5} if version >= 50 else {"time": [1.5 * (i + 1) for i in range(len(stacks))]}
    payload = {"type": "Note", "text": 10, "cause": {"time": 2, "stack": MARKER_STACK}, "extra": UNKNOWN}
    allocations = table(stack=ALLOCATION_STACKS, time=[1, 2], weight=[64, -64]) | {"weightType": "bytes"}
    return {
        "name": f"thread{number}",
        "isMainThread": number == 0,
        "pid": str(PID) if version >= 47 else PID,
        "tid": PID + number,
        "processName": "app",
        "processType": "default",
        "processStartupTime": 0,
        "processShutdownTime": None,
        "registerTime": 0,
        "unregisterTime": None,
        "pausedRanges": [],
        "samples": table(stack=stacks, weight=weights, extra="x", **times) | {"weightType": "samples"},
        "markers": table(name=[9], startTime=2, endTime=None, phase=0, category=0, data=payload),
        "nativeAllocations": allocations,
        "jsAllocations": allocations | table(className=["A", "B"], typeName="T", coarseType="O", inNursery=1),
        "extra": UNKNOWN,
    }


def make_counter(version):
    samples = table(time=[1, 2], count=[10, -4], number=1)
    counter = {"name": "malloc", "category": "Memory", "description": "", "mainThreadIndex": 0}
    counter["pid"] = str(PID) if version >= 47 else PID
    if version >= 62:
        counter["display"] = {"graphType": "line-accumulated", "unit": "bytes", "color": "orange"}
        counter["display"] |= {"markerSchemaLocation": None, "sortWeight": 1, "label": "M", "tooltipRows": []}
    if version >= 48:
        return counter | {"samples": samples}
    return counter | {"sampleGroups": [{"id": 0, "samples": samples}]}


def make_sources(version):
    sources = table(filename=[8], **{"id" if version >= 61 else "uuid": None})
    if version >= 61:
        sources |= table(startLine=[1], startColumn=1, sourceMapURL=None)
    if version < 64:
        return {"sources": sources}
    return {
        "sources": sources | {"content": [None]},
        "sourceLocationTable": table(source=[], line=[], column=[]),
    }


def make_capture(version, binary, build_id, address):
    """`address` is one in `binary`, which the capture leaves without a name."""
    field = {"key": "text", "label": "Text", "format": "unique-string"}
    schema = {"name": "Note", "display": ["marker-table"], "fields" if version >= 55 else "data": [field]}
    meta = {"version": 24, "preprocessedProfileVersion": version, "interval": 1, "startTime": 1.7e12}
    meta |= {"processType": 0, "product": "app", "symbolicated": False, "markerSchema": [schema]}
    meta |= {"categories": [{"name": "Other", "color": "grey", "subcategories": ["Other"]}], "own": UNKNOWN}
    library = {"name": binary.name, "debugName": binary.name, "path": str(binary), "debugPath": str(binary)}
    library |= {"codeId": build_id, "breakpadId": "0" * 33, "arch": None}
    threads = [make_thread(version, number) for number in range(len(SAMPLES))]
    shared = make_sources(version) if version >= 58 else {}
    for owner in [shared] if version >= 56 else threads:
        owner["stringArray"] = [*frame_names(address), binary.name, "/src/leaf.c", "Note", UNKNOWN["text"]]
    for owner in [shared] if version >= 60 else threads:
        owner |= make_tables(version, address)
    capture = {"meta": meta, "libs": [library], "threads": threads, "counters": [make_counter(version)]}
    return capture | {"pages": [], "extra": UNKNOWN} | ({"shared": shared} if shared else {})


def frames_of(capture, thread, stack):
    """(name, file, line) of each frame, root first."""
    tables = capture.get("shared", {}) | thread
    stacks, frames, functions = (tables[name] for name in ("stackTable", "frameTable", "funcTable"))
    strings = tables["stringArray"]
    found = []
    while stack is not None:
        frame = stacks["frame"][stack]
        function = frames["func"][frame]
        file = functions["source" if "sources" in tables else "fileName"][function]
        if file is not None:
            file = strings[tables["sources"]["filename"][file] if "sources" in tables else file]
        found.insert(0, (strings[functions["name"][function]], file, frames["line"][frame]))
        if "prefix" in stacks:
            stack = stacks["prefix"][stack]
        else:
            stack = stack - stacks["prefixOffset"][stack] if stacks["prefixOffset"][stack] else None
    return found
