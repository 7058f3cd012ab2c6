/* Makes the profile's frames from lines. No binary is opened: the text has no build ids to check one by. */
#include <limits.h>
#include <stdio.h>
#include <sys/param.h>

#include "formats/base/text.h"
#include "libsym/input/text/script.h"
#include "libsym/resolve/frames.h"
#include "libsym/resolve/jit_names.h"

#define KERNEL_START UINT64_C(0xffff000000000000)

static bool holds(struct bytes text, const char *part)
{
    return memmem(text.data, text.size, part, strlen(part)) != NULL;
}

void script_classify_line(struct script_line *line)
{
    struct bytes module = line->frame.module;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s", (int)MIN(module.size, sizeof path), (const char *)module.data);
    line->owner = MAX(jit_pid_from_path(path, JIT_MAP), jit_pid_from_path(path, JIT_DUMP));
    bool is_anonymous = !module.size || bytes_start_with(module, "//anon") ||
                        bytes_start_with(module, "[JIT]") || bytes_start_with(module, MEMFD_PREFIX) ||
                        bytes_start_with(module, "/dev/zero");
    line->is_jit = line->owner ||
                   (is_anonymous && !line->frame.symbol.size && line->frame.address < KERNEL_START) ||
                   (module.size && is_anonymous) || (line->frame.symbol.size && holds(module, "/jitted-"));
}

static bool is_in_kernel(const struct perfscript_frame *frame)
{
    return frame->address >= KERNEL_START || bytes_start_with(frame->module, "[kernel") ||
           holds(frame->module, "vmlinux") || bytes_end_with(frame->module, ".ko");
}

static bool find_module(struct script *script, struct bytes path, uint32_t *row)
{
    struct profile *profile = script->conversion->profile;
    struct profile_module module = {.path = string_intern(&profile->strings, path), .has_file_offsets = true};
    module.name = profile_string(profile, text_base_name(profile_text(profile, module.path)));
    *row = path.size ? index_map_intern(&script->module_by_path, module.path, 0, &profile->modules, module)
                     : NO_INDEX;
    return !path.size || *row != NO_INDEX;
}

/* Python's and JavaScript's names are known by their shapes, even where the text has no modules. */
static bool describe_jit_code(struct profile *profile, const struct script_line *line,
                              struct profile_function *function, struct profile_frame *frame)
{
    struct profile_function described;
    struct profile_frame tiered = *frame;
    jit_names_describe(&profile->strings, NULL, &(struct jit_code){.name = line->frame.symbol}, &described,
                       &tiered);
    if (!line->is_jit && (line->frame.module.size || described.category == CATEGORY_JIT))
        return false;
    *function = described;
    *frame = tiered;
    return true;
}

static uint32_t add_frame(struct script *script, const struct script_line *line,
                          const struct profile_frame *outer)
{
    struct profile *profile = script->conversion->profile;
    const struct perfscript_frame *text = &line->frame;
    struct profile_frame frame = {.address = NO_ADDRESS, .symbol = NO_INDEX};
    struct profile_function function = {.category = is_in_kernel(text) ? CATEGORY_KERNEL : CATEGORY_NATIVE};
    if (text->symbol.size && !text->is_inlined && describe_jit_code(profile, line, &function, &frame))
        return profile_intern_call(profile, &function, frame);
    if (!find_module(script, text->module, &function.module))
        return NO_INDEX;
    if (outer) {
        function.module = profile->functions.items[outer->function].module;
        function.category = profile->functions.items[outer->function].category;
        frame.inline_depth = outer->inline_depth + 1;
    }
    if (text->symbol.size) {
        resolve_spell_function(&profile->strings, text->symbol, &function);
        frame.function = profile_intern_function(profile, &function);
    } else {
        frame.address = text->address;
        if (line->is_jit)
            function.category = text->module.size ? CATEGORY_JIT : CATEGORY_OTHER;
        frame.function = resolve_unnamed_function(profile, function.module, text->address, function.category);
    }
    return frame.function == NO_INDEX ? NO_INDEX : profile_intern_frame(profile, &frame);
}

uint32_t script_locate_line(struct script *script, uint32_t line, uint32_t outer)
{
    struct raw_stacks *raw = &script->conversion->session.raw;
    uint32_t location = index_map_get(&script->location_of_line, line, outer);
    if (location != NO_INDEX)
        return location;
    bool has_outer = outer != NO_INDEX && raw->locations.items[outer].kind == LOCATION_NAMED;
    struct profile_frame outer_frame =
        has_outer ? script->conversion->profile->frames.items[raw->locations.items[outer].address]
                  : (struct profile_frame){0};
    uint32_t frame = add_frame(script, &script->lines.items[line], has_outer ? &outer_frame : NULL);
    location = frame == NO_INDEX ? NO_INDEX : raw_stacks_location(raw, LOCATION_NAMED, 0, frame, NULL);
    return location != NO_INDEX && index_map_put(&script->location_of_line, line, outer, location) ? location
                                                                                                   : NO_INDEX;
}
