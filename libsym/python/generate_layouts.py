"""Prints layout_tables.c, from the headers of the interpreters that are named, oldest first.

Each version's headers are compiled into a small program that prints the offsets. From 3.13 they are compiled
a second time as a free-threaded build's.
"""

import argparse
import subprocess
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

FIRST_PUBLISHING = 13
FIRST_FREE_THREADED = 13
HEADERS = (
    "frameobject.h",
    "opcode.h",
    "internal/pycore_pystate.h",
    "internal/pycore_runtime.h",
    "internal/pycore_interp.h",
    "internal/pycore_frame.h",
    "internal/pycore_interpframe.h",
    "internal/pycore_dict.h",
    "internal/pycore_object.h",
)
PRELUDE = """
#define Py_BUILD_CORE 1
#include <Python.h>
#include <stddef.h>
#define MASK(type, word, field) \\
    ({ type value; unsigned bits; memset(&value, 0, sizeof value); value.word.field = -1; \\
       memcpy(&bits, &value.word, sizeof bits); bits; })
"""


@dataclass(frozen=True)
class Field:
    name: str  # in struct python_layout
    value: str  # a C expression
    first: int = 0  # minor versions
    last: int = 99
    published: str = ""  # its member of _Py_DebugOffsets
    needs_free_threading: bool = False


def members(structure: str, *rows: Field) -> list[Field]:
    """The rows, whose values name members of the structure, with the offsets of those."""
    return [replace(row, value=f"offsetof({structure}, {row.value})") for row in rows]


