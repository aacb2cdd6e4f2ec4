/* SPDX-License-Identifier: MIT */
/* The view `scaling`. Scripts get a row for each configuration; people get them side by side, while they fit. */
#include "base/units.h"
#include "ensemble/rows.h"
#include "ensemble/scaling_study.h"

#include <math.h>

enum { MOST_SIDE_BY_SIDE = 8, USUAL_LOSERS = 5, MOST_DEPTH = 5 };
static const double least_loser_share = 0.01;

enum part { ALL, MPI, NODES, OPENMP, PARTS };

/* clang-format off */
#define OWN(field) #field, offsetof(struct ipro_configuration, field)
#define POP(field) NULL, offsetof(struct ipro_configuration, pop.field)
/* clang-format on */

static const struct figure {
    const char *key; /* NULL for those of ipro_pop_fields */
    size_t offset;
    const char *title;
    size_t depth;
    enum ipro_column_type type;
    enum part part;
} figures[] = {
    {OWN(runs), "Runs", 0, IPRO_COLUMN_COUNT, ALL},
    {POP(elapsed_time), "Elapsed time", 0, IPRO_COLUMN_SECONDS, ALL},
    {OWN(elapsed_stddev), "Deviation", 1, IPRO_COLUMN_SECONDS, ALL},
    {OWN(speedup), "Speed-up", 0, IPRO_COLUMN_RATIO, ALL},
    {OWN(ideal_speedup), "Ideal", 1, IPRO_COLUMN_RATIO, ALL},
    {OWN(scaling_efficiency), "Share of the ideal", 1, IPRO_COLUMN_SHARE, ALL},
    {OWN(global_efficiency), "Global efficiency", 0, IPRO_COLUMN_SHARE, ALL},
    {POP(parallel_efficiency), "Parallel efficiency", 1, IPRO_COLUMN_SHARE, ALL},
    {POP(mpi_parallel_efficiency), "MPI", 2, IPRO_COLUMN_SHARE, MPI},
    {POP(mpi_communication_efficiency), "Communication", 3, IPRO_COLUMN_SHARE, MPI},
    {POP(mpi_load_balance), "Load balance", 3, IPRO_COLUMN_SHARE, MPI},
    {POP(mpi_load_balance_in), "Within nodes", 4, IPRO_COLUMN_SHARE, NODES},
    {POP(mpi_load_balance_out), "Between nodes", 4, IPRO_COLUMN_SHARE, NODES},
    {POP(omp_parallel_efficiency), "OpenMP", 2, IPRO_COLUMN_SHARE, OPENMP},
    {POP(omp_serialization_efficiency), "Serialisation", 3, IPRO_COLUMN_SHARE, OPENMP},
    {POP(omp_load_balance), "Load balance", 3, IPRO_COLUMN_SHARE, OPENMP},
    {POP(omp_scheduling_efficiency), "Scheduling", 3, IPRO_COLUMN_SHARE, OPENMP},
    {POP(device_offload_efficiency), "Device offload", 2, IPRO_COLUMN_SHARE, ALL},
    {OWN(computation_scalability), "Computation scalability", 1, IPRO_COLUMN_SHARE, ALL},
    {OWN(instruction_scaling), "Instructions", 2, IPRO_COLUMN_SHARE, ALL},
    {OWN(ipc_scaling), "Instructions a cycle", 2, IPRO_COLUMN_SHARE, ALL},
    {OWN(frequency_scaling), "Frequency", 2, IPRO_COLUMN_SHARE, ALL},
    {POP(gpu_parallel_efficiency), "Device efficiency", 0, IPRO_COLUMN_SHARE, ALL},
    {POP(gpu_load_balance), "Load balance", 1, IPRO_COLUMN_SHARE, ALL},
    {POP(gpu_communication_efficiency), "Communication", 1, IPRO_COLUMN_SHARE, ALL},
    {POP(gpu_orchestration_efficiency), "Orchestration", 1, IPRO_COLUMN_SHARE, ALL},
    {POP(ipc), "Instructions a cycle", 0, IPRO_COLUMN_AMOUNT, ALL},
    {OWN(frequency), "Cycles a second", 0, IPRO_COLUMN_AMOUNT, ALL},
};

