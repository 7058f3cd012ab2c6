/* Lines of a log, and llvm-symbolizer's commands. */
#include "tests/fuzz/support/target.h"

#include "formats/backtrace/backtrace.h"
#include "formats/base/text.h"
#include "formats/symbolizer/command.h"

static void require_within(struct bytes line, struct bytes part)
{
    FUZZ_REQUIRE(part.data >= line.data && part.data + part.size <= line.data + line.size);
}

static void find_frame(struct bytes line)
{
    struct backtrace_frame frame;
    if (!backtrace_find_frame(line, &frame))
        return;
    FUZZ_REQUIRE(frame.module.size > 0);
    require_within(line, frame.module);
    require_within(line, frame.names);
    fuzz_touch(frame.symbol);
    fuzz_touch(frame.place);
    fuzz_touch(frame.architecture);
    for (struct bytes path = frame.module, last = path; backtrace_widen_path(line, &path); last = path) {
        FUZZ_REQUIRE(path.size > last.size);
        require_within(line, path);
    }
}

void fuzz_one(struct bytes input)
{
    for (struct cursor in = cursor_over(input, false); cursor_left(&in);) {
        struct bytes line = text_read_line(&in);
        find_frame(line);
        struct symbolizer_command command;
        symbolizer_read_command(line, false, &command);
        symbolizer_read_command(line, true, &command);
        fuzz_touch(command.module);
    }
}
