/* Finds each frame's file and address, and checks the one against the other. */
#include "cmd/sym/log_stack.h"

#include <limits.h>

#include "libsym/native/return_address.h"

enum {
    MOST_STACK_FRAMES = 1024,
    MOST_PATH_STARTS = 8,
    FRAMES_THAT_VOUCH = 3, /* fewer may fit another build by chance */
    SMALLEST_PAGE = 4096,
};

bool log_stack_takes(const struct log_stack *stack, const struct backtrace_frame *frame)
{
    return stack->frames.count && stack->frames.count < MOST_STACK_FRAMES &&
           stack->frames.items[0].read.style == frame->style &&
           (frame->style == BACKTRACE_GLIBC || frame->number > 0);
}

static bool is_file(struct bytes path)
{
    char text[PATH_MAX];
    struct stat status;
    if (path.size >= sizeof text)
        return false;
    *(char *)mempcpy(text, path.data, path.size) = '\0';
    return stat(text, &status) == 0 && S_ISREG(status.st_mode);
}

/* A path may hold blanks and other bytes that also end a prefix. The longest that exists is meant. */
static struct bytes whole_path(const struct log_frame *frame)
{
    struct bytes path = frame->read.module;
    if (frame->read.style != BACKTRACE_GLIBC)
        return path;
    struct bytes wider = path;
    for (int i = 0; i < MOST_PATH_STARTS && backtrace_widen_path(frame->line.text, &wider); i++)
        path = is_file(wider) ? wider : path;
    return path;
}

/* A file is moved by whole pages, unless it is not position-independent. */
static bool may_be_loaded_at(const struct binary *binary, uint64_t own, uint64_t loaded)
{
    return binary->elf.type == ET_EXEC ? own == loaded : (loaded - own) % SMALLEST_PAGE == 0;
}

/* The address in the process tells apart the versions of a symbol, and most other builds. */
static bool add_symbol_address(const struct log_frame *frame, uint64_t *address)
{
    struct name_index *names = &frame->entry->names;
    bool is_found = false;
    for (const struct named_address *symbol = NULL;
         (symbol = name_index_next(names, frame->read.symbol, symbol));) {
        uint64_t own = symbol->address + frame->read.offset;
        if (!may_be_loaded_at(names->binary, own, frame->read.address))
            continue;
        if (is_found && own != *address)
            return false;
        is_found = true;
        *address = own;
    }
    return is_found;
}

/* The sanitizers have stepped back into the call already. */
static bool find_return_address(const struct log_frame *frame, uint64_t *address)
{
    const struct binary *binary = &frame->entry->module->binary;
    *address = frame->read.offset;
    if (frame->read.style != BACKTRACE_GLIBC)
        *address += binary->elf.architecture == ARCHITECTURE_AARCH64 ? 4 : 1;
    else if (frame->read.symbol.size)
        return add_symbol_address(frame, address);
    return !frame->read.is_absolute || binary->elf.type == ET_EXEC || !binary->elf.handle;
}

/* A stack may start at the fault. A frame that cannot be checked may be the return from a signal handler, and
 * many handlers write the fault's address over that frame, so that it comes twice. */
static bool may_be_interrupted(const struct log_stack *stack, uint32_t index)
{
    const struct log_frame *frames = stack->frames.items;
    if (index == 0)
        return frames[0].read.style == BACKTRACE_GLIBC ? stack->frames.count > 1 : frames[0].read.number == 0;
    const struct log_frame *callee = &frames[index - 1];
    bool is_callee_unknown =
        callee->entry != frames[index].entry && callee->fit != FIT_CALL && callee->fit != FIT_INTERRUPTED;
    bool comes_twice = index <= 2 && stack->frames.count > 2 && frames[1].read.address &&
                       frames[1].read.address == frames[2].read.address;
    return callee->fit == FIT_SIGNAL || is_callee_unknown || comes_twice;
}

