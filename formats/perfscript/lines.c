/* Takes lines apart. A thread's name may hold spaces and numbers, so a sample's line is read outwards from
 * its most distinct field. Bare numbers are told apart by the widths that perf pads them to. */
#include "formats/perfscript/perfscript.h"

#include "formats/base/text.h"

enum {
    MOST_WORDS = 24,   /* up to the address; a name has at most 15 bytes */
    PERIOD_WIDTH = 11, /* with the space before it */
    TIME_WIDTH = 14,
    ADDRESS_WIDTH = 17,
    MOST_ID_DIGITS = 9,
    MOST_SECONDS_DIGITS = 10,
    MOST_PERIOD_DIGITS = 19,
    FEWEST_DECIMALS = 6,
    MOST_DECIMALS = 9,
};

struct words {
    struct bytes items[MOST_WORDS + 1]; /* an empty one follows the last */
    size_t widths[MOST_WORDS + 1];      /* from the end of the word before */
    size_t count;
};

static void split(struct bytes line, struct words *words)
{
    size_t at = 0;
    for (words->count = 0;; words->count++) {
        size_t padding_start = at;
        while (at < line.size && line.data[at] <= ' ')
            at++;
        size_t start = at;
        while (words->count < MOST_WORDS && at < line.size && line.data[at] > ' ')
            at++;
        words->items[words->count] = bytes_of(line.data + start, at - start);
        words->widths[words->count] = at - padding_start;
        if (at == start)
            return;
    }
}

static size_t count_digits(struct bytes text)
{
    size_t count = 0;
    while (count < text.size && (uint8_t)(text.data[count] - '0') < 10)
        count++;
    return count;
}

static bool is_number(struct bytes word, size_t most_digits)
{
    return word.size && word.size <= most_digits && count_digits(word) == word.size;
}

static bool read_time(struct bytes word, uint64_t *time)
{
    size_t whole = count_digits(word);
    struct bytes fraction = bytes_slice(word, whole + 1, word.size - whole - 2);
    if (whole == 0 || whole > MOST_SECONDS_DIGITS || word.size < whole + FEWEST_DECIMALS + 2 ||
        word.data[whole] != '.' || !bytes_end_with(word, ":") || !is_number(fraction, MOST_DECIMALS))
        return false;
    *time = text_decimal(fraction);
    for (size_t decimals = fraction.size; decimals < MOST_DECIMALS; decimals++)
        *time *= 10;
    *time += text_decimal(bytes_slice(word, 0, whole)) * 1000000000;
    return true;
}

static bool read_id(struct bytes text, int32_t *id)
{
    bool is_none = bytes_equal(text, bytes_of_string("-1"));
    if (!is_none && !is_number(text, MOST_ID_DIGITS))
        return false;
    *id = is_none ? -1 : (int32_t)text_decimal(text);
    return true;
}

static bool read_ids(struct bytes word, struct perfscript_head *head)
{
    const uint8_t *slash = word.size ? memchr(word.data, '/', word.size) : NULL;
    size_t length = slash ? (size_t)(slash - word.data) : 0;
    head->has_tid = read_id(bytes_from(word, slash ? length + 1 : 0), &head->tid) &&
                    (!slash || read_id(bytes_slice(word, 0, length), &head->pid));
    head->has_pid = head->has_tid && slash;
    return head->has_tid;
}

static bool is_processor(struct bytes word)
{
    int32_t unused;
    return bytes_start_with(word, "[") && bytes_end_with(word, "]") &&
           read_id(bytes_slice(word, 1, word.size - 2), &unused);
}

static bool is_address(const struct words *words, size_t index)
{
    struct cursor in = cursor_over(words->items[index], false);
    uint64_t unused;
    return words->widths[index] >= ADDRESS_WIDTH && text_read_hex(&in, &unused) && !cursor_left(&in);
}

static bool is_event(struct bytes word)
{
    return word.size > 1 && bytes_end_with(word, ":");
}

static bool is_period(const struct words *words, size_t index)
{
    return words->widths[index] >= PERIOD_WIDTH - (index == 0) &&
           is_number(words->items[index], MOST_PERIOD_DIGITS);
}

/* -F +misc prints a few letters, such as K for the kernel. */
static bool is_mode(struct bytes word)
{
    size_t letters = 0;
    while (letters < word.size && strchr("KUHGgMESp", word.data[letters]))
        letters++;
    return letters == word.size && letters <= 2;
}

/* A name such as `worker 2` ends in a short number with one space before it, where an id would be padded. */
static bool ends_name(const struct words *words, size_t index)
{
    struct bytes next = words->items[index + 1];
    uint64_t unused;
    bool is_next_padded = !read_time(next, &unused) || words->widths[index + 1] >= TIME_WIDTH;
    return index && is_number(words->items[index], 2) &&
           words->widths[index] == words->items[index].size + 1 && !is_processor(next) && is_next_padded;
}

/* Reads the first `count` words: the name, the ids, the processor and the mode. */
static void read_thread(const struct words *words, size_t count, struct perfscript_head *head)
{
    const struct bytes *items = words->items;
    if (count > 1 && is_mode(items[count - 1]) &&
        (is_processor(items[count - 2]) || read_ids(items[count - 2], head)))
        count--;
    count -= count && is_processor(items[count - 1]);
    count -= count && !ends_name(words, count - 1) && read_ids(items[count - 1], head);
    if (count)
        head->thread_name =
            bytes_of(items[0].data, (size_t)(items[count - 1].data - items[0].data) + items[count - 1].size);
}

