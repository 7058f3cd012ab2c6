/* An output while it is being written. */
#include "formats/base/output_file.h"

#include <fcntl.h>
#include <pthread.h>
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

struct drain {
    int descriptor;
    size_t size;
};

static void *drain_in_sips(void *context)
{
    struct drain *drain = context;
    char sip[64];
    for (ssize_t size; (size = read(drain->descriptor, sip, sizeof sip)) > 0;)
        drain->size += (size_t)size;
    return NULL;
}

TEST(waits_for_a_pipe_that_does_not_block)
{
    int ends[2];
    ck_assert(pipe(ends) == 0 && fcntl(ends[1], F_SETFL, O_NONBLOCK) == 0);
    struct drain drain = {.descriptor = ends[0]};
    pthread_t reader;
    ck_assert_int_eq(pthread_create(&reader, NULL, drain_in_sips, &drain), 0);
    struct output_file file;
    struct error err;
    ck_assert_int_eq(output_file_open(&file, text("/dev/fd/%d", ends[1]), 1, &err), 0);
    close(ends[1]);
    sink_text(&file.sink, text("%1000000s", ""));
    ck_assert_int_eq(output_file_commit(&file, &err), 0);
    output_file_close(&file);
    pthread_join(reader, NULL);
    ck_assert_uint_eq(drain.size, 1000000);
}
