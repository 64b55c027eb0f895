"""The three jobs in each library, in float64: on one Gaussian feature or, for hmmlearn, any family.

Each library gets its data in the form that it likes best, outside the clock. A job returns a
number that shows whether the libraries did the same work: the log-likelihood, the sum of the
states on the best path, and the sum of the updated means.
"""

from collections.abc import Callable

import numpy as np

from hmmcore import HMM, Categorical, GaussianMixture, Sequences

Jobs = dict[str, Callable[[], object]]
JOBS = ("likelihood", "viterbi", "em")


def hmmcore_jobs(model: HMM, x: np.ndarray) -> Jobs:
    packed = x[0] if len(x) == 1 else Sequences(np.concatenate(x), [x.shape[1]] * len(x))
    return {
        "likelihood": lambda: model.log_likelihood(packed),
        "viterbi": lambda: model.viterbi(packed).states,
        # This also scores the updated model, a forward pass that the peers do not make.
        "em": lambda: getattr(model.fit(packed, max_iter=1).model.emissions, "means", 0),
    }


def hmmlearn_jobs(model: HMM, x: np.ndarray) -> Jobs:
    from hmmlearn import hmm

    family, lengths = model.emissions, [x.shape[1]] * len(x)
    column = x.reshape(sum(lengths), -1)
    kind, options, values = hmm.GaussianHMM, {}, {}
    if isinstance(family, Categorical):
        kind, values = hmm.CategoricalHMM, {"emissionprob_": family.probabilities}
    elif isinstance(family, GaussianMixture):
        kind, options = hmm.GMMHMM, {"n_mix": family.n_components}
        values = {"weights_": family.weights, "means_": family.means, "covars_": family.covariances}
    else:
        covariances = family.covariances
        options = {"covariance_type": "full" if covariances.ndim == 3 else "diag"}
        values = {"means_": family.means.reshape(model.n_states, -1)}
        values["covars_"] = covariances[:, None] if covariances.ndim == 1 else covariances

    def make_peer() -> hmm.BaseHMM:
        peer = kind(model.n_states, n_iter=1, init_params="", implementation="scaling", **options)
        for name, value in {
            "startprob_": model.start,
            "transmat_": model.transitions,
            **values,
        }.items():
            setattr(peer, name, value.copy())
        return peer

    peer = make_peer()
    return {
        "likelihood": lambda: peer.score(column, lengths),
        "viterbi": lambda: peer.decode(column, lengths)[1],
        "em": lambda: getattr(make_peer().fit(column, lengths), "means_", 0),
    }


def dynamax_jobs(model: HMM, x: np.ndarray) -> Jobs:
    """Its inference functions under `jit` and `vmap`, with the model compiled in as constants.

    Passing the model as an argument, as a real fit must, is up to 17 times slower.
    """
    import jax

    jax.config.update("jax_enable_x64", True)
    import jax.numpy as jnp
    from dynamax.hidden_markov_model import hmm_filter, hmm_posterior_mode, hmm_two_filter_smoother
    from jax.scipy.stats import norm

    family = model.emissions

    def batched(infer: Callable, x):
        def one(sequence):
            scores = norm.logpdf(sequence[:, None], family.means, family.covariances**0.5)
            return infer(jnp.asarray(model.start), jnp.asarray(model.transitions), scores)

        return jax.vmap(one)(x) if len(x) > 1 else jax.tree.map(lambda a: a[None], one(x[0]))

    def em(x):
        posterior, x = batched(hmm_two_filter_smoother, x), x[..., None]
        weights, counts = posterior.smoothed_probs, posterior.trans_probs.sum(axis=0)
        mass = weights.sum(axis=(0, 1))
        means = (weights * x).sum(axis=(0, 1)) / mass
        variances = (weights * x**2).sum(axis=(0, 1)) / mass - means**2
        return means, variances, weights[:, 0].mean(axis=0), counts / counts.sum(axis=1)[:, None]

    args = jnp.asarray(x)
    likelihood = jax.jit(lambda x: batched(hmm_filter, x).marginal_loglik.sum())
    viterbi, update = jax.jit(lambda x: batched(hmm_posterior_mode, x)), jax.jit(em)
    return {
        "likelihood": lambda: jax.block_until_ready(likelihood(args)),
        "viterbi": lambda: jax.block_until_ready(viterbi(args)),
        "em": lambda: jax.block_until_ready(update(args))[0],
    }


def pylibhmm_jobs(model: HMM, x: np.ndarray) -> Jobs:
    import pylibhmm

    rows, family = list(x), model.emissions

    def make_peer() -> pylibhmm.Hmm:
        peer = pylibhmm.Hmm(model.n_states)
        peer.set_pi(model.start.copy())
        peer.set_trans(model.transitions.copy())
        for state, (mean, variance) in enumerate(
            zip(family.means, family.covariances, strict=True)
        ):
            peer.set_distribution(state, pylibhmm.Gaussian(mean, variance**0.5))
        return peer

    def em() -> list[float]:
        peer = make_peer()
        pylibhmm.BaumWelchTrainer(peer, rows).train()
        return [peer.get_distribution(state).mean for state in range(model.n_states)]

    peer = make_peer()
    return {
        "likelihood": lambda: [
            pylibhmm.ForwardBackwardCalculator(peer, row).log_probability for row in rows
        ],
        "viterbi": lambda: [
            pylibhmm.ViterbiCalculator(peer, row).get_state_sequence() for row in rows
        ],
        "em": em,
    }


def deeptime_jobs(model: HMM, x: np.ndarray) -> Jobs:
    """Its kernels, called as its own methods call them, without their other work."""
    from deeptime.markov.hmm import GaussianOutputModel, MaximumLikelihoodHMM, viterbi
    from deeptime.markov.hmm._hmm_bindings.util import forward

    rows = list(x)
    start = model.start.copy()
    transitions = model.transitions.copy()
    n = model.n_states
    means, deviations = model.emissions.means, model.emissions.covariances**0.5

    def make_peer() -> GaussianOutputModel:
        return GaussianOutputModel(n, means.copy(), deviations.copy(), ignore_outliers=False)

    def em() -> np.ndarray:
        held = MaximumLikelihoodHMM._HMMModelStorage(transitions, make_peer(), start)
        weights, counts = np.zeros((*x.shape, n)), np.zeros((len(x), n, n))
        for args in zip(rows, weights, counts, strict=True):
            MaximumLikelihoodHMM._forward_backward(held, args[0], *buffers, *args[1:])
        return held.output_model.fit(rows, list(weights)).means

    densities, buffers = make_peer().to_state_probability_trajectory, np.zeros((2, x.shape[1], n))
    return {
        "likelihood": lambda: [
            forward(transitions, densities(row), start, alpha_out=buffers[0], T=len(row))
            for row in rows
        ],
        "viterbi": lambda: [viterbi(transitions, densities(row), start) for row in rows],
        "em": em,
    }


PEERS = {
    "hmmlearn": hmmlearn_jobs,
    "dynamax": dynamax_jobs,
    "pylibhmm": pylibhmm_jobs,
    "deeptime": deeptime_jobs,
}
