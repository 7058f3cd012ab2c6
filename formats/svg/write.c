/* Draws a flame graph's first view, and adds the tree and the script that draw the others. */
#include <math.h>

#include "formats/base/text.h"
#include "formats/profile/measure.h"
#include "formats/svg/flame_tree.h"
#include "formats/svg/svg.h"

#define EMBED(name, path)                                                                                    \
    __asm__(".pushsection .rodata\n.globl " #name "\n.hidden " #name "\n" #name ": .incbin \"" path          \
            "\"\n.byte 0\n.popsection");                                                                     \
    extern const char(name)[] __attribute__((visibility("hidden")))

EMBED(svg_page_script, "formats/svg/flame.js");
EMBED(svg_page_style, "formats/svg/flame.css");

/* In pixels. flame.js has the same. */
#define CHARACTER_WIDTH 6.65
enum {
    PAGE_WIDTH = 1200,
    MARGIN = 16,
    TOP = 84,
    ROW = 19,
    NARROWEST = 2,
};

/* A frame's class in flame.css is `p` and its category, or in a comparison a step either side of this. */
enum {
    PAINT_UNCHANGED = 14,
};

struct drawing {
    struct flame_tree tree;
    const struct profile *profile;
    struct sink *out;
    const char *title;
    const char *unit;
    double *lefts; /* for each depth, where its next frame starts */
    double scale;  /* pixels for a weight of 1 */
    double largest_change;
    struct measure measure;
    struct measure base_measure;
    bool is_absolute;
    double base_scale; /* the base's total, where the profile's is 1. For shares that is 1 too */
};

/* Writes at most `limit` characters of printable text as XML, which forbids U+FFFE and U+FFFF too. */
static void write_cut_text(struct sink *out, const char *text, size_t limit)
{
    for (const char *at = text; *at; at++) {
        if ((*at & 0xc0) != 0x80 && limit-- == 0)
            return;
        if (*at == '<' || *at == '>' || *at == '&') {
            sink_format(out, "&#%d;", *at);
        } else if (text_starts_with(at, "\xef\xbf\xbe") || text_starts_with(at, "\xef\xbf\xbf")) {
            sink_text(out, REPLACEMENT_CHARACTER);
            at += 2;
        } else {
            sink_character(out, *at);
        }
    }
}

static void write_text(struct sink *out, const char *text)
{
    write_cut_text(out, text, SIZE_MAX);
}

static void write_fitted_text(struct sink *out, const char *text, size_t room)
{
    size_t length = 0;
    for (const char *at = text; *at; at++)
        length += (*at & 0xc0) != 0x80;
    write_cut_text(out, text, length > room ? room - 1 : room);
    sink_text(out, length > room ? "…" : "");
}

/* In percent of the profile's total. */
static double change_of(const struct drawing *drawing, const struct flame_node *node)
{
    const struct flame_tree *tree = &drawing->tree;
    return text_percent(node->weight, tree->total) -
           text_percent(node->base_weight, tree->base_total) * drawing->base_scale;
}

static int paint_of(const struct drawing *drawing, const struct flame_node *node)
{
    if (!drawing->tree.base_total)
        return (int)drawing->tree.labels.items[node->label].category;
    return PAINT_UNCHANGED + (int)lround(4 * change_of(drawing, node) / drawing->largest_change);
}

/* A vanished stack is as wide as the same share of the profile would be. */
static double weight_drawn(const struct flame_tree *tree, uint64_t weight, uint64_t base_weight)
{
    return weight || !base_weight ? (double)weight
                                  : (double)base_weight / (double)tree->base_total * (double)tree->total;
}

static double width_of(const struct drawing *drawing, const struct flame_node *node)
{
    return weight_drawn(&drawing->tree, node->weight, node->base_weight) * drawing->scale;
}

/* Sets the scales, and returns the number of rows in the first view. */
static uint32_t set_scales(struct drawing *drawing)
{
    const struct flame_tree *tree = &drawing->tree;
    drawing->scale =
        (PAGE_WIDTH - 2 * MARGIN) / ((double)tree->total + weight_drawn(tree, 0, tree->vanished));
    drawing->largest_change = 1;
    uint32_t rows = 1;
    for (uint32_t i = 0; i < tree->nodes.count; i++) {
        struct flame_node node = flame_node_at(tree, i);
        drawing->largest_change = fmax(drawing->largest_change, fabs(change_of(drawing, &node)));
        if (node.depth >= rows && width_of(drawing, &node) >= NARROWEST)
            rows = node.depth + 1;
    }
    return rows + 1;
}

static void write_amount(struct sink *out, const char *before, const struct measure *measure, double percent)
{
    sink_format(out, "%s%.*f %s", before, measure_decimals(measure), measure->total * percent / 100,
                measure_unit_name(measure));
}

static void write_figure(const struct drawing *drawing, const char *before, const struct measure *measure,
                         double percent)
{
    if (drawing->is_absolute)
        write_amount(drawing->out, before, measure, percent);
    else
        sink_format(drawing->out, "%s%.2f%%", before, percent);
}

