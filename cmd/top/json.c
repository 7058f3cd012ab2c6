/* A ranking as JSON. */
#include "formats/base/json.h"

#include "cmd/top/view.h"

static bool add_shares(cJSON *object, const struct ranking *ranking, const struct ranking_row *row,
                       enum side side)
{
    return cJSON_AddNumberToObject(object, "self", row->self[side]) &&
           cJSON_AddNumberToObject(object, "total", row->total[side]) &&
           cJSON_AddNumberToObject(object, "self_percent", ranking_share(ranking, row->self, side)) &&
           cJSON_AddNumberToObject(object, "total_percent", ranking_share(ranking, row->total, side)) &&
           cJSON_AddNumberToObject(object, "self_amount", ranking_amount(ranking, row->self, side)) &&
           cJSON_AddNumberToObject(object, "total_amount", ranking_amount(ranking, row->total, side));
}

static bool add_changes(cJSON *object, const struct ranking *ranking, const struct ranking_row *row)
{
    return add_shares(cJSON_AddObjectToObject(object, "base"), ranking, row, SIDE_BASE) &&
           cJSON_AddNumberToObject(object, "self_change", ranking_change(ranking, row->self)) &&
           cJSON_AddNumberToObject(object, "total_change", ranking_change(ranking, row->total)) &&
           cJSON_AddNumberToObject(object, "noise", ranking_noise(ranking, row)) &&
           cJSON_AddBoolToObject(object, "failed", row->fails_gate) &&
           cJSON_AddBoolToObject(object, "cause", row->is_cause);
}

static bool add_row(cJSON *rows, const struct ranking *ranking, const struct ranking_row *row)
{
    cJSON *object = json_append_object(rows);
    bool ok = cJSON_AddStringToObject(object, "name", ranking_text(ranking, row->name)) &&
              cJSON_AddStringToObject(object, "spelling", ranking_text(ranking, row->spelling)) &&
              cJSON_AddStringToObject(object, "module", ranking_text(ranking, row->module));
    if (ok && row->line)
        ok = cJSON_AddStringToObject(object, "file", ranking_text(ranking, row->file)) &&
             cJSON_AddNumberToObject(object, "line", row->line);
    if (ok && row->text)
        ok = cJSON_AddStringToObject(object, "text", ranking_text(ranking, row->text));
    return ok && add_shares(object, ranking, row, SIDE_NEW) &&
           (!ranking->is_comparison || add_changes(object, ranking, row));
}

static bool add_sums(cJSON *object, const struct ranking *ranking, enum side side)
{
    static const char *const units[] = {
        [MEASURE_SAMPLES] = "samples", [MEASURE_SECONDS] = "seconds", [MEASURE_EVENTS] = "events"};
    const struct measure *mean = &ranking->mean[side];
    return cJSON_AddNumberToObject(object, "samples", mean->samples) &&
           cJSON_AddNumberToObject(object, "weight", ranking->weight[side]) &&
           cJSON_AddNumberToObject(object, "amount", mean->total) &&
           cJSON_AddStringToObject(object, "unit", units[mean->unit]) &&
           cJSON_AddNumberToObject(object, "runs", ranking->runs[side].count);
}

static bool add_slowdown(cJSON *object, const struct gates *gates)
{
    return cJSON_AddNumberToObject(object, "percent", gates->slowdown.growth) &&
           cJSON_AddNumberToObject(object, "noise", gates->slowdown.noise) &&
           cJSON_AddBoolToObject(object, "failed", gates->is_too_slow);
}

int view_write_json(const struct view *view, struct sink *out, struct error *err)
{
    const struct ranking *ranking = view->ranking;
    cJSON *root = cJSON_CreateObject();
    bool ok =
        cJSON_AddNumberToObject(root, "schema", 1) && add_sums(root, ranking, SIDE_NEW) &&
        (!ranking->is_comparison || add_sums(cJSON_AddObjectToObject(root, "base"), ranking, SIDE_BASE)) &&
        (view->gates->max_slowdown < 0 ||
         add_slowdown(cJSON_AddObjectToObject(root, "slowdown"), view->gates));
    cJSON *rows = cJSON_AddArrayToObject(root, "functions");
    for (uint32_t i = 0; ok && rows && i < view->row_count; i++)
        ok = add_row(rows, ranking, &ranking->rows.items[i]);
    if (!ok || !rows) {
        cJSON_Delete(root);
        return error_memory(err);
    }
    json_write_tree(out, root, true);
    return 0;
}
