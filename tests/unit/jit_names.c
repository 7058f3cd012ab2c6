/* Each runtime's names and debug records, spelled as the runtime does. */
#include "libsym/jit/lines.h"
#include "libsym/jit/names.h"
#include "tests/support/test.h"
#include "tests/support/text.h"

static const struct {
    const char *module;
    const char *name;
    const char *meaning; /* category, kind|shown|spelling|file:line:column|tier */
} names[] = {
    {"", "py::A.f:/a:b.py", "Python script|A.f|py::A.f:/a:b.py|/a:b.py:0:0|"},
    {"", "JS:*'f /a.js:3:14", "JavaScript script|f|JS:f /a.js:3:14|/a.js:3:14|TurboFan"},
    {"", "JS:+'f node:fs:3:1", "JavaScript script|f|JS:f node:fs:3:1|node:fs:3:1|Maglev"},
    {"", "JS:^ /a /b.js:1:1", "JavaScript script|(anonymous)|JS: /a /b.js:1:1|/a /b.js:1:1|Baseline"},
    {"", "JS:~a b c /d e:2.js:1:2",
     "JavaScript script|a b c|JS:a b c /d e:2.js:1:2|/d e:2.js:1:2|Interpreter"},
    {"", "JS:~get x a b.js:1:2", "JavaScript script|get x|JS:get x a b.js:1:2|a b.js:1:2|Interpreter"},
    {"", "JS:~get a.js:1:2", "JavaScript script|get|JS:get a.js:1:2|a.js:1:2|Interpreter"},
    {"", "JS:~f /a /b.js:1:2", "JavaScript script|f|JS:f /a /b.js:1:2|/a /b.js:1:2|Interpreter"},
    {"", "JS:~f :1:2", "JavaScript script|f|JS:f :1:2|:1:2|Interpreter"},
    {"", "LazyCompile:*f /a.js:3", "JavaScript script|f|LazyCompile:f /a.js:3|/a.js:3:0|TurboFan"},
    {"", "Function:^f /a.js:3", "JavaScript script|f|LazyCompile:f /a.js:3|/a.js:3:0|Baseline"},
    {"", "InterpretedFunction:f /a.js:3", "JavaScript script|f|LazyCompile:f /a.js:3|/a.js:3:0|Interpreter"},
    {"", "Eval:~ :1:1", "JavaScript script|(anonymous)|Eval: :1:1|:1:1|Interpreter"},
    {"", "RegExp:a(b)", "JIT stub|RegExp:a(b)||:0:0|"},
    {"", "Builtin:JSEntry", "JIT stub()|Builtin:JSEntry||:0:0|"},
    {"", "Function::call(int)", "JIT stub()|Function::call(int)||:0:0|"},
    {"", "void a.B.c(int, a.B)", "JIT script()|a.B.c(int, a.B)|void a.B.c(int, a.B)|:0:0|"},
    {"libjvm.so", "StubRoutines (1)", "JIT stub|StubRoutines (1)||:0:0|"},
    {"", "int32[] [A] B`1[C]::D(int32[])[QuickJitted]",
     "JIT script()|B`1[C]::D(int32[])|int32[] [A] B`1[C]::D(int32[])|:0:0|Tier 0"},
    {"", "void [A] B::C()[Novel]", "JIT script()|B::C()|void [A] B::C()|:0:0|"},
    {"", "stub Link<Thunk>", "JIT stub()|stub Link<Thunk>||:0:0|"},
    {"", "TRACE-12$A::f$40", "JIT script|A::f|A::f|:0:0|Tracing JIT"},
    {"", "JIT$A::f", "JIT script|A::f|A::f|:0:0|Function JIT"},
    {"", "JIT$$new_array", "JIT stub()|JIT$$new_array||:0:0|"},
    {"", "[JIT] -@@/a@1/b.rb:7", "JIT script|-@|[JIT] -@@/a@1/b.rb:7|/a@1/b.rb:7:0|"},
    {"", "$a:f/2", "JIT script|a:f/2|$a:f/2|:0:0|"},
    {"beam.smp", "a:f/2", "JIT script|a:f/2|a:f/2|:0:0|"},
    {"", "a:f/2", "JIT stub()|a:f/2||:0:0|"},
    {"beam.smp", "$global::process_main", "JIT stub()|$global::process_main||:0:0|"},
    {"", "julia_f_2_130", "JIT script|f_2|julia_f_2_130|:0:0|"},
    {"", "jfptr_f_131", "JIT stub()|jfptr_f_131||:0:0|"},
    {"", "", "JIT stub()|||:0:0|"},
};

