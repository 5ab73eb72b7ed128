# cython: boundscheck=False, wraparound=False, cdivision=True
"""Steadies a moving point, and estimates its velocity."""

from libc.math cimport exp, log
from libc.string cimport memset

import numpy as np

cdef enum:
    MODELS = 3
    ORDERS = 3  # position, velocity and acceleration
    MOST_AXES = 3

ctypedef double Matrix[ORDERS][ORDERS]

cdef struct Estimate:
    double weight
    double state[ORDERS][MOST_AXES]
    Matrix covariance

# Three ways of moving: still, slow and quick. In each, velocity and acceleration fade with a
# time constant, in seconds, and random jerk drives them with a spectral density, in m^2/s^5.
cdef double[MODELS] VELOCITY_TIME_CONSTANT = [0.03, 10.0, 10.0]
cdef double[MODELS] ACCELERATION_TIME_CONSTANT = [0.03, 0.3, 0.15]
cdef double[MODELS] JERK = [0.05, 3.0, 400.0]
cdef double[MODELS][MODELS] SWITCHES_A_SECOND = [[0, 0.3, 0.05], [0.6, 0, 0.6], [0.05, 1.5, 0]]


cdef class MotionFilter:
    """A mix of three Kalman filters, weighted by how well each has been predicting.

    This is an interacting multiple model. It rests hard on a still point, yet keeps up with a
    quick one, which no single filter can. The axes share a covariance, being equally noisy.
    """

    cdef readonly double time
    cdef double variance
    cdef int axes
    cdef Estimate models[MODELS]

    def __init__(self, position, double time, double noise):
        cdef int model, axis
        if not 1 <= len(position) <= MOST_AXES:
            raise ValueError("a point has from one to three axes")
        self.time, self.variance, self.axes = time, noise * noise, len(position)
        for model in range(MODELS):
            self.models[model].weight = 1.0 / MODELS
            self.models[model].covariance = [[self.variance, 0, 0], [0, 1, 0], [0, 0, 10]]
            for axis in range(self.axes):
                self.models[model].state[0][axis] = position[axis]

    @property
    def position(self):
        cdef double[MOST_AXES] mean = [0, 0, 0]
        cdef int model, axis
        for model in range(MODELS):
            for axis in range(self.axes):
                mean[axis] += self.models[model].weight * self.models[model].state[0][axis]
        return np.array([mean[axis] for axis in range(self.axes)])

    def velocity(self, double over):
        """The mean velocity to expect over the next `over` seconds."""
        cdef double[MOST_AXES] moved = [0, 0, 0]
        cdef Matrix step
        cdef Estimate *each
        cdef int model, order, axis
        for model in range(MODELS):
            each = &self.models[model]
            transition(model, over, step)
            for order in range(1, ORDERS):
                for axis in range(self.axes):
                    moved[axis] += each.weight * step[0][order] * each.state[order][axis]
        return np.array([moved[axis] / over for axis in range(self.axes)])

    def update(self, position, double time, double noise_scale=1):
        """`noise_scale` is how many times noisier than usual this sample is."""
        cdef double[MOST_AXES] measured = [0, 0, 0]
        cdef double[MODELS] fits
        cdef double seconds = time - self.time, best, total = 0
        cdef int model, axis
        for axis in range(self.axes):
            measured[axis] = position[axis]
        self.time = time
        self.mix(seconds)
        for model in range(MODELS):
            predict(&self.models[model], model, seconds)
            fits[model] = correct(
                &self.models[model], measured, self.axes, self.variance * noise_scale * noise_scale
            )
        best = max(fits[0], fits[1], fits[2])
        for model in range(MODELS):
            self.models[model].weight = self.models[model].weight * exp(fits[model] - best) + 1e-12
            total += self.models[model].weight
        for model in range(MODELS):
            self.models[model].weight /= total

    cdef void mix(self, double seconds) noexcept:
        """Allow for the way of moving having changed since the last sample."""
        cdef Estimate mixed[MODELS]
        cdef double[MODELS][MODELS] flows  # of weight, by the model that it goes to, then from
        cdef int to, source
        for source in range(MODELS):
            flows[source][source] = self.models[source].weight
            for to in range(MODELS):
                if to != source:
                    flows[to][source] = self.models[source].weight * (
                        SWITCHES_A_SECOND[source][to] * min(seconds, 0.3) + 1e-12
                    )
                    flows[source][source] -= flows[to][source]
        for to in range(MODELS):
            mixed[to] = merged(self.models, flows[to], self.axes)
        self.models = mixed


