/* A binary is used only if it has the id that is asked for, and a source file only if the profile names it
 * and it lies below a folder of sources. */
#include "cmd/open/viewer.h"

#include <inttypes.h>
#include <sys/param.h>

#include "formats/base/json.h"
#include "formats/base/limits.h"
#include "formats/disassembly/disassembler.h"
#include "libsym/model/sources.h"
#include "libsym/native/finder.h"

static bool list_names(struct viewer *viewer, struct capture *capture)
{
    bool ok = true;
    for (uint32_t i = 0; ok && i < capture->libraries.count; i++) {
        struct bytes path = json_to_text(json_find(capture->libraries.items[i], "path"), &capture->arena);
        ok =
            vector_push(&viewer->libraries, string_text(&viewer->texts, string_intern(&viewer->texts, path)));
    }
    for (uint32_t i = 0; i < capture->tables.count; i++) {
        const struct capture_tables *tables = &capture->tables.items[i];
        for (uint32_t row = 0; ok && row < tables->functions.count; row++) {
            struct bytes file = capture_string(capture, tables, tables->functions.items[row].file);
            ok =
                file.size == 0 || index_map_put(&viewer->is_named, string_intern(&viewer->texts, file), 0, 0);
        }
    }
    return ok && !viewer->texts.out_of_memory;
}

int viewer_open(struct viewer *viewer, const char *profile_path, const struct options *options,
                struct error *err)
{
    *viewer = (struct viewer){options, .finder = {.options = &options->native, .report = &viewer->report}};
    viewer->catalog = (struct catalog){&viewer->finder, &viewer->libraries, options->jobs, true};
    input_list inputs = {0};
    struct capture capture = {0};
    int status =
        inputs_add(&inputs, profile_path, err) ? -1 : capture_read(&capture, inputs.items[0].file.bytes, err);
    if (status == 0 && !list_names(viewer, &capture))
        status = error_memory(err);
    capture_free(&capture);
    inputs_free(&inputs);
    return status;
}

int viewer_answer_symbols(struct viewer *viewer, struct bytes request, struct sink *out, struct error *err)
{
    return request_answer("the request", request, &viewer->catalog, &(struct answer_style){0}, out, err);
}

static int write_source(struct viewer *viewer, const char *name, struct sink *out, struct error *err)
{
    if (index_map_get(&viewer->is_named, string_intern_text(&viewer->texts, name), 0) == NO_INDEX)
        return error_set(err, "the profile names no such file");
    if (viewer->options->sources.folders.count == 0)
        return error_set(err, "no source is served unless its folder is given with --sources DIR");
    struct arena arena = {0};
    struct source_file file;
    int status =
        sources_read(&viewer->options->sources, name, &arena, &file, err) ? error_in_file(err, name) : 0;
    if (status == 0) {
        sink_text(out, "{\"file\":");
        json_write_string(out, bytes_of_string(name));
        sink_text(out, ",\"source\":");
        json_write_string(out, file.text);
        sink_character(out, '}');
    }
    arena_free(&arena);
    return status;
}

int viewer_answer_source(struct viewer *viewer, struct bytes request, struct sink *out, struct error *err)
{
    cJSON *root = NULL;
    int status =
        request_parse(request, &root, err) ? -1 : write_source(viewer, json_text(root, "file"), out, err);
    cJSON_Delete(root);
    return status;
}

/* An instruction may run on past `size`. What cannot be decoded is shown as bytes. */
static int write_instructions(struct bytes code, uint64_t start, uint64_t size,
                              enum architecture architecture, struct sink *out, struct error *err)
{
    static const char *const names[] = {
        [ARCHITECTURE_X86_64] = "x86_64", [ARCHITECTURE_AARCH64] = "aarch64", [ARCHITECTURE_I386] = "i686"};
    struct disassembler disassembler;
    if (disassembler_open(&disassembler, architecture, err))
        return -1;
    bool is_arm = architecture == ARCHITECTURE_AARCH64;
    sink_format(out,
                "{\"startAddress\":\"0x%" PRIx64 "\",\"arch\":\"%s\",\"syntax\":[\"%s\"],\"instructions\":[",
                start, names[architecture], is_arm ? "ARM" : "Intel");
    size_t offset = 0;
    while (offset < MIN(size, code.size)) {
        const cs_insn *instruction =
            disassembler_decode(&disassembler, bytes_from(code, offset), start + offset);
        char text[sizeof instruction->mnemonic + sizeof instruction->op_str];
        if (instruction)
            snprintf(text, sizeof text, "%s%s%s", instruction->mnemonic, *instruction->op_str ? " " : "",
                     instruction->op_str);
        else
            snprintf(text, sizeof text, ".byte 0x%02x # not decoded", code.data[offset]);
        sink_format(out, "%s[%zu,", offset ? "," : "", offset);
        json_write_string(out, bytes_of_string(text));
        sink_character(out, ']');
        offset += instruction ? instruction->size : (is_arm ? sizeof(uint32_t) : 1);
    }
    sink_format(out, "],\"size\":\"0x%zx\"}", offset);
    disassembler_close(&disassembler);
    return 0;
}

static bool read_hex_field(const cJSON *object, const char *key, uint64_t *value)
{
    struct cursor in = cursor_over(bytes_of_string(json_text(object, key)), false);
    return text_read_hex(&in, value) && !cursor_left(&in);
}

static int disassemble(struct binary *binary, const cJSON *request, struct sink *out, struct error *err)
{
    uint64_t start;
    uint64_t size;
    if (!read_hex_field(request, "startAddress", &start) || !read_hex_field(request, "size", &size))
        return error_set(err, "the request needs startAddress and size, as hex strings");
    const symbol_table *symbols =
        cJSON_IsTrue(json_item(request, "continueUntilFunctionEnd")) ? binary_symbols(binary) : NULL;
    const struct symbol *function = symbols ? symbol_table_find(symbols, start) : NULL;
    if (function)
        size = MAX(size, function->address + function->size - start);
    enum architecture architecture = ARCHITECTURE_OTHER;
    struct bytes code = binary_code_at(binary, start, &architecture);
    if (code.size == 0)
        return error_set(err, "the file that was found holds no code at 0x%" PRIx64, start);
    return write_instructions(code, start, MIN(size, LARGEST_DISASSEMBLY), architecture, out, err);
}

int viewer_answer_assembly(struct viewer *viewer, struct bytes request, struct sink *out, struct error *err)
{
    cJSON *root = NULL;
    sym_module *module = NULL;
    int status = request_parse(request, &root, err);
    const char *name = json_text(root, "debugName");
    if (status == 0)
        status = catalog_open(&viewer->catalog, name, json_text(root, "debugId"), &module, err);
    if (status == 0)
        status = module ? disassemble(&module->binary, root, out, err)
                        : error_set(err, "%s: no file on this machine has its build id", name);
    sym_module_close(module);
    cJSON_Delete(root);
    return status;
}

void viewer_close(struct viewer *viewer)
{
    finder_free(&viewer->finder);
    report_free(&viewer->report);
    string_table_free(&viewer->texts);
    vector_free(&viewer->libraries);
    index_map_free(&viewer->is_named);
}
