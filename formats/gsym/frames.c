/* Decodes each entry once, for all the questions that fall in it. */
#include <sys/param.h>

#include "formats/base/limits.h"
#include "formats/base/sort.h"
#include "formats/ehframe/encoding.h"
#include "formats/gsym/layout.h"

/* Files and names are still numbers. */
struct place {
    uint32_t file;
    uint32_t line;
    uint32_t column;
    uint32_t discriminator;
};

struct call {
    struct place place; /* in its caller */
    uint32_t name;
    uint32_t function_file;
    uint32_t function_line;
    uint32_t caller; /* NO_INDEX for the entry's own function */
    uint32_t depth;
};

struct answer {
    struct place place;
    uint32_t call;
};

struct open_call {
    uint32_t call; /* NO_INDEX if no question falls in it */
    uint64_t base; /* of its callees' ranges */
};

struct decoder {
    const struct gsym *gsym;
    struct arena *arena;
    const char **paths; /* beside the files; NULL until one is needed */
    bool is_damaged;
    /* Of the entry in hand. */
    const struct gsym_question *questions;
    size_t count;
    VECTOR(struct answer) answers;
    VECTOR(struct call) calls; /* those that some question falls in */
    struct cursor row_details;
    struct cursor call_details;
};

static const char *path_of(struct decoder *decoder, uint32_t file)
{
    const struct gsym *gsym = decoder->gsym;
    if (file == 0 || file >= gsym->files.size / sizeof(uint64_t))
        return NULL;
    if (decoder->paths[file])
        return decoder->paths[file];
    struct cursor in = cursor_over(bytes_from(gsym->files, file * sizeof(uint64_t)), gsym->swapped);
    const char *folder = gsym_text(gsym, cursor_u32(&in));
    const char *base = gsym_text(gsym, cursor_u32(&in));
    if (!folder || !base)
        return decoder->paths[file] = base ? base : folder;
    return decoder->paths[file] =
               arena_format(decoder->arena, "%.*s/%.*s", LONGEST_NAME, folder, LONGEST_NAME, base);
}

static inline void read_column(struct cursor *details, struct place *place)
{
    uint64_t column = cursor_left(details) ? eh_read_unsigned(details) : 0;
    place->column = (uint32_t)(column >> 1);
    place->discriminator = column & 1 ? (uint32_t)eh_read_unsigned(details) : 0;
}

static void find_lines(struct decoder *decoder, struct cursor in, uint64_t address)
{
    uint64_t least_step = eh_read_signed(&in);
    uint64_t steps = eh_read_signed(&in) - least_step + 1;
    /* A special opcode is below 256, so any larger count divides it alike. */
    uint32_t divisor = steps && steps <= UINT8_MAX ? (uint32_t)steps : UINT8_MAX + 1;
    struct place next = {.file = 1, .line = (uint32_t)eh_read_unsigned(&in)};
    struct place current = {0};
    struct cursor details = decoder->row_details;
    size_t answered = 0;
    for (uint8_t opcode; answered < decoder->count && (opcode = cursor_u8(&in)) != LINES_END;) {
        if (opcode >= LINES_FIRST_SPECIAL) {
            address += (uint32_t)(opcode - LINES_FIRST_SPECIAL) / divisor;
            next.line += (uint32_t)least_step + (uint32_t)(opcode - LINES_FIRST_SPECIAL) % divisor;
        } else if (opcode == LINES_ADVANCE_ADDRESS) {
            address += eh_read_unsigned(&in);
        } else {
            if (opcode == LINES_SET_FILE)
                next.file = (uint32_t)eh_read_unsigned(&in);
            else
                next.line += (uint32_t)eh_read_signed(&in);
            continue;
        }
        while (answered < decoder->count && decoder->questions[answered].address < address)
            decoder->answers.items[answered++].place = current;
        current = next;
        read_column(&details, &current);
    }
    decoder->is_damaged |= cursor_overran(&in);
    while (answered < decoder->count && !cursor_overran(&in))
        decoder->answers.items[answered++].place = current;
}

/* Moves the questions in the range from the caller to the next call. Returns whether there were any. */
static bool claim(struct decoder *decoder, uint64_t start, uint64_t size, uint32_t caller)
{
    const struct gsym_question *questions = decoder->questions;
    bool has_any = false;
    for (size_t i = start ? count_keys_up_to(questions, decoder->count, sizeof *questions, start - 1) : 0;
         i < decoder->count && questions[i].address - start < size; i++) {
        if (decoder->answers.items[i].call == caller) {
            decoder->answers.items[i].call = decoder->calls.count;
            has_any = true;
        }
    }
    return has_any;
}

/* `parent` is NULL for the entry's own function. Returns whether callees follow. */
static bool read_call(struct decoder *decoder, struct cursor *in, uint64_t ranges,
                      const struct open_call *parent, struct open_call *own)
{
    uint64_t base = own->base;
    bool is_asked = false;
    for (uint64_t i = 0; i < ranges && !cursor_overran(in); i++) {
        uint64_t start = base + eh_read_unsigned(in);
        uint64_t size = eh_read_unsigned(in);
        own->base = i ? own->base : start;
        is_asked |= parent && parent->call != NO_INDEX && claim(decoder, start, size, parent->call);
    }
    bool has_callees = cursor_u8(in);
    struct call call = {.name = cursor_u32(in)};
    call.place.file = (uint32_t)eh_read_unsigned(in);
    call.place.line = (uint32_t)eh_read_unsigned(in);
    if (parent && cursor_left(&decoder->call_details)) {
        read_column(&decoder->call_details, &call.place);
        call.function_file = (uint32_t)eh_read_unsigned(&decoder->call_details);
        call.function_line = (uint32_t)eh_read_unsigned(&decoder->call_details);
    }
    own->call = parent ? NO_INDEX : 0;
    if (is_asked) {
        call.caller = parent->call;
        call.depth = decoder->calls.items[parent->call].depth + 1;
        own->call = decoder->calls.count;
        decoder->arena->out_of_memory |= !vector_push(&decoder->calls, call);
    }
    return has_callees;
}

