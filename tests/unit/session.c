/* A session that is fed as a recorder would feed it: changes and samples in turn, with no survey. */
#include <fcntl.h>
#include <unistd.h>

#include "libsym/resolve/frames.h"
#include "libsym/resolve/unwinder.h"
#include "tests/support/command.h"
#include "tests/support/scratch.h"
#include "tests/support/test.h"
#include "tests/support/text.h"

enum {
    PARENT = 100,
    CHILD = 101,
    BASE = 0x10000000,
    SIZE = 0x100000,
};

struct recorder {
    struct options options;
    struct report report;
    struct profile profile;
    struct session session;
    struct unwinder unwinder;
    stack_trail trail;
    uint64_t now;
};

static void apply(struct recorder *recorder, struct change change)
{
    change.time = ++recorder->now;
    if (change.kind == CHANGE_MAPPING)
        change.mapping.time = change.time;
    ck_assert(session_apply(&recorder->session, &change));
}

static uint32_t add_specimen(struct session *session)
{
    const char *path = build_path("tests/specimen.pie");
    struct elf_file file;
    struct error err;
    int descriptor = open(path, O_RDONLY);
    ck_assert_int_eq(elf_file_open(&file, descriptor, &err), 0);
    struct module_identity identity = {
        .kind = MODULE_FILE, .path = bytes_of_string(path), .build_id = file.build_id};
    elf_file_close(&file);
    close(descriptor);
    return modules_intern(&session->modules, &identity);
}

static uint64_t address_of(const char *function)
{
    return BASE +
           strtoull(output_of("nm %s | grep -w %s", build_path("tests/specimen.pie"), function), NULL, 16);
}

static void map(struct recorder *recorder, int32_t pid, uint32_t module)
{
    struct mapping mapping = {.start = BASE, .end = BASE + SIZE, .module = module, .is_whole_image = true};
    apply(recorder, (struct change){.kind = CHANGE_MAPPING, .pid = pid, .mapping = mapping});
}

static void take_sample(struct recorder *recorder, int32_t pid, uint64_t address)
{
    struct session *session = &recorder->session;
    struct unwinder *unwinder = &recorder->unwinder;
    uint32_t thread = session_place_sample(session, ++recorder->now, pid, pid, true);
    unwinder_begin(unwinder, session->processes.threads.items[thread].process, recorder->now);
    ck_assert(
        unwinder_push(unwinder, locator_find(&unwinder->locator, unwinder->process, address, recorder->now)));
    struct profile_sample sample = {.stack =
                                        raw_stacks_add(&session->raw, &unwinder->frames, &recorder->trail)};
    ck_assert(vector_push(&recorder->profile.samples, sample));
}

static const char *finish(struct recorder *recorder)
{
    struct profile *profile = &recorder->profile;
    ck_assert(raw_stacks_count(&recorder->session.raw, profile));
    ck_assert(resolve_stacks(&recorder->session, profile));
    const char *names = "";
    for (uint32_t i = 0; i < profile->samples.count; i++) {
        uint32_t frame = profile->stacks.items[profile->samples.items[i].stack].frame;
        const struct profile_function *function =
            &profile->functions.items[profile->frames.items[frame].function];
        names = text("%s%s ", names, function->is_unnamed ? "?" : profile_text(profile, function->name));
    }
    vector_free(&recorder->trail);
    unwinder_free(&recorder->unwinder);
    session_free(&recorder->session);
    profile_free(profile);
    report_free(&recorder->report);
    return names;
}

TEST(each_sample_sees_the_changes_before_it)
{
    scratch_enter();
    uint64_t leaf = address_of("specimen_leaf");
    struct recorder recorder = {0};
    session_start(&recorder.session, &recorder.options, &recorder.profile.strings, &recorder.report);
    ck_assert(unwinder_start(&recorder.unwinder, &recorder.session, &recorder.session.raw, 1));

    take_sample(&recorder, PARENT, leaf);
    map(&recorder, PARENT, add_specimen(&recorder.session));
    take_sample(&recorder, PARENT, leaf);
    apply(&recorder,
          (struct change){.kind = CHANGE_FORK, .pid = CHILD, .tid = CHILD, .parent = {PARENT, PARENT}});
    take_sample(&recorder, CHILD, address_of("main"));
    map(&recorder, PARENT, NO_INDEX);
    take_sample(&recorder, PARENT, leaf);
    take_sample(&recorder, CHILD, leaf);
    apply(&recorder, (struct change){.kind = CHANGE_EXEC, .pid = CHILD, .tid = CHILD});
    take_sample(&recorder, CHILD, leaf);
    ck_assert_str_eq(finish(&recorder), "? specimen_leaf main ? specimen_leaf ? ");
}
