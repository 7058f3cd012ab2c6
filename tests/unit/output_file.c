/* An output while it is being written. */
#include "formats/base/output_file.h"

#include <unistd.h>

#include "tests/support/scratch.h"
#include "tests/support/test.h"
#include "tests/support/text.h"

TEST(a_restricted_file_is_private_before_its_first_byte)
{
    scratch_enter();
    umask(022);
    struct output_file file;
    struct error err;
    struct stat status;
    ck_assert_int_eq(output_file_open(&file, "out", 1, &err), 0);
    int early_reader = dup(file.descriptor);
    ck_assert_int_eq(output_file_restrict(&file, &(struct audience){.is_limited = true}, &err), 0);
    ck_assert(fstat(file.descriptor, &status) == 0 && (status.st_mode & ACCESSPERMS) == 0600);
    sink_text(&file.sink, "secret");
    ck_assert_int_eq(output_file_commit(&file, &err), 0);
    output_file_close(&file);
    ck_assert(fstat(early_reader, &status) == 0 && status.st_size == 0);
    ck_assert_str_eq(read_file("out", NULL), "secret");
}
