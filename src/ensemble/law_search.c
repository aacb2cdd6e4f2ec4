/* SPDX-License-Identifier: MIT */
/* There are 29 million laws of two terms in two parameters. So all those with only common factors are screened, and
 * the best are improved by changing one factor at a time. With one parameter, that tries every single term. */
#include "ensemble/law_search.h"

#include "base/memory.h"
#include "base/statistics.h"

#include <math.h>
#include <string.h>

enum { MOST_SEARCHED_POINTS = 64, SCREENED_PAIRS = 4, MOST_ROUNDS = 4, MOST_STEPS = 100 };
/* How far behind the best score a law is forgotten, widens a forecast, and is named. */
static const double hopeless = 8, conceivable = 6, close_behind = 1.5;

struct search {
    const struct ipro_law_data *data;
    size_t parameters;
    struct ipro_likely_laws *laws;
};

void ipro_tabulate_factors(double *factors, double x)
{
    for (size_t i = 0; i < IPRO_FACTORS; i++) {
        const struct ipro_factor *factor = &ipro_factors[i];
        bool is_plain_log = factor->numerator == 0 && factor->log_exponent == 1;
        factors[i] = x < 1 && factor->log_exponent && !is_plain_log ? NAN : ipro_factor_at(factor, x);
    }
}

static int compare_terms(struct ipro_term left, struct ipro_term right)
{
    return memcmp(left.factors, right.factors, sizeof left.factors);
}

static bool have_same_terms(const struct ipro_law *left, const struct ipro_law *right)
{
    return left->term_count == right->term_count &&
           memcmp(left->terms, right->terms, left->term_count * sizeof *left->terms) == 0;
}

static double score_to_beat(const struct ipro_likely_laws *laws)
{
    return laws->count == 0 ? INFINITY
                            : fmin(laws->fits[0].score + hopeless,
                                   laws->count == IPRO_KEPT_LAWS ? laws->fits[IPRO_KEPT_LAWS - 1].score : INFINITY);
}

static void keep(struct ipro_likely_laws *laws, const struct ipro_fitted_law *fit)
{
    if (!(fit->score < score_to_beat(laws)))
        return;
    for (size_t i = 0; i < laws->count; i++)
        if (have_same_terms(&laws->fits[i].law, &fit->law) && laws->fits[i].law.has_constant == fit->law.has_constant)
            return;
    laws->count += laws->count < IPRO_KEPT_LAWS;
    size_t place = laws->count - 1;
    for (; place > 0 && laws->fits[place - 1].score > fit->score; place--)
        laws->fits[place] = laws->fits[place - 1];
    laws->fits[place] = *fit;
}

/* Gives its score, which is exact if it is below `limit`. */
static double consider(const struct search *search, struct ipro_law form, double limit)
{
    struct ipro_fitted_law fits[2];
    if (form.term_count == 2 && compare_terms(form.terms[0], form.terms[1]) > 0)
        form = (struct ipro_law){.terms = {form.terms[1], form.terms[0]}, .term_count = 2};
    if (form.term_count > 0 && compare_terms(form.terms[0], (struct ipro_term){0}) == 0)
        return INFINITY;
    ipro_fit_law(search->data, &form, fmax(limit, score_to_beat(search->laws)), fits);
    keep(search->laws, &fits[0]);
    keep(search->laws, &fits[1]);
    return fmin(fits[0].score, fits[1].score);
}

static void improve(const struct search *search, struct ipro_law form)
{
    double best = consider(search, form, INFINITY);
    size_t slots = form.term_count * search->parameters;
    for (size_t turn = 0, settled = 0; settled < slots && turn < MOST_ROUNDS * slots; turn++, settled++) {
        struct ipro_law changed = form;
        unsigned char *slot = &changed.terms[turn % slots / search->parameters].factors[turn % search->parameters];
        for (*slot = 0; *slot < IPRO_FACTORS; ++*slot) {
            double score = consider(search, changed, best);
            if (score < best) {
                best = score;
                form = changed;
                settled = 0;
            }
        }
    }
}

