/* Where one build of CPython keeps the fields that are read. */
#pragma once

#include "formats/base/cursor.h"
#include "formats/base/error.h"

#define DEBUG_OFFSETS_COOKIE "xdebugpy"

enum {
    DEBUG_OFFSETS_ROOM = 1024,
    DEBUG_OFFSETS_VERSION = 8, /* these two are in the same place in every version */
    DEBUG_OFFSETS_FREE_THREADED = 16,
    REFERENCE_TAG_BITS = 3, /* of a pointer that a frame holds */
};

/* Offsets in bytes, unless the name says otherwise. A field that the build lacks is 0.
 * generate_layouts.py says what each one is in CPython. */
struct python_layout {
    int32_t runtime_interpreters;
    int32_t runtime_gil_holder;
    int32_t runtime_gc;
    int32_t runtime_gil;

    int32_t interpreter_next;
    int32_t interpreter_id;
    int32_t interpreter_threads;
    int32_t interpreter_modules;
    int32_t interpreter_gc;
    int32_t interpreter_gil;
    int32_t interpreter_code_generation;
    int32_t gc_collecting;
    int32_t gc_frame;
    int32_t gil_size;
    int32_t gil_enabled;
    int32_t gil_locked;
    int32_t gil_holder;

    int32_t thread_next;
    int32_t thread_interpreter;
    int32_t thread_serial;
    int32_t thread_pthread;
    int32_t thread_native_id;
    int32_t thread_status;
    int32_t thread_active_mask;
    int32_t thread_frame;
    int32_t thread_cframe;
    int32_t thread_root_cframe;
    int32_t cframe_frame;
    int32_t cframe_previous;

    int32_t frame_previous;
    int32_t frame_code;
    int32_t frame_instruction;
    int32_t frame_state;
    int32_t frame_executing_value;
    int32_t frame_owner;
    int32_t frame_is_entry;
    int32_t frame_bytecode_index;
    int32_t frame_stack_pointer;
    int32_t frame_locals;

    int32_t code_first_line;
    int32_t code_file;
    int32_t code_name;
    int32_t code_qualified_name;
    int32_t code_lines;
    int32_t code_flags;
    int32_t code_argument_count;
    int32_t code_keyword_count;
    int32_t code_local_names;
    int32_t code_local_kinds;
    int32_t code_cell_names;
    int32_t code_free_names;
    int32_t code_first_traceable;
    int32_t code_bytecode;
    int32_t code_bytecode_copies;
    int32_t bytecode_copies_items;
    int32_t return_opcode;
    int32_t return_constant_opcode;

    int32_t object_type;
    int32_t object_length;
    int32_t object_managed_dict;
    int32_t type_name;
    int32_t type_flags;
    int32_t type_basic_size;
    int32_t type_dict_offset;
    int32_t type_shared_keys;
    int32_t object_first_member;
    int32_t bytes_data;
    int32_t tuple_items;
    int32_t list_items;
    int32_t float_value;
    int32_t integer_digits;
    int32_t string_length;
    int32_t string_state;
    int32_t string_kind_mask;
    int32_t string_compact_mask;
    int32_t string_ascii_mask;
    int32_t string_ascii_data;
    int32_t string_other_data;
    int32_t dict_keys;
    int32_t dict_values;
    int32_t keys_index_log_size;
    int32_t keys_kind;
    int32_t keys_count;
    int32_t keys_index;
    int32_t values_items;
    int32_t set_length;
    int32_t set_mask;
    int32_t set_table;
    int32_t generator_frame;
    int32_t generator_state;
    int32_t generator_delegating_value;
};

enum {
    LAYOUT_FIELD_COUNT = sizeof(struct python_layout) / sizeof(int32_t),
    MOST_PYTHON_BUILDS = 24,
};

/* The tables have a row for each field of a layout, and a column for each of `layout_builds`. */
struct layout_row {
    int32_t of_build[MOST_PYTHON_BUILDS];
};

extern const char *const layout_builds[];       /* as in "3.13" and "3.13t", oldest first; NULL ends them */
extern const struct layout_row layout_values[]; /* as the headers have them, on x86-64 */
extern const struct layout_row layout_places[]; /* where _Py_DebugOffsets has each field, or 0 */

/* `version` is as PY_VERSION_HEX, and `debug_offsets` is the start of _PyRuntime. The error continues a
 * sentence that names the version. */
int layout_choose(struct python_layout *layout, uint32_t version, bool is_free_threaded,
                  struct bytes debug_offsets, struct error *err);

/* Of a frame's `frame_instruction`. */
static inline size_t instruction_size(const struct python_layout *layout)
{
    return layout->code_bytecode ? sizeof(uint64_t) : sizeof(uint32_t);
}

static inline unsigned minor_version_of(uint32_t version)
{
    return version >> 16 & 0xff;
}