static enum frame_fit place_frame(struct log_stack *stack, uint32_t index)
{
    struct log_frame *frame = &stack->frames.items[index];
    uint64_t address;
    if (!frame->entry->module)
        return FIT_NO_FILE;
    if (!find_return_address(frame, &address))
        return FIT_WRONG;
    bool is_glibc = frame->read.style == BACKTRACE_GLIBC;
    frame->address = is_glibc ? address - 1 : frame->read.offset;
    if (!is_glibc && frame->read.number == 0)
        return FIT_INTERRUPTED;
    enum return_kind kind = return_address_kind(&frame->entry->module->binary, address, &stack->arena);
    bool follows_signal = index > 0 && frame[-1].fit == FIT_SIGNAL;
    /* A sanitizer that follows frame pointers leaves out the interrupted frame. */
    if (kind == RETURN_FROM_SIGNAL || (follows_signal && (is_glibc || kind == RETURN_NOT_AFTER_CALL))) {
        frame->address = address;
        return kind == RETURN_FROM_SIGNAL ? FIT_SIGNAL : FIT_INTERRUPTED;
    }
    if (kind != RETURN_NOT_AFTER_CALL || frame->read.build_id.size)
        return kind == RETURN_AFTER_CALL ? FIT_CALL : FIT_UNCHECKED;
    frame->address = address;
    if (may_be_interrupted(stack, index))
        return FIT_INTERRUPTED;
    bool is_last = index + 1 == stack->frames.count;
    return !is_glibc && is_last && index > 0 && frame[-1].fit == FIT_CALL ? FIT_STRAY : FIT_WRONG;
}

/* A stack that tells nothing of a module leaves what the last one told. */
static void count_fit(const struct log_stack *stack, const struct log_frame *frame)
{
    struct shelved_module *entry = frame->entry;
    if (frame->fit != FIT_CALL && frame->fit != FIT_WRONG)
        return;
    if (entry->judged_stack != stack->number)
        entry->fitting_frames = entry->misfitting_frames = 0;
    entry->judged_stack = stack->number;
    entry->fitting_frames += frame->fit == FIT_CALL;
    entry->misfitting_frames += frame->fit == FIT_WRONG;
}

static void judge_module(struct shelved_module *entry)
{
    if (entry->misfitting_frames && entry->misfitting_frames >= entry->fitting_frames)
        entry->seems_other_build = true;
    else if (!entry->misfitting_frames && entry->fitting_frames >= FRAMES_THAT_VOUCH)
        entry->seems_other_build = false;
}

/* One wrong frame among many may be the unwinder's mistake, and costs only those that nothing vouches for. */
static bool is_discredited(const struct log_frame *frame)
{
    const struct shelved_module *entry = frame->entry;
    return entry->seems_other_build || (entry->misfitting_frames && frame->fit != FIT_CALL);
}

static void warn_of_frame(struct shelf *shelf, const struct log_frame *frame)
{
    struct shelved_module *entry = frame->entry;
    if (frame->fit == FIT_NO_FILE && !frame->read.has_function)
        shelf_warn(shelf, entry, entry->problem, "%s. Supply the file that ran, with -e or --symbol-dir",
                   entry->problem_text);
    if (frame->fit == FIT_STRAY)
        shelf_warn(
            shelf, entry, WARNING_NO_FRAME_POINTERS,
            "%s: a stack ends in an address that follows no call, as when the code has no frame pointers",
            entry->module->path);
    if (frame->fit == FIT_WRONG)
        shelf_warn(shelf, entry, WARNING_BINARY_CHANGED,
                   "%s: has no call where the log has a return address, so it may be another build. Name the "
                   "file that ran with -e",
                   entry->module->path);
}

void log_stack_judge(struct log_stack *stack)
{
    for (uint32_t i = 0; i < stack->frames.count; i++) {
        stack->frames.items[i].fit = place_frame(stack, i);
        count_fit(stack, &stack->frames.items[i]);
        stack->arena.out_of_memory |= stack->frames.items[i].entry->names.out_of_memory;
    }
    for (uint32_t i = 0; i < stack->frames.count; i++) {
        struct log_frame *frame = &stack->frames.items[i];
        judge_module(frame->entry);
        if (is_discredited(frame))
            frame->fit = FIT_WRONG;
        warn_of_frame(stack->shelf, frame);
    }
}

bool log_stack_add(struct log_stack *stack, const struct input_line *line, bool *is_frame)
{
    size_t length = line->text.size;
    const char *copy = arena_copy(&stack->arena, bytes_of(line->text.data, length + line->ending.size));
    if (!copy)
        return false;
    struct log_frame frame = {
        .line = {.text = bytes_of(copy, length), .ending = bytes_of(copy + length, line->ending.size)}};
    backtrace_find_frame(frame.line.text, &frame.read);
    frame.entry = shelf_find(stack->shelf, &(struct module_clue){whole_path(&frame), frame.read.architecture,
                                                                 frame.read.build_id});
    if (!frame.entry)
        return false;
    *is_frame = frame.entry->module || !frame.read.is_doubtful;
    return !*is_frame || vector_push(&stack->frames, frame);
}

void log_stack_clear(struct log_stack *stack)
{
    stack->number++;
    vector_free(&stack->frames);
    arena_free(&stack->arena);
}