FIELDS = [
    *members(
        "_PyRuntimeState",
        Field("runtime_interpreters", "interpreters.head", published="runtime_state.interpreters_head"),
        Field("runtime_gil_holder", "gilstate.tstate_current", last=11),
        Field("runtime_gc", "gc", last=8),
        Field("runtime_gil", "ceval.gil", last=11),
    ),
    *members(
        "PyInterpreterState",
        Field("interpreter_next", "next", published="interpreter_state.next"),
        Field("interpreter_id", "id", published="interpreter_state.id"),
        Field("interpreter_threads", "tstate_head", last=10),
        Field("interpreter_threads", "threads.head", 11, published="interpreter_state.threads_head"),
        Field("interpreter_modules", "modules", last=11),
        Field("interpreter_modules", "imports.modules", 12, published="interpreter_state.imports_modules"),
        Field("interpreter_gc", "gc", 9, published="interpreter_state.gc"),
        Field("interpreter_gil", "ceval.gil", 12, published="interpreter_state.ceval_gil"),
        Field(
            "interpreter_code_generation",
            "_code_object_generation",
            14,
            published="interpreter_state.code_object_generation",
        ),
    ),
    *members(
        "struct _gc_runtime_state",
        Field("gc_collecting", "collecting", published="gc.collecting"),
        Field("gc_frame", "frame", 15, published="gc.frame"),
    ),
    Field("gil_size", "sizeof(struct _gil_runtime_state)"),
    *members(
        "struct _gil_runtime_state",
        Field("gil_enabled", "enabled", needs_free_threading=True),
        Field("gil_locked", "locked", 12),
        Field("gil_holder", "last_holder", 12),
    ),
    *members(
        "PyThreadState",
        Field("thread_next", "next", published="thread_state.next"),
        Field("thread_interpreter", "interp", published="thread_state.interp"),
        Field("thread_serial", "id", last=12),
        Field("thread_pthread", "thread_id", published="thread_state.thread_id"),
        Field("thread_native_id", "native_thread_id", 11, published="thread_state.native_thread_id"),
        Field("thread_status", "_status", 12, published="thread_state.status"),
        Field("thread_frame", "frame", last=10),
        Field("thread_frame", "current_frame", 13, published="thread_state.current_frame"),
        Field("thread_cframe", "cframe", 10, 12),
        Field("thread_root_cframe", "root_cframe", 10, 12),
    ),
    Field("thread_active_mask", "MASK(PyThreadState, _status, active)", 12),
    *members("CFrame", Field("cframe_previous", "previous", 10, 10)),
    *members(
        "_PyCFrame",
        Field("cframe_frame", "current_frame", 11, 12),
        Field("cframe_previous", "previous", 11, 12),
    ),
    *members(
        "PyFrameObject",
        Field("frame_previous", "f_back", last=10),
        Field("frame_code", "f_code", last=10),
        Field("frame_instruction", "f_lasti", last=10),
        Field("frame_locals", "f_localsplus", last=10),
        Field("frame_state", "f_executing", last=9),
        Field("frame_state", "f_state", 10, 10),
    ),
    Field("frame_executing_value", "1", last=9),
    Field("frame_executing_value", "FRAME_EXECUTING", 10, 10),
    *members(
        "_PyInterpreterFrame",
        Field("frame_previous", "previous", 11, published="interpreter_frame.previous"),
        Field("frame_code", "f_code", 11, 12),
        Field("frame_code", "f_executable", 13, published="interpreter_frame.executable"),
        Field("frame_instruction", "prev_instr", 11, 12),
        Field("frame_instruction", "instr_ptr", 13, published="interpreter_frame.instr_ptr"),
        Field("frame_owner", "owner", 11, published="interpreter_frame.owner"),
        Field("frame_locals", "localsplus", 11, published="interpreter_frame.localsplus"),
        Field("frame_is_entry", "is_entry", 11, 11),
        Field("frame_bytecode_index", "tlbc_index", 14, 99, "interpreter_frame.tlbc_index", True),
        Field("frame_stack_pointer", "stackpointer", 14, published="interpreter_frame.stackpointer"),
    ),
    *members(
        "PyCodeObject",
        Field("code_first_line", "co_firstlineno", published="code_object.firstlineno"),
        Field("code_file", "co_filename", published="code_object.filename"),
        Field("code_name", "co_name", published="code_object.name"),
        Field("code_qualified_name", "co_name", last=10),
        Field("code_qualified_name", "co_qualname", 11, published="code_object.qualname"),
        Field("code_lines", "co_lnotab", last=9),
        Field("code_lines", "co_linetable", 10, published="code_object.linetable"),
        Field("code_flags", "co_flags"),
        Field("code_argument_count", "co_argcount", published="code_object.argcount"),
        Field("code_keyword_count", "co_kwonlyargcount"),
        Field("code_local_names", "co_varnames", last=10),
        Field("code_local_names", "co_localsplusnames", 11, published="code_object.localsplusnames"),
        Field("code_local_kinds", "co_localspluskinds", 11, published="code_object.localspluskinds"),
        Field("code_cell_names", "co_cellvars", last=10),
        Field("code_free_names", "co_freevars", last=10),
        Field("code_first_traceable", "_co_firsttraceable", 11),
        Field("code_bytecode", "co_code_adaptive", 11, published="code_object.co_code_adaptive"),
        Field("code_bytecode_copies", "co_tlbc", 14, 99, "code_object.co_tlbc", True),
    ),
    *members("_PyCodeArray", Field("bytecode_copies_items", "entries", 14, needs_free_threading=True)),
    Field("return_opcode", "RETURN_VALUE", 11),
    Field("return_constant_opcode", "RETURN_CONST", 12, 13),
    *members("PyObject", Field("object_type", "ob_type", published="pyobject.ob_type")),
    *members("PyVarObject", Field("object_length", "ob_size", published="bytes_object.ob_size")),
    Field("object_managed_dict", "-3 * (int)sizeof(PyObject *)", 11, 12),
    Field("object_managed_dict", "MANAGED_DICT_OFFSET", 13),
    *members(
        "PyTypeObject",
        Field("type_name", "tp_name", published="type_object.tp_name"),
        Field("type_flags", "tp_flags", published="type_object.tp_flags"),
        Field("type_basic_size", "tp_basicsize"),
        Field("type_dict_offset", "tp_dictoffset"),
    ),
    *members("PyHeapTypeObject", Field("type_shared_keys", "ht_cached_keys")),
    Field("object_first_member", "sizeof(PyObject)"),
    *members("PyBytesObject", Field("bytes_data", "ob_sval", published="bytes_object.ob_sval")),
    *members("PyTupleObject", Field("tuple_items", "ob_item", published="tuple_object.ob_item")),
    *members("PyListObject", Field("list_items", "ob_item", published="list_object.ob_item")),
    *members("PyFloatObject", Field("float_value", "ob_fval", published="float_object.ob_fval")),
    *members(
        "PyLongObject",
        Field("integer_digits", "ob_digit", last=11),
        Field("integer_digits", "long_value.ob_digit", 12, published="long_object.ob_digit"),
    ),
    *members(
        "PyASCIIObject",
        Field("string_length", "length", published="unicode_object.length"),
        Field("string_state", "state", published="unicode_object.state"),
    ),
    Field("string_kind_mask", "MASK(PyASCIIObject, state, kind)"),
    Field("string_compact_mask", "MASK(PyASCIIObject, state, compact)"),
    Field("string_ascii_mask", "MASK(PyASCIIObject, state, ascii)"),
    Field("string_ascii_data", "sizeof(PyASCIIObject)", published="unicode_object.asciiobject_size"),
    Field("string_other_data", "sizeof(PyCompactUnicodeObject)"),
    *members(
        "PyDictObject",
        Field("dict_keys", "ma_keys", published="dict_object.ma_keys"),
        Field("dict_values", "ma_values", published="dict_object.ma_values"),
    ),
    # Before 3.11 no installed header describes a dict's keys: four words, their count, and the index.
    Field("keys_count", "4 * sizeof(Py_ssize_t)", last=10),
    Field("keys_index", "5 * sizeof(Py_ssize_t)", last=10),
    *members(
        "PyDictKeysObject",
        Field("keys_index_log_size", "dk_log2_index_bytes", 11),
        Field("keys_kind", "dk_kind", 11),
        Field("keys_count", "dk_nentries", 11),
        Field("keys_index", "dk_indices", 11),
    ),
    *members("PyDictValues", Field("values_items", "values", 11)),
    *members(
        "PySetObject",
        Field("set_length", "used"),
        Field("set_mask", "mask", last=13),
        Field("set_table", "table", last=13),
        Field("set_mask", "mask", 14, published="set_object.mask"),
        Field("set_table", "table", 14, published="set_object.table"),
    ),
    *members(
        "PyGenObject",
        Field("generator_frame", "gi_iframe", 14, published="gen_object.gi_iframe"),
        Field("generator_state", "gi_frame_state", 14, published="gen_object.gi_frame_state"),
    ),
    Field("generator_delegating_value", "FRAME_SUSPENDED_YIELD_FROM", 14),
]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def evaluate(expressions: list[str], include: Path, is_free_threaded: bool) -> list[str]:
    includes = "".join(f'#include "{name}"\n' for name in HEADERS if (include / name).exists())
    prints = "".join(f'printf("%d\\n", (int)({expression}));\n' for expression in expressions)
    flags = ["-w", f"-I{include}", f"-I{include}/internal", *["-DPy_GIL_DISABLED=1"] * is_free_threaded]
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "probe.c")
        source.write_text(f"{PRELUDE}{includes}int main(void) {{\n{prints}}}\n")
        output_of("cc", *flags, source, "-o", source.with_suffix(""))
        return output_of(source.with_suffix("")).split()


