/* Each actor fused with the ring, as the baseline for the compiled loops in agents_fused.py.
 *
 * These read the agents' own tables and networks and use the same random generator, so both
 * versions must choose the same actions. Each function returns how often it chose action 1.
 */
#include <math.h>
#include <stdint.h>

enum { STATES = 5, LANES = 32, MLP_UNITS = 128, GRU_UNITS = 32, GATES = 96, ROOM = 1024 };

static inline double uniform(uint64_t *stream) {
    uint64_t bits = *stream += 0x9E3779B97F4A7C15u;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9u;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBu;
    return ((int64_t)((bits ^ (bits >> 31)) >> 12) + 0.5) * 0x1p-52;
}

static inline double normal(uint64_t *stream) {
    for (;;) {
        double x = 2 * uniform(stream) - 1, y = 2 * uniform(stream) - 1, square = x * x + y * y;
        if (square < 1) return x * sqrt(-2 * log(square) / square);
    }
}

static inline double draw_gamma(uint64_t *stream, double shape) {
    double offset = shape - 1.0 / 3, spread = 1 / sqrt(9 * offset);
    for (;;) {
        double x = normal(stream), root = 1 + spread * x;
        if (root <= 0) continue;
        double cube = root * root * root, u = uniform(stream);
        if (u < 1 - 0.0331 * x * x * x * x) return offset * cube;
        if (log(u) < x * x / 2 + offset * (1 - cube + log(cube))) return offset * cube;
    }
}

static inline int64_t step(int64_t state, int64_t action) {
    return (state + (action ? 1 : STATES - 1)) % STATES;
}

int64_t thompson(const double *table, const _Bool *allowed, int64_t actions, uint64_t stream,
                 int64_t steps) {
    int64_t state = 0, ups = 0;
    while (steps--) {
        const double *row = table + (state + 1) * actions * 2;
        int64_t best = 0;
        double best_chance = -1;
        for (int64_t a = 0; a < actions; a++) {
            if (!allowed[a]) continue;
            double x = draw_gamma(&stream, 1 + row[2 * a]);
            double y = draw_gamma(&stream, 1 + row[2 * a + 1]);
            if (x / (x + y) >= best_chance) best = a, best_chance = x / (x + y);
        }
        state = step(state, best), ups += best;
    }
    return ups;
}

int64_t ucb1(const double *table, const _Bool *allowed, int64_t actions, double low, double high,
             int64_t steps) {
    int64_t state = 0, ups = 0;
    while (steps--) {
        const double *row = table + (state + 1) * actions * 2;
        double all_tries = 0, best_score = -1;
        for (int64_t a = 0; a < actions; a++) all_tries += row[2 * a] + 2;
        double log_all_tries = log(all_tries);
        int64_t best = 0;
        for (int64_t a = 0; a < actions; a++) {
            if (!allowed[a]) continue;
            double tries = row[2 * a], count = tries + 2;
            double scaled = high > low && tries > 0 ? (row[2 * a + 1] - low) / (high - low) : 0.5;
            double score = (tries * scaled + 1) / count + 0.2 * sqrt(2 * log_all_tries / count);
            if (score >= best_score) best = a, best_score = score;
        }
        state = step(state, best), ups += best;
    }
    return ups;
}

int64_t q_learning(const double *table, const _Bool *allowed, int64_t actions, uint64_t stream,
                   int64_t steps) {
    int64_t state = 0, ups = 0;
    while (steps--) {
        const double *row = table + (state + 1) * actions * 2;
        int exploring = uniform(&stream) < 0.2;
        int64_t best = 0, ties = 0;
        double best_value = -INFINITY;
        for (int64_t a = 0; a < actions; a++) {
            if (!allowed[a]) continue;
            double value = exploring ? 0 : row[2 * a];
            if (value > best_value) best = a, best_value = value, ties = 1;
            else if (value == best_value && uniform(&stream) * ++ties < 1) best = a;
        }
        state = step(state, best), ups += best;
    }
    return ups;
}

