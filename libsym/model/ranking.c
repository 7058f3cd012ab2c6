/* Adds up a profile's stacks by function, and compares the shares of two. */
#include "libsym/model/ranking.h"

#include <math.h>

#include "formats/base/text.h"
#include "formats/collapsed/collapsed.h"
#include "libsym/model/match_key.h"
#include "libsym/model/sources.h"

/* Three and not two, since each comparison tests many functions. */
#define STANDARD_ERRORS 3.0
/* In points. Rounding must not push a change that equals the limit over it. */
#define ROUNDING 1e-9

struct frame_place {
    uint32_t row;
    bool is_subject; /* the function whose callers or callees are wanted */
};

struct tally {
    struct ranking *ranking;
    const struct profile *profile;
    enum side side;
    struct arena arena;
    struct frame_place *frames;
    double *stack_weights; /* the last is that of samples without a stack */
    uint32_t outside_row;  /* stands for an empty stack, the caller of a root, or a leaf's own time */
};

static uint32_t intern(struct tally *tally, const char *text)
{
    const char *printable = text ? text_printable(&tally->arena, bytes_of_string(text)) : NULL;
    return string_intern_text(&tally->ranking->strings, printable);
}

/* A base may be collapsed stacks, which have no modules, so a comparison goes by spelling alone. */
static uint32_t find_row(struct tally *tally, struct ranking_row row)
{
    struct ranking *ranking = tally->ranking;
    const char *spelling = ranking_text(ranking, row.spelling);
    uint32_t name = ranking->is_comparison ? intern(tally, match_key(&tally->arena, spelling)) : row.spelling;
    uint32_t place = row.line ? intern(tally, arena_format(&tally->arena, "%u:%u", row.file, row.line)) : 0;
    uint64_t key = pair_key(name, ranking->is_comparison ? EMPTY_STRING : row.module);
    if (row.name == row.spelling)
        row.name = name;
    return index_map_intern(&ranking->row_index, key, place, &ranking->rows, row);
}

static const char *module_of(const struct profile *profile, const struct profile_function *function)
{
    if (function->is_script && function->file)
        return text_base_name(profile_text(profile, function->file));
    if (function->module == NO_INDEX)
        return "";
    return profile_text(profile, profile->modules.items[function->module].name);
}

static bool place_frame(struct tally *tally, const struct profile_frame *frame, struct frame_place *place)
{
    const struct profile *profile = tally->profile;
    const struct ranking *ranking = tally->ranking;
    const struct profile_function *function = &profile->functions.items[frame->function];
    const struct collapsed_style plain = {0};
    uint32_t file = profile_frame_file(profile, frame);
    struct ranking_row row = {0};
    row.spelling = intern(tally, ranking->splits_unnamed && function->is_unnamed
                                     ? profile_text(profile, function->name)
                                     : collapsed_frame_label(profile, &plain, frame, &tally->arena));
    row.name = function->is_script ? intern(tally, profile_text(profile, function->name)) : row.spelling;
    row.module = intern(tally, module_of(profile, function));
    if (ranking->splits_lines && frame->line) {
        row.file = intern(tally, profile_text(profile, file));
        row.line = frame->line;
    }
    row.is_script = function->is_script;
    place->row = find_row(tally, row);
    if (place->row == NO_INDEX)
        return false;
    struct ranking_row *found = &tally->ranking->rows.items[place->row];
    const struct bytes *source = row.line && !found->text ? profile_source_text(profile, file) : NULL;
    if (source)
        found->text = string_intern_text(&tally->ranking->strings,
                                         text_printable(&tally->arena, sources_line(*source, row.line)));
    found->is_shown |= !ranking->only_file || strstr(profile_text(profile, file), ranking->only_file);
    const char *subject = ranking->callee ? ranking->callee : ranking->caller;
    place->is_subject = subject && (strcmp(subject, ranking_text(ranking, found->name)) == 0 ||
                                    strcmp(subject, ranking_text(ranking, row.spelling)) == 0);
    return true;
}

/* A collapsed line that is only a count is read as one frame without a name. */
static bool is_empty_stack(const struct tally *tally, uint32_t index)
{
    if (index == NO_INDEX)
        return true;
    const struct profile_stack *stack = &tally->profile->stacks.items[index];
    const struct ranking_row *row = &tally->ranking->rows.items[tally->frames[stack->frame].row];
    return stack->parent == NO_INDEX && row->spelling == EMPTY_STRING;
}

static void weigh_stacks(struct tally *tally)
{
    const struct profile *profile = tally->profile;
    double unit = pow(10, -(double)profile->weight_decimals);
    double sum = 0;
    for (uint32_t i = 0; i < profile->samples.count; i++) {
        const struct profile_sample *sample = &profile->samples.items[i];
        uint32_t stack = is_empty_stack(tally, sample->stack) ? profile->stacks.count : sample->stack;
        tally->stack_weights[stack] += (double)sample->weight * unit;
        sum += (double)sample->weight * unit;
    }
    tally->ranking->weight[tally->side] += sum;
}

