/* SPDX-License-Identifier: MIT */
/* The differential flame graph. A frame is as wide as the mean of its two sides, so new and vanished paths both show.
 */
#include "base/fit.h"
#include "base/forest.h"
#include "base/plot.h"
#include "ensemble/diff.h"
#include "ensemble/rows.h"

#include <math.h>
#include <string.h>

enum { MOST_ROWS = 100, MOST_FRAMES = 10000, TIP_NAME_WIDTH = 300 };
static const double least_width = 0.0005, hottest_change = 0.5, least_sure_heat = 0.35;

struct frame {
    double size, children;    /* costs */
    double width, next_child; /* shares of the whole width */
};

static int by_name(const void *left, const void *right, void *context)
{
    const struct ipro_ensemble_node *nodes = context;
    return strcmp(nodes[*(const ipro_id *)left].name, nodes[*(const ipro_id *)right].name);
}

static void add_frame(struct ipro_table *table, struct ipro_plot *plot, const struct ipro_diff *diff, ipro_id id,
                      const struct frame *frame)
{
    const struct ipro_ensemble_node *node = &diff->ensemble->nodes.items[id];
    const struct ipro_change *change = &diff->rows[id].change;
    bool is_sure = ipro_change_is_significant(change);
    char *tip = ipro_function_label(node->name, TIP_NAME_WIDTH);
    ipro_append(&tip, ": ", "%s before, %s after",
                isnan(change->before) ? "none" : ipro_show_shown(diff->ensemble, change->before).text,
                isnan(change->after) ? "none" : ipro_show_shown(diff->ensemble, change->after).text);
    if (change->before > 0 && !isnan(change->after))
        ipro_append(&tip, ", ", "%s", ipro_show_change(change->after / change->before - 1).text);
    if (!isnan(change->margin))
        ipro_append(&tip, ", ", "%s", is_sure ? "significant" : "within the noise");
    double heat = ipro_diff_loss(diff, &diff->rows[id]) / frame->size / hottest_change;
    heat = is_sure ? copysign(fmax(fabs(heat), least_sure_heat), heat) : heat;
    ipro_plot_add_tile(table, plot,
                       (struct ipro_tile){node->name, NULL, tip, node->depth - 1, frame->next_child, frame->width,
                                          isnan(heat) ? 0 : heat, !is_sure});
    free(tip);
}

void ipro_diff_add_flames(struct ipro_table *table, const struct ipro_diff *diff)
{
    const struct ipro_ensemble *ensemble = diff->ensemble;
    struct ipro_plot *plot =
        ipro_table_add_plot(table, (struct ipro_plot){.kind = IPRO_PLOT_FLAMES, .title = "Where it changed"});
    struct frame *frames = ipro_alloc(ensemble->nodes.count, sizeof *frames);
    for (size_t id = ensemble->nodes.count; id-- > 1;) {
        double own = (fmax(diff->rows[id].change.before, 0) + fmax(diff->rows[id].change.after, 0)) / 2;
        frames[id].size = fmax(own, frames[id].children);
        frames[ensemble->nodes.items[id].parent].children += frames[id].size;
    }
    struct ipro_forest forest = ipro_forest_arrange(&ensemble->nodes.set, by_name, ensemble->nodes.items);
    size_t left_out = 0;
    for (size_t i = 1; i < ensemble->nodes.count && frames->children > 0; i++) {
        ipro_id id = forest.order[i];
        struct frame *frame = &frames[id], *parent = &frames[ensemble->nodes.items[id].parent];
        frame->width = frame->size / frames->children;
        frame->next_child = parent->next_child;
        parent->next_child += frame->width;
        if (frame->width >= least_width && ensemble->nodes.items[id].depth <= MOST_ROWS &&
            plot->tiles.count < MOST_FRAMES)
            add_frame(table, plot, diff, id, frame);
        else
            left_out++;
    }
    char *caption = ipro_format(
        "Callees hang below their callers, and width is the mean cost of both sides. Orange got worse and blue better; "
        "a pale frame's change is within the noise. Point at a frame for its figures.");
    if (left_out > 0)
        ipro_append(&caption, " ", "%s too narrow or too deep to draw; --function narrows the graph.",
                    ipro_show_counted((double)left_out, "frame is", "frames are").text);
    plot->caption = ipro_intern_owned(&table->strings, caption);
    ipro_forest_free(&forest);
    free(frames);
}
