/* Spells frames and threads as stackcollapse-perf.pl does. */
#include "formats/collapsed/collapsed.h"

#include <inttypes.h>
#include <stdio.h>

#include "formats/base/text.h"

static void replace_all(char *text, char old, char replacement)
{
    for (char *found = strchr(text, old); found; found = strchr(found + 1, old))
        *found = replacement;
}

static char *as_label(const char *text, struct arena *arena)
{
    char *label = text ? text_printable(arena, bytes_of_string(text)) : NULL;
    if (label)
        replace_all(label, ';', ':');
    return label;
}

static const char *unnamed_text(const struct profile *profile, const struct collapsed_style *style,
                                const struct profile_frame *frame, struct arena *arena)
{
    uint32_t module = profile->functions.items[frame->function].module;
    const char *name =
        module == NO_INDEX ? "unknown" : profile_text(profile, profile->modules.items[module].name);
    if (style->with_addresses)
        return arena_format(arena, "[%s <%" PRIx64 ">]", name, frame->address);
    return arena_format(arena, "[%s]", name);
}

static const char *mark_of(const struct collapsed_style *style, enum category category)
{
    if (category == CATEGORY_KERNEL)
        return style->marks_kernel ? "_[k]" : "";
    bool is_jit = category == CATEGORY_PYTHON || category == CATEGORY_JAVASCRIPT || category == CATEGORY_JIT;
    return is_jit && style->marks_jit ? "_[j]" : "";
}

const char *collapsed_add_line(const struct profile *profile, const struct profile_frame *frame,
                               const char *label, struct arena *arena)
{
    const char *file = text_base_name(profile_text(profile, profile_frame_file(profile, frame)));
    return frame->line ? as_label(arena_format(arena, "%s (%s:%u)", label, file, frame->line), arena) : label;
}

const char *collapsed_frame_label(const struct profile *profile, const struct collapsed_style *style,
                                  const struct profile_frame *frame, struct arena *arena)
{
    const struct profile_function *function = &profile->functions.items[frame->function];
    struct bytes name = profile_spelling(profile, function);
    const char *text = function->is_unnamed && !function->spelling
                           ? unnamed_text(profile, style, frame, arena)
                           : text_printable(arena, name);
    if (text && style->with_lines)
        text = collapsed_add_line(profile, frame, text, arena);
    if (!text)
        return NULL;
    const char *mark = mark_of(style, function->category);
    return as_label(arena_format(arena, "%s%s", text, text_ends_with(text, mark) ? "" : mark), arena);
}

const char *collapsed_thread_label(const struct profile *profile, const struct collapsed_style *style,
                                   const struct profile_sample *sample, struct arena *arena)
{
    const struct profile_thread *thread = &profile->threads.items[sample->thread];
    const struct profile_process *process = &profile->processes.items[thread->process];
    char pid[sizeof "-2147483648"] = "?";
    if (!process->lacks_pid)
        snprintf(pid, sizeof pid, "%d", process->pid);
    const char *text = profile_text(profile, sample->thread_name);
    if (style->with_tid)
        text = arena_format(arena, "%s-%s/%d", text, pid, thread->tid);
    else if (style->with_pid)
        text = arena_format(arena, "%s-%s", text, pid);
    char *label = as_label(text, arena);
    if (label)
        replace_all(label, ' ', '_');
    return label;
}