/* `height` is 0 for the innermost frame. */
static void credit(struct tally *tally, uint32_t index, double weight, uint32_t height)
{
    struct ranking_row *row = &tally->ranking->rows.items[index];
    if (height == 0)
        row->self[tally->side] += weight;
    if (row->last_visit != tally->ranking->visits)
        row->total[tally->side] += weight;
    row->last_visit = tally->ranking->visits;
}

static uint32_t row_at(const struct tally *tally, uint32_t stack)
{
    return stack == NO_INDEX ? tally->outside_row
                             : tally->frames[tally->profile->stacks.items[stack].frame].row;
}

static void credit_stack(struct tally *tally, uint32_t leaf, double weight)
{
    const struct profile_stack *stacks = tally->profile->stacks.items;
    const struct ranking *ranking = tally->ranking;
    tally->ranking->visits++;
    uint32_t height = 0;
    for (uint32_t at = leaf, below = NO_INDEX; at != NO_INDEX; below = at, at = stacks[at].parent, height++) {
        bool is_subject = tally->frames[stacks[at].frame].is_subject;
        if (!ranking_follows_calls(ranking))
            credit(tally, row_at(tally, at), weight, height);
        else if (is_subject && ranking->callee)
            credit(tally, row_at(tally, stacks[at].parent), weight, height);
        else if (is_subject)
            credit(tally, row_at(tally, below), weight, height - (height > 0));
    }
}

static uint32_t add_path(struct tally *tally, uint32_t parent, uint32_t row, double weight)
{
    struct ranking *ranking = tally->ranking;
    uint32_t path = index_map_intern(&ranking->path_index, parent, row, &ranking->paths,
                                     (struct ranking_path){.parent = parent, .row = row});
    if (path != NO_INDEX)
        ranking->paths.items[path].self[tally->side] += weight;
    return path;
}

static bool add_paths(struct tally *tally)
{
    const stack_list *stacks = &tally->profile->stacks;
    uint32_t *paths = calloc((size_t)stacks->count + 1, sizeof *paths);
    bool ok = paths &&
              add_path(tally, NO_INDEX, tally->outside_row, tally->stack_weights[stacks->count]) != NO_INDEX;
    for (uint32_t i = 0; ok && i < stacks->count; i++) {
        uint32_t parent = stacks->items[i].parent;
        paths[i] = add_path(tally, parent == NO_INDEX ? NO_INDEX : paths[parent], row_at(tally, i),
                            tally->stack_weights[i]);
        ok = paths[i] != NO_INDEX;
    }
    free(paths);
    return ok;
}

static const char *outside_label(const struct ranking *ranking)
{
    if (ranking->callee)
        return "[no caller]";
    return ranking->caller ? "[self]" : "[no frames]";
}

static bool count(struct tally *tally)
{
    const struct profile *profile = tally->profile;
    for (uint32_t i = 0; i < profile->frames.count; i++) {
        if (!place_frame(tally, &profile->frames.items[i], &tally->frames[i]))
            return false;
    }
    uint32_t label = intern(tally, outside_label(tally->ranking));
    tally->outside_row = find_row(
        tally,
        (struct ranking_row){.name = label, .spelling = label, .is_shown = !tally->ranking->only_file});
    if (tally->outside_row == NO_INDEX)
        return false;
    weigh_stacks(tally);
    for (uint32_t i = 0; i < profile->stacks.count; i++) {
        if (tally->stack_weights[i] > 0)
            credit_stack(tally, i, tally->stack_weights[i]);
    }
    tally->ranking->visits++;
    if (!ranking_follows_calls(tally->ranking))
        credit(tally, tally->outside_row, tally->stack_weights[profile->stacks.count], 0);
    return !tally->ranking->strings.out_of_memory;
}

static bool add_measure(struct ranking *ranking, struct measure run, enum side side)
{
    struct measure *mean = &ranking->mean[side];
    uint32_t earlier = ranking->runs[side].count;
    if (!vector_push(&ranking->runs[side], run))
        return false;
    run.total = (mean->total * earlier + run.total) / (earlier + 1);
    run.samples += mean->samples;
    *mean = run;
    return true;
}

int ranking_add(struct ranking *ranking, const struct profile *profile, enum side side, struct error *err)
{
    struct tally tally = {
        .ranking = ranking,
        .profile = profile,
        .side = side,
        .frames = calloc((size_t)profile->frames.count + 1, sizeof(struct frame_place)),
        .stack_weights = calloc((size_t)profile->stacks.count + 1, sizeof(double)),
    };
    bool ok = tally.frames && tally.stack_weights && count(&tally) &&
              (!ranking->is_comparison || !ranking->is_absolute || add_paths(&tally)) &&
              add_measure(ranking, measure_profile(profile), side);
    free(tally.frames);
    free(tally.stack_weights);
    arena_free(&tally.arena);
    return ok ? 0 : error_memory(err);
}

