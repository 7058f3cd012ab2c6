/* Derives rules for code that has .eh_frame, and compares: derived_truth FILE COUNT symbols|stripped
 * It asks at COUNT instructions spread over the file, and after each of them that is a call. It prints each
 * difference, and then the counts as JSON. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "formats/disassembly/disassembler.h"
#include "libsym/native/code_source.h"

enum verdict {
    SAME,
    SAME_SAVES, /* the two find the CFA or the caller in different ways, so only saves can be compared */
    NONE,
    WRONG_CALLER,
    WRONG_REGISTER,
    VERDICT_COUNT,
};

static const char *const verdict_names[] = {"same", "same_saves", "none", "wrong_caller", "wrong_register"};

struct question {
    uint64_t address;
    uint8_t call_size; /* 0 unless it is a call */
};

typedef VECTOR(struct question) question_list;

static bool find_no_function(void *context, uint64_t address, struct function_bounds *bounds)
{
    (void)context, (void)address, (void)bounds;
    return false;
}

/* Tables say nothing true of padding, since it never runs. */
static bool list_function(struct disassembler *disassembler, struct bytes code, uint64_t start,
                          question_list *questions)
{
    const cs_insn *decoded;
    for (uint64_t at = 0; (decoded = disassembler_decode(disassembler, bytes_from(code, at), start + at));
         at += decoded->size) {
        struct question question = {start + at, decoded->id == X86_INS_CALL ? (uint8_t)decoded->size : 0};
        if (decoded->id != X86_INS_NOP && !vector_push(questions, question))
            return false;
    }
    return true;
}

static bool list_questions(struct disassembler *disassembler, struct binary *binary, question_list *questions)
{
    GElf_Shdr text;
    if (!elf_find_section(&binary->elf, ".text", &text))
        return false;
    for (uint64_t at = text.sh_addr - binary->base_address, end = at + text.sh_size; at < end; at++) {
        uint64_t start;
        uint64_t size;
        if (!binary_unwind_bounds(binary, at, &start, &size))
            continue;
        struct bytes code = elf_loaded_bytes(&binary->elf, start + binary->base_address);
        if (!list_function(disassembler, bytes_slice(code, 0, size), start, questions))
            return false;
        at = start + size - 1;
    }
    return true;
}

/* In a prologue or an epilogue a value is both in its register and on the stack, and a table may name either.
 * At a call there is only one answer. */
static bool contradicts(const struct cfi_rule *truth, const struct cfi_rule *derived, bool is_at_call)
{
    if (truth->kind == CFI_AT_OFFSET && derived->kind == CFI_AT_OFFSET)
        return truth->offset != derived->offset;
    return is_at_call && ((truth->kind == CFI_AT_OFFSET && derived->kind == CFI_SAME_VALUE) ||
                          (truth->kind == CFI_UNSPECIFIED && derived->kind == CFI_AT_OFFSET));
}

static enum verdict compare(const struct cfi_row *truth, const struct cfi_row *derived, bool is_at_call)
{
    bool is_comparable = truth->cfa.kind == CFI_CFA_REGISTER && derived->cfa.kind == CFI_CFA_REGISTER &&
                         truth->cfa.base_register == derived->cfa.base_register;
    const struct cfi_rule *returns = &truth->registers[truth->return_register];
    if ((is_comparable && truth->cfa.offset != derived->cfa.offset) || returns->kind == CFI_UNDEFINED ||
        truth->is_signal_frame || contradicts(returns, &derived->registers[derived->return_register], false))
        return WRONG_CALLER;
    for (unsigned number = 0; number < X86_REGISTER_COUNT; number++) {
        if (contradicts(&truth->registers[number], &derived->registers[number], is_at_call))
            return is_comparable ? WRONG_REGISTER : WRONG_CALLER;
    }
    return is_comparable && returns->kind == CFI_AT_OFFSET ? SAME : SAME_SAVES;
}

static enum verdict judge(struct deriver *deriver, const struct cfi_row *truth, uint64_t address,
                          bool is_return)
{
    struct arena arena = {0};
    struct cfi_row derived;
    enum verdict verdict = derive_find_row(deriver, address, is_return, &arena, &derived)
                               ? compare(truth, &derived, is_return)
                               : NONE;
    if (verdict >= WRONG_CALLER)
        printf("%s %s 0x%" PRIx64 ": r%" PRIu64 "%+" PRId64 " in the table, r%" PRIu64 "%+" PRId64
               " derived\n",
               verdict_names[verdict], is_return ? "after" : "at", address, truth->cfa.base_register,
               truth->cfa.offset, derived.cfa.base_register, derived.cfa.offset);
    arena_free(&arena);
    return verdict;
}

static void ask(struct deriver *deriver, const struct binary *binary, const struct eh_frame *table,
                const question_list *questions, uint64_t count)
{
    uint64_t counts[VERDICT_COUNT] = {0};
    count = count < questions->count ? count : questions->count;
    for (uint64_t i = 0; i < count; i++) {
        struct question question = questions->items[i * questions->count / count];
        struct cfi_row truth;
        if (!eh_frame_find_row(table, question.address + binary->base_address, &truth))
            continue;
        counts[judge(deriver, &truth, question.address, false)]++;
        if (question.call_size)
            counts[judge(deriver, &truth, question.address + question.call_size, true)]++;
    }
    for (int i = 0; i < VERDICT_COUNT; i++)
        printf("%s\"%s\": %" PRIu64, i ? ", " : "{", verdict_names[i], counts[i]);
    puts("}");
}

int main(int count, char **arguments)
{
    static struct binary binary;
    static struct disassembler disassembler;
    static struct code_source code;
    static question_list questions;
    struct error err = {.message = "cannot read it"};
    struct derive_source source;
    struct eh_frame_sections sections;
    if (count != 4 ||
        binary_open(&binary, open(arguments[1], O_RDONLY), NULL, (struct image_choice){0}, &err) ||
        disassembler_open(&disassembler, ARCHITECTURE_X86_64, &err) ||
        !code_source_open(&code, &binary, &source) || !elf_unwind_sections(&binary.elf, &sections) ||
        !list_questions(&disassembler, &binary, &questions)) {
        fprintf(stderr, "%s\n", err.message);
        return 1;
    }
    if (strcmp(arguments[3], "stripped") == 0)
        source.find_function = find_no_function;
    struct deriver *deriver = derive_new(&disassembler, source);
    struct eh_frame *table = eh_frame_open(&sections);
    if (deriver && table)
        ask(deriver, &binary, table, &questions, strtoull(arguments[2], NULL, 10));
    derive_free(deriver);
    eh_frame_close(table);
    return 0;
}