struct screened_term {
    struct ipro_term term;
    double column[MOST_SEARCHED_POINTS]; /* of length 1, and with no part along the constant */
    double along;                        /* the measurements' part along it */
    double handicap;                     /* its rarity, as a factor for a sum of squares */
};

struct screened_law {
    double squares;
    struct ipro_law form;
};

static void keep_screened(struct screened_law *best, size_t count, struct screened_law law)
{
    for (size_t place = count; place-- > 0 && law.squares < best[place].squares;) {
        if (place + 1 < count)
            best[place + 1] = best[place];
        best[place] = law;
    }
}

/* Gives their number, and in `squares` what a constant leaves unexplained. */
static size_t list_common_terms(const struct search *search, struct screened_term *terms, double *squares)
{
    const struct ipro_law_data *data = search->data;
    double constant[MOST_SEARCHED_POINTS], rest[MOST_SEARCHED_POINTS];
    memcpy(constant, data->weights, data->count * sizeof *constant);
    memcpy(rest, data->targets, data->count * sizeof *rest);
    ipro_normalise(constant, data->count);
    ipro_project_out(rest, constant, data->count);
    *squares = ipro_dot(rest, rest, data->count);
    size_t count = 0, all = search->parameters == 1 ? IPRO_COMMON_FACTORS : IPRO_COMMON_FACTORS * IPRO_COMMON_FACTORS;
    for (size_t index = 1; index < all; index++) {
        struct screened_term *term = &terms[count];
        term->term = (struct ipro_term){
            {(unsigned char)(index % IPRO_COMMON_FACTORS), (unsigned char)(index / IPRO_COMMON_FACTORS)}};
        for (size_t i = 0; i < data->count; i++)
            term->column[i] = data->weights[i] * ipro_term_at_point(term->term, &data->points[i]);
        double explained = fabs(ipro_project_out(term->column, constant, data->count));
        double length = ipro_normalise(term->column, data->count);
        term->along = ipro_dot(term->column, rest, data->count);
        term->handicap = exp(2 * ipro_term_rarity(term->term) / (double)data->count);
        count += isfinite(length) && length > 1e-7 * explained;
    }
    return count;
}

static void search_all(const struct search *search)
{
    struct screened_term terms[IPRO_COMMON_FACTORS * IPRO_COMMON_FACTORS];
    struct screened_law single = {INFINITY, {.term_count = 1}}, pairs[SCREENED_PAIRS];
    double squares;
    size_t count = list_common_terms(search, terms, &squares);
    for (size_t i = 0; i < SCREENED_PAIRS; i++)
        pairs[i] = (struct screened_law){.squares = INFINITY};
    squares *= 1 + 1e-10; /* so that rounding leaves no exact law with 0, where its handicap would not count */
    for (const struct screened_term *one = terms; one < terms + count; one++) {
        double left = squares - one->along * one->along;
        keep_screened(&single, 1, (struct screened_law){left * one->handicap, {.terms = {one->term}, .term_count = 1}});
        for (const struct screened_term *other = terms; other < one; other++) {
            double overlap = ipro_dot(one->column, other->column, search->data->count);
            double more = other->along - overlap * one->along, own = 1 - overlap * overlap;
            if (own > 1e-10)
                keep_screened(pairs, SCREENED_PAIRS,
                              (struct screened_law){fabs(left - more * more / own) * one->handicap * other->handicap,
                                                    {.terms = {one->term, other->term}, .term_count = 2}});
        }
    }
    consider(search, (struct ipro_law){0}, INFINITY);
    improve(search, single.form);
    for (size_t i = 0; i < SCREENED_PAIRS && pairs[i].form.term_count > 0; i++)
        consider(search, pairs[i].form, -INFINITY);
    if (pairs[0].form.term_count > 0)
        improve(search, pairs[0].form);
}