TEST_EACH(takes_names_apart, COUNT_OF(names))
{
    struct string_table strings = {0};
    struct jit_code code = {.name = bytes_of_string(names[_i].name)};
    struct profile_function function;
    struct profile_frame frame = {0};
    jit_describe(&strings, jit_runtime_of_module(names[_i].module), &code, &function, &frame);
    const char *meaning = text("%s %s%s|%s|%s|%s:%u:%u|%s", profile_category_name(function.category),
                               function.is_script ? "script" : "stub", function.has_arguments ? "()" : "",
                               string_text(&strings, function.name), string_text(&strings, function.spelling),
                               string_text(&strings, function.file), function.line, function.column,
                               string_text(&strings, frame.tier));
    ck_assert_str_eq(meaning, names[_i].meaning);
    string_table_free(&strings);
}

#define SCRIPT "/srv/application/a.js"
#define V8_NAME "JS:*f " SCRIPT ":1:1"
#define CLOBBERED "x9?????????????n/a.js" /* each question mark is written as a NUL */

enum {
    CODE_ADDRESS = 0x10000,
    CODE_SIZE = 0x100,
    ENTRY_COUNT = 3,
};

static const struct {
    const char *name;
    int offsets[ENTRY_COUNT]; /* of lines 1, 2 and 3 */
    const char *files[ENTRY_COUNT];
    const char *lines; /* at offsets 0, 0x10, 0x50 and 0x90 */
} records[] = {
    {V8_NAME, {0x48, 0x50, 0xd0}, {SCRIPT, SCRIPT, SCRIPT}, "0223"},
    {V8_NAME, {0x48, 0x50, 0xd0}, {CLOBBERED, CLOBBERED, CLOBBERED}, "0223"},
    {V8_NAME, {0x40, 0x50, 0xd0}, {SCRIPT, "node:inlined", SCRIPT}, "1003"},
    {V8_NAME, {0x40, 0x50, 0xd0}, {CLOBBERED, "x???????????????other/script.js", CLOBBERED}, "0000"},
    {V8_NAME, {0x40, 0xd0, 0x50}, {SCRIPT, SCRIPT, SCRIPT}, "0000"},
    {"julia_f_1", {0x40, 0x50, 0xd0}, {"a.jl", "int.jl", "a.jl"}, "1003"},
    {"$a:f/1", {-48, 0x50, 0x90}, {"a.erl", "a.erl", "a.erl"}, "1123"},
    {"biased or not", {0x48, 0x50, 0x90}, {"a", "a", "a"}, "0000"},
};

static size_t write_entry(uint8_t *out, int offset, uint32_t line, const char *file)
{
    struct {
        uint64_t address;
        uint32_t line;
        uint32_t column;
    } fields = {(uint64_t)(CODE_ADDRESS + offset), line, 0};
    memcpy(out, &fields, sizeof fields);
    size_t size = strlen(file) + 1;
    for (size_t i = 0; i < size; i++)
        out[sizeof fields + i] = file[i] == '?' ? 0 : (uint8_t)file[i];
    return sizeof fields + size;
}

TEST_EACH(gives_the_true_line_or_none, COUNT_OF(records))
{
    uint8_t entries[256];
    size_t size = 0;
    for (uint32_t i = 0; i < ENTRY_COUNT; i++)
        size += write_entry(entries + size, records[_i].offsets[i], i + 1, records[_i].files[i]);
    struct jitdump_lines lines = {.address = CODE_ADDRESS,
                                  .count = ENTRY_COUNT,
                                  .entries = cursor_over(bytes_of(entries, size), false)};
    struct jit_code code = {.size = CODE_SIZE, .name = bytes_of_string(records[_i].name), .lines = &lines};
    struct string_table strings = {0};
    struct jit_line_cache cache = {0};
    static const uint64_t offsets[] = {0, 0x10, 0x50, 0x90};
    const char *found = "";
    for (size_t i = 0; i < COUNT_OF(offsets); i++) {
        struct profile_function function;
        struct profile_frame frame = {0};
        jit_describe(&strings, NULL, &code, &function, &frame);
        ck_assert(jit_add_line(&cache, &strings, &code, offsets[i], &function, &frame));
        found = text("%s%u", found, frame.line);
    }
    ck_assert_str_eq(found, records[_i].lines);
    ck_assert_uint_eq(cache.tables.count, 1);
    jit_line_cache_free(&cache);
    string_table_free(&strings);
}
