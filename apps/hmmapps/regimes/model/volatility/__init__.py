"""The default method's HMM of risk: a discretised stochastic volatility model with leverage.

Returns, less an AR(1) term and divided by a moving volatility, are skewed Student-t with a scale
set by one of ten ordered volatility states. The state moves only to a neighbour and reverts to the
middle. A negative return makes a move up more likely, which is the leverage effect.

`regressors` makes the covariates, `parameters` lists what is learnt, `chain` filters, `learning`
refits, `forecasting` gives the risk, and `saving` reads and writes the parameters.
"""
