/* SPDX-License-Identifier: MIT */
#include "base/sample.h"

#include "base/memory.h"
#include "base/statistics.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

enum { MOST_FOR_SHAPIRO_WILK = 5000 };

void ipro_moments_add(struct ipro_moments *moments, double value)
{
    double squares = moments->count > 1 ? moments->variance * (moments->count - 1) : 0, step = value - moments->mean;
    moments->mean += step / ++moments->count;
    moments->variance = moments->count > 1 ? (squares + step * (value - moments->mean)) / (moments->count - 1) : NAN;
}

/* About the first value, so that equal values have exactly their own mean, and no spread. */
struct ipro_moments ipro_moments_of(const double *values, size_t count)
{
    double offset = 0, squares = 0;
    for (size_t i = 0; i < count; i++)
        offset += values[i] - values[0];
    double mean = count > 0 ? values[0] + offset / (double)count : NAN;
    for (size_t i = 0; i < count; i++)
        squares += (values[i] - mean) * (values[i] - mean);
    return (struct ipro_moments){(double)count, mean, count > 1 ? squares / (double)(count - 1) : NAN};
}

/* Gives the number of pairs that were out of order. Several times as fast as qsort, too. */
static double merge_sort(double *values, size_t count)
{
    double *spare = ipro_alloc(count, sizeof *spare), *from = values, *to = spare;
    size_t inversions = 0;
    for (size_t width = 1; width < count; width *= 2) {
        for (size_t start = 0; start < count; start += 2 * width) {
            size_t middle = start + width < count ? start + width : count,
                   end = middle + width < count ? middle + width : count;
            size_t left = start, right = middle, place = start;
            while (left < middle && right < end) {
                size_t is_right = from[right] < from[left];
                to[place++] = from[is_right ? right : left];
                inversions += is_right * (middle - left);
                right += is_right;
                left += 1 - is_right;
            }
            while (left < middle)
                to[place++] = from[left++];
            while (right < end)
                to[place++] = from[right++];
        }
        double *sorted = to;
        to = from;
        from = sorted;
    }
    if (from != values)
        memcpy(values, from, count * sizeof *values);
    free(spare);
    return (double)inversions;
}

void ipro_sort_numbers(double *values, size_t count)
{
    merge_sort(values, count);
}

double ipro_percentile(const double *sorted, size_t count, double percent)
{
    if (count == 0)
        return NAN;
    double place = (double)(count - 1) * percent / 100;
    size_t below = (size_t)place;
    return below + 1 < count ? sorted[below] + (place - (double)below) * (sorted[below + 1] - sorted[below])
                             : sorted[count - 1];
}

struct ipro_fences ipro_fences_of(const double *sorted, size_t count)
{
    double low = ipro_percentile(sorted, count, 25), high = ipro_percentile(sorted, count, 75);
    return (struct ipro_fences){low - 1.5 * (high - low), high + 1.5 * (high - low)};
}

double ipro_pearson(const double *x, const double *y, size_t count)
{
    struct ipro_moments of_x = ipro_moments_of(x, count), of_y = ipro_moments_of(y, count);
    double products = 0;
    for (size_t i = 0; i < count; i++)
        products += (x[i] - of_x.mean) * (y[i] - of_y.mean);
    double r = products / (of_x.count - 1) / sqrt(of_x.variance) / sqrt(of_y.variance);
    return isfinite(r) ? fmax(-1, fmin(r, 1)) : NAN;
}

struct pair {
    double first, second;
};

static int by_first_then_second(const void *left_item, const void *right_item, void *context)
{
    const struct pair *left = left_item, *right = right_item;
    (void)context;
    return left->first != right->first ? IPRO_COMPARE(left->first, right->first)
                                       : IPRO_COMPARE(left->second, right->second);
}

/* With NULL for `second`, each value's place stands there. */
static struct pair *sorted_pairs(const double *first, const double *second, size_t count)
{
    struct pair *pairs = ipro_alloc(count, sizeof *pairs);
    for (size_t i = 0; i < count; i++)
        pairs[i] = (struct pair){first[i], second ? second[i] : (double)i};
    ipro_sort(pairs, count, sizeof *pairs, by_first_then_second, NULL);
    return pairs;
}

/* Ties share the mean of their ranks. */
static double *ranks_of(const double *values, size_t count)
{
    struct pair *pairs = sorted_pairs(values, NULL, count);
    double *ranks = ipro_alloc(count, sizeof *ranks);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && pairs[end].first == pairs[first].first)
            end++;
        for (size_t i = first; i < end; i++)
            ranks[(size_t)pairs[i].second] = (double)(first + end) / 2;
    }
    free(pairs);
    return ranks;
}