static inline float rational_tanh(float x) {
    x = x > 6.2f ? 6.2f : x;
    x = x < -6.2f ? -6.2f : x;
    float s = x * x;
    return x * ((((s + 990) * s + 135135) * s + 4729725) * s + 34459425) /
           ((((45 * s + 13860) * s + 945945) * s + 16216200) * s + 34459425);
}

/* out = inputs x weights + the row of biases that follows the weights. */
static inline void affine(float *restrict out, const float *restrict inputs, int count,
                          const float *restrict weights, int width) {
    for (int j = 0; j < width; j++) out[j] = weights[count * width + j];
    for (int i = 0; i < count; i++)
        if (inputs[i] != 0)
            for (int j = 0; j < width; j++) out[j] += inputs[i] * weights[i * width + j];
}

static inline void advance_gru(float *restrict hidden, const float *inputs, int features,
                               const float *weights) {
    float x[GATES], h[GATES];
    affine(x, inputs, features, weights, GATES);
    affine(h, hidden, GRU_UNITS, weights + (features + 1) * GATES, GATES);
    for (int j = 0; j < GRU_UNITS; j++) {
        int u = GRU_UNITS + j, c = 2 * GRU_UNITS + j;
        float reset = 0.5f + 0.5f * rational_tanh(0.5f * (x[j] + h[j]));
        float update = 0.5f + 0.5f * rational_tanh(0.5f * (x[u] + h[u]));
        float candidate = rational_tanh(x[c] + reset * h[c]);
        hidden[j] = candidate + update * (hidden[j] - candidate);
    }
}

static inline int sample(float *logits, const _Bool *allowed, int count, uint64_t *stream) {
    float largest = -INFINITY, sum = 0;
    for (int a = 0; a < count; a++)
        if (allowed[a] && logits[a] > largest) largest = logits[a];
    for (int a = 0; a < count; a++) sum += logits[a] = allowed[a] ? expf(logits[a] - largest) : 0;
    double remaining = uniform(stream);
    int chosen = 0;
    for (int a = 0; a < count; a++) {
        if (remaining > 0 && logits[a] > 0) chosen = a;
        remaining -= logits[a] / sum;
    }
    return chosen;
}

static inline int64_t network_loop(const float *network, const float *one_hot, const _Bool *allowed,
                                   uint64_t stream, int64_t steps, int recurrent) {
    int features = network[1], outputs = network[2], units = recurrent ? GRU_UNITS : MLP_UNITS;
    int padded = (features + LANES - 1) & -LANES;
    const float *shift = network + 2 * LANES, *scale = shift + padded, *weights = scale + padded;
    const float *head =
        weights + (recurrent ? (features + GRU_UNITS + 2) * GATES : (features + 1) * MLP_UNITS);
    float hidden[MLP_UNITS] = {0}, inputs[ROOM], logits[ROOM];
    int64_t state = 0, ups = 0;
    while (steps--) {
        for (int i = 0; i < features; i++) {
            float value = (one_hot[state * features + i] - shift[i]) * scale[i];
            inputs[i] = value > 8 ? 8 : value < -8 ? -8 : value == value ? value : 0;
        }
        if (recurrent) {
            advance_gru(hidden, inputs, features, weights);
        } else {
            affine(hidden, inputs, features, weights, MLP_UNITS);
            for (int j = 0; j < MLP_UNITS; j++) hidden[j] = hidden[j] > 0 ? hidden[j] : 0;
        }
        for (int a = 0; a < outputs; a++) {
            float sum = head[outputs * units + a];
            for (int j = 0; j < units; j++) sum += hidden[j] * head[a * units + j];
            logits[a] = sum;
        }
        int action = sample(logits, allowed, outputs, &stream);
        state = step(state, action), ups += action;
    }
    return ups;
}

int64_t mlp(const float *network, const float *one_hot, const _Bool *allowed, uint64_t stream,
            int64_t steps) {
    return network_loop(network, one_hot, allowed, stream, steps, 0);
}

int64_t gru(const float *network, const float *one_hot, const _Bool *allowed, uint64_t stream,
            int64_t steps) {
    return network_loop(network, one_hot, allowed, stream, steps, 1);
}