double ranking_share(const struct ranking *ranking, const double *weights, enum side side)
{
    return ranking->weight[side] > 0 ? 100 * weights[side] / ranking->weight[side] : 0;
}

double ranking_change(const struct ranking *ranking, const double *weights)
{
    return ranking_share(ranking, weights, SIDE_NEW) - ranking_share(ranking, weights, SIDE_BASE);
}

double ranking_amount(const struct ranking *ranking, const double *weights, enum side side)
{
    return ranking_share(ranking, weights, side) / 100 * ranking->mean[side].total;
}

double ranking_growth(const struct ranking *ranking, const double *weights)
{
    return ranking_amount(ranking, weights, SIDE_NEW) - ranking_amount(ranking, weights, SIDE_BASE);
}

int ranking_check_units(const struct ranking *ranking, struct error *err)
{
    const struct measure *first = ranking->runs[SIDE_NEW].items;
    struct error cause;
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        for (uint32_t i = side == SIDE_NEW; i < ranking->runs[side].count; i++) {
            const struct measure *run = &ranking->runs[side].items[i];
            if (measure_check_alike(first, run, &cause))
                return error_set(err, "the inputs' amounts cannot be compared: %s", cause.message);
            first = *first->quantity ? first : run;
        }
    }
    return 0;
}

double ranking_noise(const struct ranking *ranking, const struct ranking_row *row)
{
    double new_count = ranking->mean[SIDE_NEW].samples;
    double base_count = ranking->mean[SIDE_BASE].samples;
    if (new_count <= 0 || base_count <= 0)
        return 100;
    double pooled = (ranking_share(ranking, row->self, SIDE_NEW) * new_count +
                     ranking_share(ranking, row->self, SIDE_BASE) * base_count) /
                    (new_count + base_count);
    return STANDARD_ERRORS * sqrt(fmax(0, pooled * (100 - pooled)) * (1 / new_count + 1 / base_count));
}

bool ranking_grew_by_more(const struct ranking *ranking, const struct ranking_row *row, double points)
{
    return ranking_change(ranking, row->self) > points + ROUNDING;
}

uint32_t ranking_apply_gate(struct ranking *ranking, double points)
{
    uint32_t failures = 0;
    for (uint32_t i = 0; i < ranking->rows.count; i++) {
        struct ranking_row *row = &ranking->rows.items[i];
        row->fails_gate =
            row->is_shown && ranking_grew_by_more(ranking, row, fmax(points, ranking_noise(ranking, row)));
        failures += row->fails_gate;
    }
    return failures;
}

/* Without a base, a change is the share itself. */
static int compare_changes(const struct ranking *ranking, const double *left, const double *right)
{
    double (*change)(const struct ranking *, const double *) =
        ranking->is_absolute ? ranking_growth : ranking_change;
    double left_size = fabs(change(ranking, left));
    double right_size = fabs(change(ranking, right));
    return (left_size < right_size) - (left_size > right_size);
}

static int compare_rows(const void *left_row, const void *right_row, void *context)
{
    const struct ranking *ranking = context;
    const struct ranking_row *left = left_row;
    const struct ranking_row *right = right_row;
    int order = right->fails_gate - left->fails_gate;
    if (!order)
        order = right->is_cause - left->is_cause;
    if (!order && ranking->order == ORDER_NAME)
        order = strcmp(ranking_text(ranking, left->name), ranking_text(ranking, right->name));
    if (!order && (ranking->order ? ranking->order == ORDER_SELF : !ranking_follows_calls(ranking)))
        order = compare_changes(ranking, left->self, right->self);
    if (!order)
        order = compare_changes(ranking, left->total, right->total);
    if (!order)
        order = strcmp(ranking_text(ranking, left->spelling), ranking_text(ranking, right->spelling));
    if (!order)
        order = strcmp(ranking_text(ranking, left->module), ranking_text(ranking, right->module));
    if (!order)
        order = strcmp(ranking_text(ranking, left->file), ranking_text(ranking, right->file));
    return order ? order : (left->line > right->line) - (left->line < right->line);
}

void ranking_sort(struct ranking *ranking)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < ranking->rows.count; i++) {
        const struct ranking_row *row = &ranking->rows.items[i];
        if (row->is_shown && (row->total[SIDE_NEW] > 0 || row->total[SIDE_BASE] > 0))
            ranking->rows.items[kept++] = *row;
    }
    ranking->rows.count = kept;
    if (kept)
        qsort_r(ranking->rows.items, kept, sizeof(struct ranking_row), compare_rows, ranking);
}

void ranking_free(struct ranking *ranking)
{
    string_table_free(&ranking->strings);
    vector_free(&ranking->rows);
    vector_free(&ranking->runs[SIDE_NEW]);
    vector_free(&ranking->runs[SIDE_BASE]);
    index_map_free(&ranking->row_index);
    vector_free(&ranking->paths);
    index_map_free(&ranking->path_index);
}
