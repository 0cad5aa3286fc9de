/* SPDX-License-Identifier: MIT */
/* Weighted least squares through the normal equations. The timestamp is the unknown after the last.
 */
#include "reader/fit.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lapack.h"

#define MAX_ROUNDS 5
#define SETTLED_WEIGHT_CHANGE 0.01
#define LEAST_TIME_NS 100.0
/* Of a pivot, in a matrix whose diagonal is 1. One equation in a million still exceeds it. */
#define RANK_TOLERANCE 1e-9
#define LEAST_DEPENDENCE 1e-6
/* The timestamp's cost is believed if it is this many standard errors above zero. */
#define SIGNIFICANCE 3.0
#define NO_COLUMN UINT32_MAX

struct term {
    uint32_t column;
    double count;
};

struct solver {
    struct fit *fit;
    const struct fit_equation *equations;
    size_t equation_count;
    uint32_t timestamp; /* its unknown */

    /* Unknowns that depend on others have no column, and a cost of 0. */
    uint32_t *columns;
    int size;
    double *matrix, *spread; /* size by size */
    double *solution;

    /* The equation in hand. */
    struct term *terms;
    size_t term_count;
    double *counts; /* by column; all 0 between equations */

    /* By equation. */
    double *weights, *fitted_ns;
};

static double *cell(double *matrix, int size, size_t row, size_t column)
{
    return &matrix[column * (size_t)size + row];
}

static void load_equation(struct solver *solver, size_t index)
{
    const struct fit_equation *equation = &solver->equations[index];
    solver->term_count = 0;
    for (size_t i = 0; i <= equation->count; i++) {
        uint32_t unknown = i < equation->count ? equation->unknowns[i] : solver->timestamp;
        uint32_t column = solver->columns[unknown];
        if (column != NO_COLUMN && solver->counts[column]++ == 0)
            solver->terms[solver->term_count++].column = column;
    }
    for (size_t i = 0; i < solver->term_count; i++) {
        struct term *term = &solver->terms[i];
        term->count = solver->counts[term->column];
        solver->counts[term->column] = 0;
    }
}

/* The sum over the equations of weight * counts * transposed counts. */
static void sum_products(struct solver *solver, double *matrix)
{
    memset(matrix, 0, sizeof(*matrix) * (size_t)solver->size * (size_t)solver->size);
    for (size_t i = 0; i < solver->equation_count; i++) {
        load_equation(solver, i);
        const struct term *end = solver->terms + solver->term_count;
        for (const struct term *a = solver->terms; a < end; a++) {
            double weight = solver->weights[i] * a->count;
            for (const struct term *b = solver->terms; b < end; b++)
                *cell(matrix, solver->size, b->column, a->column) += weight * b->count;
        }
    }
}

static uint32_t find_root(uint32_t *parents, uint32_t unknown)
{
    while (parents[unknown] != unknown)
        unknown = parents[unknown] = parents[parents[unknown]];
    return unknown;
}

static void scale_to_unit_diagonal(struct solver *solver)
{
    size_t size = (size_t)solver->size;
    double *scales = solver->solution;
    for (size_t i = 0; i < size; i++)
        scales[i] = 1 / sqrt(*cell(solver->matrix, solver->size, i, i));
    for (size_t column = 0; column < size; column++) {
        for (size_t row = 0; row < size; row++)
            *cell(solver->matrix, solver->size, row, column) *= scales[row] * scales[column];
    }
}

/* Gives columns to a largest set of independent unknowns, and joins each of the others to those
 * that it is a combination of. `fit->groups` is left as a union-find forest. */
static int choose_columns(struct solver *solver, bool with_timestamp)
{
    uint32_t *parents = solver->fit->groups;
    const int size = solver->size = (int)solver->timestamp + with_timestamp;
    for (uint32_t i = 0; i <= solver->timestamp; i++) {
        solver->columns[i] = i < (uint32_t)size ? i : NO_COLUMN;
        parents[i] = i;
    }
    for (size_t i = 0; i < solver->equation_count; i++)
        solver->weights[i] = 1;
    sum_products(solver, solver->matrix);
    scale_to_unit_diagonal(solver);

    int pivots[FIT_MAX_UNKNOWNS + 1], rank, info;
    dpstrf_("U", &size, solver->matrix, &size, pivots, &rank, &(double){RANK_TOLERANCE},
            solver->spread, &info, 1);
    double *combinations = cell(solver->matrix, size, 0, (size_t)rank);
    dtrtrs_("U", "N", "N", &rank, &(int){size - rank}, solver->matrix, &size, combinations, &size,
            &info, 1, 1, 1);
    if (info != 0)
        return -EDOM;

    for (int column = 0; column < size; column++) {
        uint32_t unknown = (uint32_t)pivots[column] - 1;
        solver->columns[unknown] = column < rank ? (uint32_t)column : NO_COLUMN;
        for (int row = 0; column >= rank && row < rank; row++) {
            if (fabs(*cell(solver->matrix, size, (size_t)row, (size_t)column)) > LEAST_DEPENDENCE)
                parents[find_root(parents, (uint32_t)pivots[row] - 1)] =
                    find_root(parents, unknown);
        }
    }
    solver->size = rank;
    return 0;
}