typedef IPRO_VECTOR(struct ipro_column) column_list;
typedef IPRO_VECTOR(struct ipro_cell) cell_list;

static double value_of(const struct ipro_configuration *configuration, const struct figure *figure)
{
    return *(const double *)((const char *)configuration + figure->offset);
}

static const char *why_absent(const struct ipro_configuration *own, size_t offset)
{
    if (offset == offsetof(struct ipro_configuration, elapsed_stddev))
        return "it takes two runs with a time on the clock";
    if (own->is_estimated || own->reference->is_estimated)
        return "some run has no POP metrics, and its profile does not give this";
    if (offset >= offsetof(struct ipro_configuration, instruction_scaling) ||
        offset == offsetof(struct ipro_configuration, frequency))
        return "no hardware counters were read";
    return "the runs do not give it; ipro report --view pop says why";
}

static void add_row(struct ipro_table *table, const struct ipro_configuration *own, bool is_for_people)
{
    cell_list cells = {0};
    IPRO_PUSH(cells, ipro_text(own->group));
    IPRO_PUSH(cells, ipro_text(own->label));
    IPRO_PUSH(cells, ipro_number(own->count));
    IPRO_PUSH(cells, ipro_text(own->is_strong ? "strong" : "weak"));
    IPRO_PUSH(cells, ipro_text(own->is_estimated ? "estimated" : "measured"));
    for (const struct figure *figure = figures; figure < figures + IPRO_COUNT_OF(figures); figure++)
        if (figure->key)
            IPRO_PUSH(cells,
                      ipro_number_or(value_of(own, figure), is_for_people ? NULL : why_absent(own, figure->offset)));
    for (const struct ipro_pop_field *field = ipro_pop_fields; field->name; field++)
        IPRO_PUSH(cells, ipro_number_or(*ipro_pop_field_of(&own->pop, field),
                                        is_for_people                       ? NULL
                                        : field->needs == IPRO_POP_GPU      ? "no GPU was measured"
                                        : field->needs == IPRO_POP_COUNTERS ? "no hardware counters were read"
                                                                            : why_absent(own, field->offset)));
    ipro_table_add_row(table, cells.items);
    free(cells.items);
}

/* People get only these in a list. */
static const char *short_title(size_t offset)
{
    static const struct {
        size_t offset;
        const char *title;
    } titles[] = {
        {offsetof(struct ipro_configuration, runs), "Runs"},
        {offsetof(struct ipro_configuration, speedup), "Speed-up"},
        {offsetof(struct ipro_configuration, global_efficiency), "Global"},
        {offsetof(struct ipro_configuration, computation_scalability), "Computation"},
        {offsetof(struct ipro_configuration, pop.parallel_efficiency), "Parallel"},
        {offsetof(struct ipro_configuration, pop.mpi_parallel_efficiency), "MPI"},
        {offsetof(struct ipro_configuration, pop.omp_parallel_efficiency), "OpenMP"},
        {offsetof(struct ipro_configuration, pop.elapsed_time), "Elapsed"},
    };
    for (size_t i = 0; i < IPRO_COUNT_OF(titles); i++)
        if (titles[i].offset == offset)
            return titles[i].title;
    return NULL;
}

