"""The paper's equations in plain NumPy, one article at a time, with no padding or batching."""

import numpy as np
from scipy.special import expit, softmax


def weights_of(layer):
    return {weight.name: weight.numpy().astype(np.float64) for weight in layer.weights}


def gru_step(x, h, kernel, gate_kernel, state_kernel, bias):
    """Equation 7."""
    w_z, w_r, w_h = np.split(kernel, 3, axis=1)
    u_z, u_r = np.split(gate_kernel, 2, axis=1)
    b_z, b_r, b_h = np.split(bias, 3)
    z = expit(x @ w_z + h @ u_z + b_z)
    r = expit(x @ w_r + h @ u_r + b_r)
    return (1 - z) * np.tanh(x @ w_h + (h * r) @ state_kernel + b_h) + z * h


def gru(layer, inputs):
    h, states = np.zeros(layer.units), []
    for x in inputs:
        h = gru_step(x, h, **weights_of(layer))
        states.append(h)
    return np.array(states)


def bidirectional(forward, backward, inputs):
    """Returns each position's state, and the two directions' last states side by side."""
    ahead, behind = gru(forward, inputs), gru(backward, inputs[::-1])[::-1]
    return np.hstack([ahead, behind]), np.hstack([ahead[-1], behind[0]])


def encode(encoder, sentences):
    """Returns the word states, the sentence states and the summary."""
    read = [bidirectional(encoder.word_forward, encoder.word_backward, s) for s in sentences]
    vectors = np.array([vector for _, vector in read])
    states, summary = bidirectional(encoder.sentence_forward, encoder.sentence_backward, vectors)
    return np.vstack([words for words, _ in read]), states, summary


def product(states, i, vector, scaling):
    """h_iᵀ vector, which "none" leaves as printed."""
    if scaling != "normalized":
        return states[i] @ vector
    spread = np.sqrt(states.var(axis=0).sum()) or 1
    return (states[i] - states.mean(axis=0)) / spread @ vector / np.linalg.norm(vector)


def global_scores(states, summary, kernel, scaling):
    """Equation 8."""
    scores = np.array([product(states, i, kernel @ summary, scaling) for i in range(len(states))])
    return np.tanh(scores / (np.sqrt(len(summary)) if scaling == "sqrt" else 1))


def distributed_scores(states, kernel, scaling, activation=lambda product: product):
    """Equation 11, as the double sum that it is."""
    count, dim = states.shape
    sums = [
        sum(activation(product(states, i, kernel @ h, scaling)) for h in np.delete(states, i, 0))
        for i in range(count)
    ]
    others = max(count - 1, 1)
    return np.array(sums) / {"none": 1, "normalized": others, "sqrt": others * dim**0.5}[scaling]


def pool(states, scores):
    """Equations 9 (or 12) and 10: returns c' and β."""
    beta = softmax(scores)
    return beta @ states, beta


def decode(decoder, previous_vectors, initial_state, states):
    """Yields α, τ and o for each step."""
    w, h = weights_of(decoder), initial_state  # 18
    for y in previous_vectors:
        alpha = softmax(states @ h)  # 6
        context = alpha @ states  # 17
        kernel = np.vstack([w["input_kernel"], w["context_kernel"]])
        recurrent = w["gru_gate_kernel"], w["gru_state_kernel"], w["gru_bias"]
        h = gru_step(np.hstack([y, context]), h, kernel, *recurrent)  # 16
        tau = expit(np.hstack([h, y, context]) @ w["gate_kernel"] + w["gate_bias"])[0]  # 13
        question = softmax(np.hstack([h, y]) @ w["question_kernel"] + w["question_bias"])  # 14
        generic = softmax(np.hstack([h, y]) @ w["generic_kernel"] + w["generic_bias"])  # 15
        yield alpha, tau, np.hstack([tau * question, (1 - tau) * generic])  # 19