static bool timestamp_is_separate(const struct solver *solver)
{
    uint32_t *parents = solver->fit->groups, root = find_root(parents, solver->timestamp);
    for (uint32_t i = 0; i < solver->timestamp; i++) {
        if (find_root(parents, i) == root)
            return false;
    }
    return true;
}

/* With weights of 1 / fitted time, sharing out each equation's time in proportion to the costs
 * gives every unknown exactly its fitted total. The second term limits an outlier's pull. */
static double weight_of(double time_ns, double fitted_ns)
{
    return 1 /
           fmax(fmax(fitted_ns, (time_ns - fitted_ns) / (FIT_OUTLIER_RATIO - 1)), LEAST_TIME_NS);
}

static int solve_round(struct solver *solver)
{
    memset(solver->solution, 0, sizeof(*solver->solution) * (size_t)solver->size);
    for (size_t i = 0; i < solver->equation_count; i++) {
        double time_ns = solver->equations[i].time_ns;
        solver->weights[i] = weight_of(time_ns, solver->fitted_ns[i]);
        load_equation(solver, i);
        for (size_t j = 0; j < solver->term_count; j++)
            solver->solution[solver->terms[j].column] +=
                solver->weights[i] * solver->terms[j].count * time_ns;
    }
    sum_products(solver, solver->matrix);

    int info;
    dposv_("U", &solver->size, &(int){1}, solver->matrix, &solver->size, solver->solution,
           &solver->size, &info, 1);
    for (size_t i = 0; i < solver->equation_count; i++) {
        load_equation(solver, i);
        solver->fitted_ns[i] = 0;
        for (size_t j = 0; j < solver->term_count; j++)
            solver->fitted_ns[i] +=
                solver->terms[j].count * solver->solution[solver->terms[j].column];
    }
    return info == 0 ? 0 : -EDOM;
}

static bool has_spare_equations(const struct solver *solver)
{
    return solver->equation_count > (size_t)solver->size;
}

/* The square of an equation's error, in which an outlier counts only with its reduced weight. */
static double squared_error(const struct solver *solver, size_t index)
{
    double fitted_ns = solver->fitted_ns[index];
    double error_ns = fmin(fabs(solver->equations[index].time_ns - fitted_ns),
                           (FIT_OUTLIER_RATIO - 1) * fmax(fitted_ns, LEAST_TIME_NS));
    return error_ns * error_ns;
}

/* Leaves the columns' covariance in `spread`, by the sandwich estimator, which allows for some
 * commands being noisier than others. An equation that alone decides a cost has no error of its
 * own, so none counts for less than the average. */
static void estimate_covariance(struct solver *solver)
{
    double average = 0;
    for (size_t i = 0; i < solver->equation_count; i++)
        average += solver->weights[i] * squared_error(solver, i);
    average /= (double)(solver->equation_count - (size_t)solver->size);
    for (size_t i = 0; i < solver->equation_count; i++)
        solver->weights[i] *= fmax(solver->weights[i] * squared_error(solver, i), average);
    sum_products(solver, solver->spread);

    /* The normal matrix is U'U, and its inverse goes on both sides. */
    const int size = solver->size;
    int info;
    dsygst_(&(int){1}, "U", &size, solver->spread, &size, solver->matrix, &size, &info, 1);
    dtrtri_("U", "N", &size, solver->matrix, &size, &info, 1, 1);
    dsygst_(&(int){2}, "U", &size, solver->spread, &size, solver->matrix, &size, &info, 1);
    for (size_t column = 0; column < (size_t)size; column++) {
        for (size_t row = 0; row < column; row++)
            *cell(solver->spread, size, column, row) = *cell(solver->spread, size, row, column);
    }
}

/* Whether another round would have much the same weights. */
static bool has_settled(const struct solver *solver)
{
    for (size_t i = 0; i < solver->equation_count; i++) {
        double next = weight_of(solver->equations[i].time_ns, solver->fitted_ns[i]);
        if (fabs(next - solver->weights[i]) > SETTLED_WEIGHT_CHANGE * next)
            return false;
    }
    return true;
}

static int solve(struct solver *solver)
{
    for (size_t i = 0; i < solver->equation_count; i++)
        solver->fitted_ns[i] = solver->equations[i].time_ns;
    int result = solve_round(solver);
    for (int round = 1; result == 0 && round < MAX_ROUNDS && !has_settled(solver); round++)
        result = solve_round(solver);
    if (result == 0 && has_spare_equations(solver))
        estimate_covariance(solver);
    return result;
}

/* False if the timestamp's cost cannot be told, so that the fit must do without it. */
static bool solve_with_timestamp(struct solver *solver)
{
    if (choose_columns(solver, true) != 0 || !timestamp_is_separate(solver) ||
        !has_spare_equations(solver) || solve(solver) != 0)
        return false;
    uint32_t column = solver->columns[solver->timestamp];
    double variance = *cell(solver->spread, solver->size, column, column);
    return solver->solution[column] > SIGNIFICANCE * sqrt(fmax(variance, 0));
}