static void write_frame(const struct drawing *drawing, const struct flame_node *node, double left)
{
    struct sink *out = drawing->out;
    const struct flame_tree *tree = &drawing->tree;
    const struct flame_label *label = &tree->labels.items[node->label];
    double width = width_of(drawing, node);
    double top = TOP + (double)node->depth * ROW;
    sink_format(out,
                "<rect class=\"p%d v%u\" x=\"%.1f\" y=\"%.0f\" width=\"%.1f\" height=\"%d\" rx=\"2\"><title>",
                paint_of(drawing, node), node->label % 3, left, top, width - 1, ROW - 1);
    write_text(out, label->name);
    write_figure(drawing, ": ", &drawing->measure, text_percent(node->weight, tree->total));
    if (tree->base_total)
        write_figure(drawing, ", was ", &drawing->base_measure,
                     text_percent(node->base_weight, tree->base_total));
    sink_text(out, *label->place ? "\n" : "");
    write_text(out, label->place);
    sink_text(out, "</title></rect>\n");
    double room = (width - 8) / CHARACTER_WIDTH;
    if (room < 3)
        return;
    sink_format(out, "<text x=\"%.1f\" y=\"%.0f\">", left + 4, top + 13);
    write_fitted_text(out, label->name, (size_t)room);
    sink_text(out, "</text>\n");
}

/* Neighbours that are each too narrow to draw. */
struct strip {
    double left;
    double width;
    uint32_t depth;
};

static void flush_strip(struct sink *out, struct strip *strip)
{
    if (strip->width >= NARROWEST)
        sink_format(out, "<rect class=\"narrow\" x=\"%.1f\" y=\"%.0f\" width=\"%.1f\" height=\"%d\"/>\n",
                    strip->left, TOP + (double)strip->depth * ROW, strip->width - 1, ROW - 1);
    strip->width = 0;
}

static void write_frames(const struct drawing *drawing)
{
    const struct flame_tree *tree = &drawing->tree;
    struct strip strip = {0};
    drawing->lefts[0] = MARGIN;
    sink_text(drawing->out, "<g id=\"frames\">\n");
    for (uint32_t i = 0; i < tree->nodes.count; i++) {
        struct flame_node node = flame_node_at(tree, tree->order[i]);
        if (strip.width > 0 && node.depth > strip.depth)
            continue;
        double left = drawing->lefts[node.depth];
        double width = width_of(drawing, &node);
        drawing->lefts[node.depth] += width;
        if (width >= NARROWEST || node.depth != strip.depth)
            flush_strip(drawing->out, &strip);
        if (width >= NARROWEST) {
            drawing->lefts[node.depth + 1] = left;
            write_frame(drawing, &node, left);
        } else {
            strip = (struct strip){strip.width > 0 ? strip.left : left, strip.width + width, node.depth};
        }
    }
    flush_strip(drawing->out, &strip);
    sink_text(drawing->out, "</g>\n");
}

static void write_legend_entry(struct sink *out, double *left, int paint, const char *text)
{
    sink_format(out, "<rect class=\"p%d\" x=\"%.0f\" y=\"61\" width=\"12\" height=\"12\" rx=\"2\"/>", paint,
                *left);
    sink_format(out, "<text x=\"%.0f\" y=\"71\">%s</text>\n", *left + 17, text);
    *left += 34 + 6.5 * (double)strlen(text);
}

static void write_legend(const struct drawing *drawing)
{
    const struct flame_tree *tree = &drawing->tree;
    double left = MARGIN;
    if (tree->base_total) {
        write_legend_entry(drawing->out, &left, PAINT_UNCHANGED + 4, "Grew");
        write_legend_entry(drawing->out, &left, PAINT_UNCHANGED, "Same");
        write_legend_entry(drawing->out, &left, PAINT_UNCHANGED - 4, "Shrank");
        sink_format(drawing->out, "<text x=\"%.0f\" y=\"71\">Full colour is ", left);
        if (drawing->is_absolute)
            write_amount(drawing->out, "", &drawing->measure, drawing->largest_change);
        else
            sink_format(drawing->out, "%.1f points of share", drawing->largest_change);
        sink_format(drawing->out, ". %.1f%% of the base vanished.</text>\n",
                    text_percent(tree->vanished, tree->base_total));
        return;
    }
    bool is_used[CATEGORY_COUNT] = {0};
    for (uint32_t i = 0; i < tree->labels.count; i++)
        is_used[tree->labels.items[i].category] = true;
    for (enum category category = 0; category < CATEGORY_COUNT; category++) {
        if (is_used[category])
            write_legend_entry(drawing->out, &left, (int)category, profile_category_name(category));
    }
}