cdef Estimate merged(Estimate *models, double *weights, int axes) noexcept:
    """The one Gaussian with the mean and the covariance of a mixture."""
    cdef Estimate mean
    cdef double share, spread
    cdef int model, row, column, axis
    memset(&mean, 0, sizeof(mean))
    for model in range(MODELS):
        mean.weight += weights[model]
    for model in range(MODELS):
        share = weights[model] / mean.weight
        for row in range(ORDERS):
            for axis in range(axes):
                mean.state[row][axis] += share * models[model].state[row][axis]
    for model in range(MODELS):
        share = weights[model] / mean.weight
        for row in range(ORDERS):
            for column in range(ORDERS):
                spread = models[model].covariance[row][column]
                for axis in range(axes):
                    spread += (models[model].state[row][axis] - mean.state[row][axis]) * (
                        models[model].state[column][axis] - mean.state[column][axis]
                    ) / axes
                mean.covariance[row][column] += share * spread
    return mean


cdef void transition(int model, double seconds, Matrix step) noexcept:
    cdef double slow = VELOCITY_TIME_CONSTANT[model], quick = ACCELERATION_TIME_CONSTANT[model]
    cdef double velocity = exp(-seconds / slow), acceleration = exp(-seconds / quick)
    cdef double gained = quick * (1 - acceleration)
    step[0][:] = [1, slow * (1 - velocity), quick * (seconds - gained)]
    step[1][:] = [0, velocity, gained]
    step[2][:] = [0, 0, acceleration]


cdef void predict(Estimate *estimate, int model, double t) noexcept:
    cdef Estimate old = estimate[0]
    cdef Matrix step
    cdef Matrix unit_jerk = [
        [t**5 / 20, t**4 / 8, t**3 / 6],
        [t**4 / 8, t**3 / 3, t**2 / 2],
        [t**3 / 6, t**2 / 2, t],
    ]
    cdef double total
    cdef int row, column, axis, i, j
    transition(model, t, step)
    for row in range(ORDERS):
        for axis in range(MOST_AXES):
            estimate.state[row][axis] = 0
            for i in range(ORDERS):
                estimate.state[row][axis] += step[row][i] * old.state[i][axis]
        for column in range(ORDERS):
            total = JERK[model] * unit_jerk[row][column]
            for i in range(ORDERS):
                for j in range(ORDERS):
                    total += step[row][i] * old.covariance[i][j] * step[column][j]
            estimate.covariance[row][column] = total


cdef double correct(Estimate *estimate, double *measured, int axes, double variance) noexcept:
    """Kalman's update. Returns the log-likelihood of the measurement, less a constant."""
    cdef Estimate old = estimate[0]
    cdef double spread = old.covariance[0][0] + variance, fit = 0, gain
    cdef int row, column, axis
    for row in range(ORDERS):
        gain = old.covariance[row][0] / spread
        for axis in range(axes):
            estimate.state[row][axis] += gain * (measured[axis] - old.state[0][axis])
        for column in range(ORDERS):
            estimate.covariance[row][column] -= gain * old.covariance[0][column]
    for axis in range(axes):
        fit -= ((measured[axis] - old.state[0][axis]) ** 2 / spread + log(spread)) / 2
    return fit