static void list_configurations(struct ipro_table *table, const struct ipro_scaling *study)
{
    static const enum ipro_column_type types[] = {[IPRO_POP_COUNT] = IPRO_COLUMN_AMOUNT,
                                                  [IPRO_POP_SECONDS] = IPRO_COLUMN_SECONDS,
                                                  [IPRO_POP_RATIO] = IPRO_COLUMN_AMOUNT,
                                                  [IPRO_POP_EFFICIENCY] = IPRO_COLUMN_SHARE};
    column_list columns = {0};
    IPRO_PUSH(columns, {study->ensemble->group_keys.count > 0 ? "group" : NULL, "Group", IPRO_COLUMN_TEXT});
    IPRO_PUSH(columns, {"configuration", "Count", IPRO_COLUMN_TEXT});
    IPRO_PUSH(columns, {"count", NULL, IPRO_COLUMN_AMOUNT});
    IPRO_PUSH(columns, {"mode", NULL, IPRO_COLUMN_TEXT});
    IPRO_PUSH(columns, {"source", NULL, IPRO_COLUMN_TEXT});
    for (const struct figure *figure = figures; figure < figures + IPRO_COUNT_OF(figures); figure++)
        if (figure->key)
            IPRO_PUSH(columns, {figure->key, short_title(figure->offset), figure->type});
    for (const struct ipro_pop_field *field = ipro_pop_fields; field->name; field++)
        IPRO_PUSH(columns, {field->name, short_title(offsetof(struct ipro_configuration, pop) + field->offset),
                            types[field->unit]});
    ipro_table_init(table, "scaling", columns.items, columns.count);
    free(columns.items);
    for (size_t i = 0; i < study->count; i++)
        add_row(table, &study->configurations[i], study->options->rows.is_for_people);
}

/* A row has one type here, and a column has many, so the cells are text. */
static struct ipro_cell shown(struct ipro_table *table, enum ipro_column_type type, double value)
{
    if (!isfinite(value))
        return ipro_text("-");
    if (type == IPRO_COLUMN_RATIO)
        return ipro_text(ipro_intern_format(&table->strings, "%.*fx", value < 10 ? 2 : value < 100 ? 1 : 0, value));
    return ipro_text(ipro_intern(&table->strings, (type == IPRO_COLUMN_SECONDS ? ipro_show_seconds
                                                   : type == IPRO_COLUMN_SHARE ? ipro_show_share
                                                   : type == IPRO_COLUMN_BYTES ? ipro_show_bytes
                                                                               : ipro_show_amount)(value)
                                                      .text));
}

static void add_figures(struct ipro_table *table, const struct ipro_scaling *study, struct ipro_cell *cells)
{
    bool has_part[PARTS] = {[ALL] = true};
    for (size_t i = 0; i < study->count; i++) {
        const struct ipro_pop *pop = &study->configurations[i].pop;
        has_part[MPI] |= pop->num_mpi_ranks > 0;
        has_part[NODES] |= pop->num_nodes > 1;
        has_part[OPENMP] |= pop->num_cpus > fmax(pop->num_mpi_ranks, 1);
    }
    ipro_id above[MOST_DEPTH + 1] = {0};
    for (const struct figure *figure = figures; figure < figures + IPRO_COUNT_OF(figures); figure++) {
        bool is_known = false;
        for (size_t i = 0; i < study->count; i++) {
            cells[1 + i] = shown(table, figure->type, value_of(&study->configurations[i], figure));
            is_known |= isfinite(value_of(&study->configurations[i], figure));
        }
        above[figure->depth + 1] = above[figure->depth];
        if (!is_known || !has_part[figure->part])
            continue;
        above[figure->depth + 1] = ipro_table_add_path(table, above[figure->depth], figure->title);
        cells[0] = ipro_path(above[figure->depth + 1]);
        ipro_table_add_row(table, cells);
    }
}

static int by_share(const void *left, const void *right, void *context)
{
    (void)context;
    int order = IPRO_COMPARE(((const struct ipro_loss *)right)->share, ((const struct ipro_loss *)left)->share);
    return order ? order
                 : IPRO_COMPARE(((const struct ipro_loss *)left)->node, ((const struct ipro_loss *)right)->node);
}