double ipro_spearman(const double *x, const double *y, size_t count)
{
    double *of_x = ranks_of(x, count), *of_y = ranks_of(y, count), r = ipro_pearson(of_x, of_y, count);
    free(of_x);
    free(of_y);
    return r;
}

/* Knight's method: in the order of x, the discordant pairs are those that sorting y must exchange. */
double ipro_kendall(const double *x, const double *y, size_t count)
{
    struct pair *pairs = sorted_pairs(x, y, count);
    double *later = ipro_alloc(count, sizeof *later), tied_in_x = 0, tied_in_y = 0, tied_in_both = 0;
    for (size_t i = 0, same_x = 0, same_both = 0; i < count; i++) {
        same_x = i > 0 && pairs[i].first == pairs[i - 1].first ? same_x + 1 : 0;
        same_both = same_x > 0 && pairs[i].second == pairs[i - 1].second ? same_both + 1 : 0;
        tied_in_x += (double)same_x;
        tied_in_both += (double)same_both;
        later[i] = pairs[i].second;
    }
    double discordant = merge_sort(later, count), all = (double)count * ((double)count - 1) / 2;
    for (size_t i = 1, same_y = 0; i < count; i++) {
        same_y = later[i] == later[i - 1] ? same_y + 1 : 0;
        tied_in_y += (double)same_y;
    }
    free(later);
    free(pairs);
    double tau =
        (all - tied_in_x - tied_in_y + tied_in_both - 2 * discordant) / sqrt((all - tied_in_x) * (all - tied_in_y));
    return isfinite(tau) ? tau : NAN;
}

#define POLYNOMIAL(x, ...) \
    polynomial(x, (const double[]){__VA_ARGS__}, sizeof((double[]){__VA_ARGS__}) / sizeof(double))

/* The constant comes first. */
static double polynomial(double x, const double *coefficients, size_t count)
{
    double sum = 0;
    while (count > 0)
        sum = sum * x + coefficients[--count];
    return sum;
}

/* Those of the upper half, from the largest value inwards. The lower half has their negatives. */
static double *shapiro_wilk_weights(size_t count)
{
    double n = (double)count, *weights = ipro_alloc(count / 2, sizeof *weights), squares = 0, u = 1 / sqrt(n);
    for (size_t i = 0; i < count / 2; i++) {
        weights[i] = ipro_normal_point(((double)i + 0.625) / (n + 0.25));
        squares += 2 * weights[i] * weights[i];
    }
    const double corrections[] = {POLYNOMIAL(u, 0, 0.221157, -0.147981, -2.071190, 4.434685, -2.706056),
                                  POLYNOMIAL(u, 0, 0.042981, -0.293762, -1.752461, 5.682633, -3.582633)};
    double other_squares = squares, room = 1;
    size_t corrected = count > 5 ? 2 : count > 3;
    for (size_t i = 0; i < corrected; i++) {
        other_squares -= 2 * weights[i] * weights[i];
        weights[i] = weights[i] / sqrt(squares) + corrections[i];
        room -= 2 * weights[i] * weights[i];
    }
    for (size_t i = corrected; i < count / 2; i++)
        weights[i] *= sqrt(room / other_squares);
    return weights;
}

double ipro_shapiro_wilk(const double *sorted, size_t count)
{
    if (count < 3 || count > MOST_FOR_SHAPIRO_WILK || sorted[0] == sorted[count - 1])
        return NAN;
    double n = (double)count, *weights = shapiro_wilk_weights(count), sum = 0;
    for (size_t i = 0; i < count / 2; i++)
        sum += weights[i] * (sorted[count - 1 - i] - sorted[i]);
    free(weights);
    double w = fmin(sum * sum / (ipro_moments_of(sorted, count).variance * (n - 1)), 1);
    if (count == 3)
        return fmax(6 / M_PI * (asin(sqrt(w)) - M_PI / 3), 0);
    if (count > 11)
        return ipro_normal_tail((log(1 - w) - POLYNOMIAL(log(n), -1.5861, -0.31082, -0.083751, 0.0038915)) /
                                exp(POLYNOMIAL(log(n), -0.4803, -0.082676, 0.0030302)));
    double room = POLYNOMIAL(n, -2.273, 0.459) - log(1 - w);
    return room <= 0 ? 0
                     : ipro_normal_tail((-log(room) - POLYNOMIAL(n, 0.544, -0.39978, 0.025054, -0.0006714)) /
                                        exp(POLYNOMIAL(n, 1.3822, -0.77857, 0.062767, -0.0020322)));
}