/* Steps by the golden ratio, since an even stride could fall into step with the rows of a grid. */
static void thin_out(struct ipro_law_point *few, const struct ipro_law_data *data)
{
    for (size_t i = 0; i < MOST_SEARCHED_POINTS; i++) {
        size_t first = i * data->count / MOST_SEARCHED_POINTS, end = (i + 1) * data->count / MOST_SEARCHED_POINTS;
        few[i] = data->points[first + (size_t)(fmod((double)i * 0.6180339887, 1) * (double)(end - first))];
    }
}

void ipro_find_laws(struct ipro_likely_laws *laws, const struct ipro_law_data *data, size_t parameters)
{
    laws->count = 0;
    if (data->count <= MOST_SEARCHED_POINTS) {
        search_all(&(struct search){data, parameters, laws});
        return;
    }
    struct ipro_law_point points[MOST_SEARCHED_POINTS];
    struct ipro_law_data few;
    struct ipro_likely_laws shortlist = {.count = 0};
    thin_out(points, data);
    ipro_law_data_init(&few, points, MOST_SEARCHED_POINTS, data->resolution);
    search_all(&(struct search){&few, parameters, &shortlist});
    consider(&(struct search){data, parameters, laws}, (struct ipro_law){0}, INFINITY);
    for (size_t i = 0; i < shortlist.count; i++)
        consider(&(struct search){data, parameters, laws}, shortlist.fits[i].law, -INFINITY);
    ipro_law_data_free(&few);
}

const struct ipro_law *ipro_rival_law(const struct ipro_likely_laws *laws)
{
    for (size_t i = 1; i < laws->count && laws->fits[i].score < laws->fits[0].score + close_behind; i++)
        if (!have_same_terms(&laws->fits[i].law, &laws->fits[0].law))
            return &laws->fits[i].law;
    return NULL;
}

/* What one law expects of a run: Student's distribution about its value. */
struct opinion {
    double weight, value, deviation, freedom;
};

static double weight_below(const struct opinion *opinions, size_t count, double edge)
{
    double weight = 0;
    for (const struct opinion *opinion = opinions; opinion < opinions + count; opinion++) {
        double distance = fabs(edge - opinion->value);
        double tail = distance > 0 ? ipro_student_tail(distance / opinion->deviation, opinion->freedom) : 0.5;
        weight += opinion->weight * (edge < opinion->value ? tail : 1 - tail);
    }
    return weight;
}

/* Steps out from the best law's value in the direction of `sign`, and then bisects. */
static double edge_of(const struct opinion *opinions, size_t count, double sign)
{
    const double tail = 0.025;
    double all = weight_below(opinions, count, INFINITY), near = 0, far = INFINITY;
    double distance = 2 * opinions->deviation;
    for (int turn = 0; turn < MOST_STEPS && distance > 0; turn++) {
        double below = weight_below(opinions, count, opinions->value + sign * distance) / all;
        double beyond = sign < 0 ? below : 1 - below;
        if (fabs(beyond - tail) < tail / 100)
            break;
        *(beyond > tail ? &near : &far) = distance;
        distance = isinf(far) ? 2 * distance : (near + far) / 2;
    }
    return opinions->value + sign * distance;
}

struct ipro_forecast ipro_forecast_at(const struct ipro_likely_laws *laws, const struct ipro_law_data *data,
                                      const double *at)
{
    struct opinion opinions[IPRO_KEPT_LAWS];
    size_t count = 0;
    for (const struct ipro_fitted_law *fit = laws->fits; fit < laws->fits + laws->count; fit++) {
        double behind = fit->score - laws->fits[0].score;
        struct opinion opinion = {exp(-behind), ipro_law_at(&fit->law, at), ipro_forecast_deviation(data, fit, at),
                                  fit->freedom};
        if (behind < conceivable && isfinite(opinion.value + opinion.deviation))
            opinions[count++] = opinion;
        if (count == 0)
            break;
    }
    return count > 0
               ? (struct ipro_forecast){opinions->value, edge_of(opinions, count, -1), edge_of(opinions, count, 1)}
               : (struct ipro_forecast){NAN, NAN, NAN};
}
