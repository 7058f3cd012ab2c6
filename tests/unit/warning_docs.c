/* The manual lists every warning. */
#include <string.h>

#include "libsym/report/warnings.h"
#include "tests/support/scratch.h"
#include "tests/support/test.h"
#include "tests/support/text.h"

TEST(every_code_has_a_row_with_a_cause_and_a_cure)
{
    const char *manual = read_file(source_path("docs/report.md"), NULL);
    for (enum warning_code code = 0; code < WARNING_COUNT; code++) {
        const char *row = strstr(manual, text("\n| `%s` |", warning_name(code)));
        ck_assert_msg(row, "docs/report.md lacks %s", warning_name(code));
        row = text("%.*s", (int)strcspn(row + 1, "\n"), row + 1);
        ck_assert_msg(count_occurrences(row, " | ") >= 2 && !strstr(row, "| |"), "a cell is empty: %s", row);
    }
}