Layout = dict[str, str]  # a field's name, and its value


def describe_build(minor: int, include: Path, is_free_threaded: bool) -> tuple[Layout, Layout]:
    """The build's fields, and where it publishes each."""
    fields = [
        field
        for field in FIELDS
        if field.first <= minor <= field.last and (is_free_threaded or not field.needs_free_threading)
    ]
    published = [field for field in fields if field.published and minor >= FIRST_PUBLISHING]
    places = [f"offsetof(_Py_DebugOffsets, {field.published})" for field in published]
    values = iter(evaluate([field.value for field in fields] + places, include, is_free_threaded))
    return {field.name: next(values) for field in fields}, {field.name: next(values) for field in published}


def print_table(table: str, layouts: list[Layout], builds: list[str]) -> None:
    print(f"\nconst struct layout_row {table}[LAYOUT_FIELD_COUNT] = {{")
    print(f"    {'/*':41}{' '.join(f'{build:>5}' for build in builds)} */")
    for name in dict.fromkeys(field.name for field in FIELDS):
        cells = ",".join(f"{layout.get(name, '0'):>5}" for layout in layouts)
        if any(name in layout for layout in layouts):
            print(f"    {f'[FIELD({name})]':37}= {{{{{cells}}}}},")
    print("};")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("interpreters", nargs="+", help="builds with a GIL")
    question = "import sys, sysconfig; print(sys.version_info[1], sysconfig.get_path('include'))"
    builds = []
    for interpreter in parser.parse_args().interpreters:
        minor, include = output_of(interpreter, "-c", question).strip().split(" ", 1)
        kinds = (False, True) if int(minor) >= FIRST_FREE_THREADED else (False,)
        builds += [(int(minor), Path(include), is_free_threaded) for is_free_threaded in kinds]
    layouts = [describe_build(*build) for build in builds]
    names = [f"3.{minor}{'t' * is_free_threaded}" for minor, _, is_free_threaded in builds]
    print("/* Written by generate_layouts.py; `make python-layouts` writes it again. */")
    print('#include "libsym/python/layout.h"\n')
    print("#define FIELD(name) (offsetof(struct python_layout, name) / sizeof(int32_t))\n")
    print("/* clang-format off */\nconst char *const layout_builds[MOST_PYTHON_BUILDS + 1] = {")
    print("    " + ", ".join(f'"{name}"' for name in names) + "};")
    print_table("layout_values", [values for values, _ in layouts], names)
    print_table("layout_places", [places for _, places in layouts], names)


if __name__ == "__main__":
    main()