/* The worst of any group, each path once. */
static ipro_loss_list worst_losses(const struct ipro_scaling *study)
{
    ipro_loss_list losses = ipro_find_losses(study);
    bool *is_listed = ipro_alloc(study->ensemble->nodes.count, sizeof *is_listed);
    size_t count = 0, limit = study->options->rows.limit ? study->options->rows.limit : USUAL_LOSERS;
    ipro_sort(losses.items, losses.count, sizeof *losses.items, by_share, NULL);
    for (size_t i = 0; i < losses.count && count < limit; i++) {
        if (losses.items[i].share >= least_loser_share && !is_listed[losses.items[i].node])
            losses.items[count++] = losses.items[i];
        is_listed[losses.items[i].node] = true;
    }
    losses.count = count;
    free(is_listed);
    return losses;
}

static void add_losers(struct ipro_table *table, const struct ipro_scaling *study, struct ipro_cell *cells)
{
    ipro_loss_list losses = worst_losses(study);
    double *costs = ipro_alloc(study->count + 1, sizeof *costs);
    ipro_id heading = ipro_table_add_path(table, 0, "Paths that lose the most");
    for (size_t i = 0; i <= study->count; i++)
        cells[i] = i == 0 ? ipro_path(heading) : ipro_null(NULL);
    if (losses.count > 0) {
        ipro_table_add_row(table, cells);
        ipro_table_note(table, "A path shows its own %s on its busiest thread, less the ideal; --view losses has all.",
                        study->ensemble->metrics[0].name);
    }
    for (size_t place = 0; place < losses.count; place++) {
        char *name = ipro_loser_name(study->ensemble, losses.items[place].node);
        ipro_own_costs(costs, study, losses.items[place].node);
        cells[0] = ipro_path(ipro_table_add_path(table, heading, name));
        for (size_t i = 0; i < study->count; i++) {
            const struct ipro_configuration *own = &study->configurations[i];
            double ideal = costs[own->reference - study->configurations] / own->ideal_speedup;
            cells[1 + i] = own == own->reference ? ipro_null(NULL)
                                                 : shown(table, ipro_shown_type(study->ensemble), costs[i] - ideal);
        }
        ipro_table_add_row(table, cells);
        free(name);
    }
    free(costs);
    free(losses.items);
}

static void note_losers(struct ipro_table *table, const struct ipro_scaling *study)
{
    ipro_loss_list losses = worst_losses(study);
    char *list = NULL;
    for (size_t i = 0; i < losses.count; i++) {
        char *name = ipro_loser_name(study->ensemble, losses.items[i].node);
        ipro_append(&list, ", ", "%.200s (%s)", name, ipro_show_share(losses.items[i].share).text);
        free(name);
    }
    if (list)
        ipro_table_note(table, "These lose the most at the largest count: %s; --view losses has all.", list);
    free(list);
    free(losses.items);
}

static void set_side_by_side(struct ipro_table *table, const struct ipro_scaling *study)
{
    struct ipro_column columns[1 + MOST_SIDE_BY_SIDE] = {{NULL, study->label_name, IPRO_COLUMN_PATH}};
    struct ipro_cell cells[1 + MOST_SIDE_BY_SIDE];
    for (size_t i = 0; i < study->count; i++)
        columns[1 + i] = (struct ipro_column){NULL, study->configurations[i].title, IPRO_COLUMN_AMOUNT};
    ipro_table_init(table, "scaling", columns, 1 + study->count);
    table->indent = 2;
    add_figures(table, study, cells);
    add_losers(table, study, cells);
}

int ipro_ensemble_scaling(struct ipro_table *table, const struct ipro_ensemble *ensemble,
                          const struct ipro_ensemble_options *options, struct ipro_error *error)
{
    struct ipro_scaling study;
    int result = ipro_scaling_begin(&study, ensemble, options, error);
    if (result != 0)
        return result;
    if (options->rows.is_for_people && study.count <= MOST_SIDE_BY_SIDE) {
        set_side_by_side(table, &study);
    } else {
        list_configurations(table, &study);
        note_losers(table, &study);
    }
    ipro_describe_scaling(table, &study);
    ipro_add_scaling_notes(table, &study, 0);
    if (options->has_plots)
        ipro_plot_scaling(table, &study);
    ipro_scaling_free(&study);
    return 0;
}
