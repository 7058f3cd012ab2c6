/* jdsym in the place of llvm-symbolizer. */
#pragma once

#include "cmd/sym/answers.h"
#include "formats/symbolizer/command.h"

enum symbolizer_layout {
    LAYOUT_LLVM,
    LAYOUT_GNU,
    LAYOUT_JSON,
};

struct symbolizer_options {
    const char *file;
    struct build_id build_id;
    const char *architecture;
    uint64_t adjustment; /* taken from each address */
    bool demangles;
    bool is_verbose;
    enum symbolizer_layout layout;
    struct answer_style style;
};

/* One command and what was found for it. Pointers are NULL where nothing was. */
struct symbolizer_answer {
    struct symbolizer_command command;
    const char *module_name;
    const char *problem; /* why the module cannot be read */
    const sym_results *code;
    const char *variable;
    uint64_t start; /* of the variable or the outermost function */
    uint64_t size;  /* 0 if that is not known */
};

/* Whether the program's name asks for this. */
bool symbolizer_is_name(const char *program);

/* Does all of a main function's work. */
enum exit_status symbolizer_main(char **arguments);

/* Answers the run's operands, or else stdin. */
int symbolizer_answer_all(struct run *run, const struct symbolizer_options *options, struct error *err);

/* These leave out the newline after a JSON object. */
void symbolizer_print(struct printer *printer, const struct symbolizer_options *options,
                      const struct symbolizer_answer *answer);
void symbolizer_print_bad_command(struct printer *printer, const struct symbolizer_options *options,
                                  const char *module_name, const char *line);