static double cost_of(const struct solver *solver, uint32_t unknown)
{
    uint32_t column = solver->columns[unknown];
    return column == NO_COLUMN ? 0 : solver->solution[column];
}

static void number_groups(struct solver *solver)
{
    struct fit *fit = solver->fit;
    uint32_t numbers[FIT_MAX_UNKNOWNS];
    for (uint32_t i = 0; i < solver->timestamp; i++) {
        fit->groups[i] = find_root(fit->groups, i);
        if (fit->groups[i] == i)
            numbers[i] = fit->group_count++;
    }
    for (uint32_t i = 0; i < solver->timestamp; i++)
        fit->groups[i] = numbers[fit->groups[i]];
}

/* A group's mean weighs each member by its number of commands. */
static int keep_covariance(struct solver *solver)
{
    struct fit *fit = solver->fit;
    fit->covariance = calloc((size_t)fit->group_count * fit->group_count, sizeof(double));
    if (!fit->covariance)
        return -ENOMEM;
    double shares[FIT_MAX_UNKNOWNS] = {0}, group_commands[FIT_MAX_UNKNOWNS] = {0};
    for (size_t i = 0; i < solver->equation_count; i++) {
        for (size_t j = 0; j < solver->equations[i].count; j++) {
            shares[solver->equations[i].unknowns[j]]++;
            group_commands[fit->groups[solver->equations[i].unknowns[j]]]++;
        }
    }
    for (uint32_t i = 0; i < solver->timestamp; i++)
        shares[i] /= group_commands[fit->groups[i]];

    const uint32_t *columns = solver->columns;
    for (uint32_t a = 0; a < solver->timestamp; a++) {
        for (uint32_t b = 0; columns[a] != NO_COLUMN && b < solver->timestamp; b++) {
            if (columns[b] != NO_COLUMN)
                *cell(fit->covariance, (int)fit->group_count, fit->groups[b], fit->groups[a]) +=
                    shares[a] * shares[b] *
                    *cell(solver->spread, solver->size, columns[b], columns[a]);
        }
    }
    return 0;
}

static int keep_results(struct solver *solver)
{
    struct fit *fit = solver->fit;
    for (uint32_t i = 0; i < solver->timestamp; i++)
        fit->costs_ns[i] = cost_of(solver, i);
    fit->timestamp_ns = cost_of(solver, solver->timestamp);

    double errors_ns = 0, times_ns = 0;
    for (size_t i = 0; i < solver->equation_count; i++) {
        errors_ns += fabs(solver->equations[i].time_ns - solver->fitted_ns[i]);
        times_ns += solver->equations[i].time_ns;
    }
    fit->residual = errors_ns / fmax(times_ns, 1);
    number_groups(solver);
    return has_spare_equations(solver) ? keep_covariance(solver) : 0;
}

static int run(struct solver *solver)
{
    if (solve_with_timestamp(solver))
        return keep_results(solver);
    int result = choose_columns(solver, false);
    if (result == 0)
        result = solve(solver);
    return result == 0 ? keep_results(solver) : result;
}

int fit_solve(struct fit *fit, uint32_t unknown_count, const struct fit_equation *equations,
              size_t equation_count)
{
    *fit = (struct fit){0};
    if (unknown_count == 0)
        return 0;
    size_t size = (size_t)unknown_count + 1;
    fit->costs_ns = calloc(size, sizeof(*fit->costs_ns));
    fit->groups = calloc(size, sizeof(*fit->groups));
    struct solver solver = {
        .fit = fit,
        .equations = equations,
        .equation_count = equation_count,
        .timestamp = unknown_count,
        .columns = calloc(size, sizeof(*solver.columns)),
        .matrix = calloc(size * size, sizeof(double)),
        .spread = calloc(size * size, sizeof(double)),
        .solution = calloc(size, sizeof(double)),
        .terms = calloc(size, sizeof(*solver.terms)),
        .counts = calloc(size, sizeof(double)),
        .weights = calloc(equation_count, sizeof(double)),
        .fitted_ns = calloc(equation_count, sizeof(double)),
    };
    bool has_memory = fit->costs_ns && fit->groups && solver.columns && solver.matrix &&
                      solver.spread && solver.solution && solver.terms && solver.counts &&
                      solver.weights && solver.fitted_ns;
    int result = has_memory ? run(&solver) : -ENOMEM;
    free(solver.columns);
    free(solver.matrix);
    free(solver.spread);
    free(solver.solution);
    free(solver.terms);
    free(solver.counts);
    free(solver.weights);
    free(solver.fitted_ns);
    return result;
}

void fit_finish(struct fit *fit)
{
    free(fit->costs_ns);
    free(fit->groups);
    free(fit->covariance);
    *fit = (struct fit){0};
}