/* False if it is damaged. */
static bool find_calls(struct decoder *decoder, struct cursor in, uint64_t start)
{
    struct open_call open[DEEPEST_GSYM_INLINE + 1];
    size_t depth = 0;
    do {
        uint64_t ranges = eh_read_unsigned(&in);
        if (ranges == 0) {
            depth -= depth > 0;
            continue;
        }
        open[depth].base = depth ? open[depth - 1].base : start;
        depth += read_call(decoder, &in, ranges, depth ? &open[depth - 1] : NULL, &open[depth]);
    } while (depth && depth <= DEEPEST_GSYM_INLINE && !cursor_overran(&in) && !decoder->arena->out_of_memory);
    return depth == 0 && !cursor_overran(&in);
}

/* Without a declaration, a function is taken to be in the file of its line. */
static void make_stack(struct decoder *decoder, struct answer answer, bool is_exact,
                       struct source_stack *stack)
{
    uint32_t count = decoder->calls.items[answer.call].depth + 1;
    struct source_frame *frame = arena_allocate(decoder->arena, count * sizeof *frame);
    if (!frame)
        return;
    *stack = (struct source_stack){frame, count};
    struct place place = answer.place;
    for (uint32_t at = answer.call; at != NO_INDEX; frame++) {
        const struct call *call = &decoder->calls.items[at];
        *frame = (struct source_frame){
            .function = gsym_text(decoder->gsym, call->name),
            .file = path_of(decoder, place.file),
            .line = place.line,
            .column = place.column,
            .discriminator = place.discriminator,
            .function_file = path_of(decoder, is_exact ? call->function_file : place.file),
            .function_line = call->function_line,
        };
        place = call->place;
        at = call->caller;
    }
}

static bool start_entry(struct decoder *decoder, struct gsym_entry *entry)
{
    struct call own = {.name = entry->name, .caller = NO_INDEX};
    decoder->row_details = decoder->call_details = cursor_over(bytes_of("", 0), false);
    if (entry->flags & DETAIL_HAS_FRAMES) {
        own.name = (uint32_t)eh_read_unsigned(&entry->details);
        own.function_file = (uint32_t)eh_read_unsigned(&entry->details);
        own.function_line = (uint32_t)eh_read_unsigned(&entry->details);
        decoder->row_details = cursor_part(&entry->details, eh_read_unsigned(&entry->details));
        decoder->call_details = entry->details;
    }
    decoder->calls.count = 0;
    if (!vector_reserve(&decoder->answers, decoder->count) || !vector_push(&decoder->calls, own))
        return false;
    memset(decoder->answers.items, 0, decoder->count * sizeof(struct answer));
    return true;
}

/* Parts of other types, which later versions of LLVM add, are passed over. */
static void answer_entry(struct decoder *decoder, struct gsym_entry *entry)
{
    decoder->arena->out_of_memory |= !start_entry(decoder, entry);
    bool is_exact = entry->flags & DETAIL_HAS_FRAMES;
    bool has_frames = is_exact;
    bool is_sound = true;
    for (uint32_t type; !decoder->arena->out_of_memory && (type = cursor_u32(&entry->parts)) != PART_END;) {
        struct cursor part = cursor_part(&entry->parts, cursor_u32(&entry->parts));
        if (type == PART_LINES)
            find_lines(decoder, part, entry->start);
        else if (type == PART_INLINES)
            is_sound &= find_calls(decoder, part, entry->start);
        has_frames |= type == PART_LINES || type == PART_INLINES;
    }
    is_sound &= !cursor_overran(&entry->parts);
    decoder->is_damaged |= !is_sound;
    for (size_t i = 0; has_frames && is_sound && !decoder->arena->out_of_memory && i < decoder->count; i++)
        make_stack(decoder, decoder->answers.items[i], is_exact, decoder->questions[i].stack);
}

/* How many of the questions, from the first on, the first one's entry answers. */
static size_t count_in_entry(const struct gsym *gsym, uint32_t entry, const struct gsym_question *questions,
                             size_t count)
{
    uint64_t sure_end = gsym_entry_holds_until(gsym, entry);
    size_t taken = 1;
    while (taken < count &&
           (questions[taken].address < sure_end || gsym_find(gsym, questions[taken].address) == entry))
        taken++;
    return taken;
}

int gsym_find_frames(const struct gsym *gsym, const struct gsym_question *questions, size_t count,
                     struct arena *arena, struct error *err)
{
    struct decoder decoder = {
        gsym, arena, .paths = (const char **)calloc(gsym->files.size / sizeof(uint64_t) + 1, sizeof(char *))};
    arena->out_of_memory |= !decoder.paths;
    for (size_t i = 0; i < count && !arena->out_of_memory; i += decoder.count) {
        uint32_t index = gsym_find(gsym, questions[i].address);
        struct gsym_entry entry;
        decoder.questions = &questions[i];
        decoder.count = index == NO_INDEX ? 1 : count_in_entry(gsym, index, &questions[i], count - i);
        if (index != NO_INDEX && gsym_read_entry(gsym, index, &entry))
            answer_entry(&decoder, &entry);
        else
            decoder.is_damaged |= index != NO_INDEX;
    }
    free((void *)decoder.paths);
    vector_free(&decoder.answers);
    vector_free(&decoder.calls);
    if (arena->out_of_memory)
        return error_memory(err);
    return decoder.is_damaged ? error_set(err, "some entries of its index are damaged") : 0;
}