static void write_heading(const struct drawing *drawing, bool is_reversed, uint32_t rows)
{
    struct sink *out = drawing->out;
    unsigned decimals = drawing->profile->weight_decimals;
    double height = TOP + (double)rows * ROW + MARGIN;
    sink_format(out,
                "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<svg xmlns=\"http://www.w3.org/2000/svg\" "
                "width=\"%d\" height=\"%.0f\" viewBox=\"0 0 %d %.0f\">\n<title>",
                PAGE_WIDTH, height, PAGE_WIDTH, height);
    write_text(out, drawing->title);
    sink_text(out, "</title>\n<style><![CDATA[\n");
    sink_text(out, svg_page_style);
    sink_text(out, "]]></style>\n<rect id=\"page\" width=\"100%\" height=\"100%\"/>\n");
    sink_format(out, "<text id=\"heading\" x=\"%d\" y=\"30\">", MARGIN);
    write_fitted_text(out, drawing->title, 80);
    sink_format(out, "</text>\n<text x=\"%d\" y=\"49\">", MARGIN);
    if (drawing->tree.base_total || drawing->is_absolute)
        write_amount(out, "", &drawing->measure, 100);
    else
        sink_format(out, "%.*f %s", (int)decimals, (double)drawing->tree.total / pow(10, decimals),
                    drawing->unit);
    if (drawing->tree.base_total)
        write_amount(out, ", was ", &drawing->base_measure, 100);
    sink_format(out, ". Width is share, and %s.</text>\n",
                is_reversed ? "each function stands above its callers"
                            : "each function stands above its callees");
}

/* Printable text has no tab or line break, so those divide the labels. */
static void write_data(const struct drawing *drawing)
{
    struct sink *out = drawing->out;
    const struct flame_tree *tree = &drawing->tree;
    sink_text(out, "<metadata id=\"labels\">");
    for (uint32_t i = 0; i < tree->labels.count; i++) {
        write_text(out, tree->labels.items[i].name);
        sink_character(out, '\t');
        write_text(out, tree->labels.items[i].place);
        sink_character(out, '\n');
    }
    sink_format(out,
                "</metadata>\n<metadata id=\"nodes\" data-count=\"%u\" data-decimals=\"%u\" data-unit=\"%s\"",
                tree->nodes.count, drawing->profile->weight_decimals, drawing->unit);
    if (drawing->is_absolute)
        sink_format(out, " data-amounts=\"%.9g %.9g %d %s\"", drawing->measure.total,
                    drawing->base_measure.total, measure_decimals(&drawing->measure),
                    measure_unit_name(&drawing->measure));
    sink_character(out, '>');
    for (uint32_t i = 0; i < tree->nodes.count; i++) {
        struct flame_node node = flame_node_at(tree, tree->order[i]);
        uint64_t fields[] = {node.depth, node.label, (uint64_t)paint_of(drawing, &node), node.weight,
                             node.base_weight};
        for (size_t field = 0; field < COUNT_OF(fields); field++) {
            if (fields[field])
                sink_decimal(out, fields[field]);
            sink_character(out, field + 1 < COUNT_OF(fields) ? ',' : '\n');
        }
    }
    sink_text(out, "</metadata>\n<script><![CDATA[\n");
    sink_text(out, svg_page_script);
    sink_text(out, "]]></script>\n</svg>\n");
}

static int draw(struct drawing *drawing, const struct svg_style *style, struct error *err)
{
    const char *fallback = drawing->tree.base_total ? "Flame graph of the difference" : "Flame graph";
    drawing->title =
        text_printable(&drawing->tree.arena, bytes_of_string(style->title ? style->title : fallback));
    bool has_counts = !drawing->profile->is_weighted || drawing->profile->weights_are_counts;
    drawing->unit = has_counts ? "samples" : "in weight";
    uint32_t rows = set_scales(drawing);
    drawing->lefts = calloc(rows, sizeof *drawing->lefts);
    if (!drawing->title || !drawing->lefts)
        return error_memory(err);
    write_heading(drawing, style->is_reversed, rows);
    write_legend(drawing);
    write_frames(drawing);
    write_data(drawing);
    return 0;
}

static int measure_base(struct drawing *drawing, const struct profile *base, struct error *err)
{
    struct error cause;
    drawing->base_measure = measure_profile(base);
    if (!drawing->is_absolute)
        return 0;
    drawing->base_scale = drawing->base_measure.total / drawing->measure.total;
    return measure_check_alike(&drawing->measure, &drawing->base_measure, &cause)
               ? error_set(err, "the amounts of the profile and its base cannot be compared: %s",
                           cause.message)
               : 0;
}

int svg_write(const struct profile *profile, const struct profile *base, const struct svg_style *style,
              struct sink *out, struct error *err)
{
    struct drawing drawing = {.profile = profile,
                              .out = out,
                              .measure = measure_profile(profile),
                              .is_absolute = style->is_absolute,
                              .base_scale = 1};
    int status = flame_tree_build(&drawing.tree, profile, base, style, err);
    if (status == 0 && base)
        status = measure_base(&drawing, base, err);
    if (status == 0)
        status = draw(&drawing, style, err);
    free(drawing.lefts);
    flame_tree_free(&drawing.tree);
    return status;
}