/* Where -F has `addr`, that comes first. */
static struct bytes find_frame(struct bytes line, const struct words *words, size_t index)
{
    if (index >= words->count || !is_address(words, index))
        return bytes_of("", 0);
    index += is_address(words, index + 1);
    return bytes_from(line, (size_t)(words->items[index].data - line.data));
}

static bool read_with_time(struct bytes line, const struct words *words, struct perfscript_head *head)
{
    size_t at = 0;
    while (at < words->count && !read_time(words->items[at], &head->time))
        at++;
    if (at == words->count)
        return false;
    head->has_time = true;
    read_thread(words, at++, head);
    if (is_number(words->items[at], MOST_PERIOD_DIGITS) &&
        (is_event(words->items[at + 1]) || !is_address(words, at)))
        head->period = text_decimal(words->items[at++]);
    if (is_event(words->items[at]) || bytes_start_with(words->items[at], "PERF_RECORD_")) {
        head->event = bytes_slice(words->items[at], 0, words->items[at].size - is_event(words->items[at]));
        at++;
    }
    head->frame = find_frame(line, words, at);
    return true;
}

static bool ends_in_digit_or_bracket(struct bytes word)
{
    return count_digits(bytes_from(word, word.size - 1)) || bytes_end_with(word, "]");
}

bool perfscript_read_head(struct bytes line, struct perfscript_head *head)
{
    struct words words;
    split(line, &words);
    *head = (struct perfscript_head){0};
    if (read_with_time(line, &words, head))
        return true;
    size_t at = 0;
    while (at < words.count && !is_address(&words, at) &&
           !(is_event(words.items[at]) && ((at && ends_in_digit_or_bracket(words.items[at - 1])) ||
                                           at + 1 == words.count || is_address(&words, at + 1))))
        at++;
    bool has_event = is_event(words.items[at]);
    if (has_event)
        head->event = bytes_slice(words.items[at], 0, words.items[at].size - 1);
    head->frame = find_frame(line, &words, at + has_event);
    if (at && is_period(&words, at - 1))
        head->period = text_decimal(words.items[--at]);
    read_thread(&words, at, head);
    return head->frame.size || (has_event && head->has_tid);
}

static struct bytes trim_end(struct bytes text)
{
    while (text.size && text.data[text.size - 1] <= ' ')
        text.size--;
    return text;
}

/* The last brackets, if a space or nothing comes before them. A function's arguments have no space there. */
static struct bytes take_module(struct bytes *text)
{
    size_t depth = 0;
    for (size_t at = bytes_end_with(*text, ")") ? text->size : 0; at-- > 0;) {
        depth += text->data[at] == ')';
        if (text->data[at] != '(' || --depth)
            continue;
        if (at && text->data[at - 1] != ' ')
            break;
        struct bytes module = bytes_slice(*text, at + 1, text->size - at - 2);
        *text = trim_end(bytes_slice(*text, 0, at));
        return module;
    }
    return bytes_of("", 0);
}

static struct bytes without_offset(struct bytes text)
{
    const uint8_t *plus = text.size ? memrchr(text.data, '+', text.size) : NULL;
    size_t length = plus ? (size_t)(plus - text.data) : text.size;
    struct cursor in = cursor_over(bytes_from(text, length + 1), false);
    uint64_t unused;
    bool has_offset =
        bytes_start_with(bytes_from(text, length), "+0x") && text_read_hex(&in, &unused) && !cursor_left(&in);
    return has_offset ? bytes_slice(text, 0, length) : text;
}

static struct bytes if_known(struct bytes text)
{
    bool is_unknown =
        bytes_equal(text, bytes_of_string("[unknown]")) || bytes_equal(text, bytes_of_string("unknown"));
    return is_unknown ? bytes_of("", 0) : text;
}

/* In a sample without a chain, other fields may follow the frame. */
static struct bytes without_last_fields(struct bytes line)
{
    static const char *const labels[] = {"\n", " ABI:", " ilen: ", " insn: ", " IPC: "};
    for (size_t i = 0; i < COUNT_OF(labels); i++) {
        const uint8_t *label = memmem(line.data, line.size, labels[i], strlen(labels[i]));
        line.size = label ? (size_t)(label - line.data) : line.size;
    }
    return trim_end(line);
}

bool perfscript_read_frame(struct bytes line, struct perfscript_frame *frame)
{
    struct cursor in = cursor_over(without_last_fields(line), false);
    *frame = (struct perfscript_frame){0};
    text_skip_blanks(&in);
    if (!text_read_hex(&in, &frame->address) || (cursor_left(&in) && !text_skip_blanks(&in)))
        return false;
    struct bytes text = cursor_rest(&in);
    struct bytes module = without_offset(take_module(&text));
    frame->is_inlined = bytes_equal(module, bytes_of_string("inlined")) || memchr(line.data, '\n', line.size);
    frame->module = frame->is_inlined ? bytes_of("", 0) : if_known(module);
    text = without_offset(text);
    frame->symbol = bytes_equal(text, bytes_of_string("[unknown]")) ? bytes_of("", 0) : text;
    return true;
}
