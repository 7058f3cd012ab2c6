/* Prints answers in addr2line's layout, or as JSON. No control character of a name gets through. */
#pragma once

#include "formats/base/index_map.h"
#include "formats/base/sink.h"
#include "formats/base/text.h"
#include "libsym/include/sym.h"

struct answer_style {
    bool with_addresses;
    bool with_functions;
    bool with_inlines;
    bool is_pretty;
    bool with_base_names;
    bool is_json;
    unsigned address_digits;
};

/* Set the first two fields in a zeroed one. It remembers text by its place, so free it with the results. */
struct printer {
    struct sink *out;
    const struct answer_style *style;
    struct arena arena;
    VECTOR(struct bytes) texts;
    struct index_map text_by_source;
};

/* The printable form of `text`, which must stay in place. */
struct bytes printer_text(struct printer *printer, const char *text);

/* The path, or as much of it as the style shows. It may be NULL. */
const char *printer_shown_file(const struct printer *printer, const char *file);

/* These write `??` for text that is not known. */
void print_name(struct printer *printer, const char *name);
void print_file(struct printer *printer, const char *file);
void print_file_and_line(struct printer *printer, const struct sym_frame *frame);

/* Without `results`, the address is outside the code. */
void print_answer(struct printer *printer, uint64_t address, const sym_results *results, size_t index);

/* For a line that is not an address. */
void print_bad_address(struct printer *printer);

/* These write `"key":value`, after a comma if `*has_members`, which they set. Unknown values are left out. */
void print_json_text(struct printer *printer, bool *has_members, const char *key, const char *text);
void print_json_hex(struct printer *printer, bool *has_members, const char *key, uint64_t value);
void print_json_frame(struct printer *printer, bool *has_members, const struct sym_frame *frame);
void print_json_extent(struct printer *printer, bool *has_members, const struct sym_answer *answer);

void printer_free(struct printer *printer);
